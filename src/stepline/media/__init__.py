"""Reading and writing video, sound, subtitles and pictures, timed as a player shows them."""
