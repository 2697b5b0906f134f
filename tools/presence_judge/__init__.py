"""Fitting the judge of whether a step was done, which ships with stepline."""
