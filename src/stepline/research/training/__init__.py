"""Configurations, the one training loop, run folders and evaluation."""
