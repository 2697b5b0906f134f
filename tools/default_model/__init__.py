"""Training the model that ships with stepline."""
