"""Training and evaluating OSEF and the planners."""
