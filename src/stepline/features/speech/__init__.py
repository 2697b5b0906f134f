"""From a video's sound to the words that are said in it."""
