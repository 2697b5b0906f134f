"""How well each step fits each time bin, by pictures, sentences and speech."""
