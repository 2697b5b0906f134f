"""From videos, pictures and sentences to features, through the cache."""
