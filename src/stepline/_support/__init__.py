"""Shared helpers: files, the cache, outputs, devices, progress and times."""
