"""Training and evaluating grounders."""
