"""Finding how often a video goes through its manual, and when."""
