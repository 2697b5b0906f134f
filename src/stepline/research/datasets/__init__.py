"""Annotated videos from public data sets and from a user's own folder, and their features."""
