"""Trained runs behind the protocols that `Aligner` and `Library` call."""
