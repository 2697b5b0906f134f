"""From a video and a manual to a timeline."""
