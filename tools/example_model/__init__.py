"""The training of the weights that place steps where there are examples."""
