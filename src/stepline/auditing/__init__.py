"""Holding the cycles of timelines against a standard. No model is loaded, and no video is read."""
