"""Checking, for the videos that retrieval found, whether a step really leads to a stated state."""
