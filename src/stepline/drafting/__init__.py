"""Finding the steps of a video that has no manual."""
