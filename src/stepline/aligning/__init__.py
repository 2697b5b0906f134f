"""From files to everything that the decoder needs, and from there to timelines."""
