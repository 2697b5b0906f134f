"""From features to spans: evidence, the joint decoder, baselines and metrics."""
