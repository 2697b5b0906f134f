"""The papers' data sets, models, training and evaluation. The product never imports this."""
