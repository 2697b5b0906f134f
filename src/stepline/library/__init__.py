"""A library of videos that answers questions, with no training."""
