"""Cross-video planning: from a start and a goal to a video, a window and the steps between."""
