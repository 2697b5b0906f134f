"""Pretrained models behind one protocol, and the one path from files to cached features."""
