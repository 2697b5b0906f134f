"""Frames on the player's clock, and pictures as a viewer would show them."""
