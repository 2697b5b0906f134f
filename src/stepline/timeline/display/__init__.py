"""A timeline drawn as lanes: as HTML for a notebook, or with matplotlib."""
