"""From per-bin probabilities to spans, under priors and a person's pins."""
