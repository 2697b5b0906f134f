"""Training the cycle finder that ships with stepline."""
