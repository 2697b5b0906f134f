"""Annotated videos from public data sets and from a user's folder, and their features."""
