"""Training the model that drafts steps from narration, which ships with stepline."""
