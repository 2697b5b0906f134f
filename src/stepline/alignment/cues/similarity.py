"""Similarities between steps and time bins, standardised to one scale for all encoders."""

import numpy as np

from stepline._support.arrays import Floats, unit_rows

# A step's scale mixes this share of its variance with the mean variance of all steps. A step that
# matches nothing then stays flat, instead of having its noise amplified.
_STEP_VARIANCE_SHARE = 0.3
# Frames closer than this fraction of the video's large distances form one cluster.
_CLUSTER_RADIUS = 0.3
# As the largest cluster grows from the first share of the video to the second, the weights move
# from equal for each bin to equal for each cluster.
_DOMINANT_SHARES = (0.3, 0.6)


def standard_similarities(step_rows: Floats, bin_rows: Floats) -> Floats:
    """[M, T] z-scores, for each step, of the similarity of steps [M, D] to bins [T, D]."""
    steps, bins, weights = centred_rows(step_rows, bin_rows)
    return standard_scores(steps @ bins.T, weights)


def centred_rows(step_rows: Floats, bin_rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Centre and normalise the steps and the bins. Also return the bins' weights [T].

    Centring removes what all frames share (the room) and what all steps share (being drawings, or
    sentences), and leaves what tells them apart.
    """
    steps, bins = unit_rows(step_rows), unit_rows(bin_rows)
    weights = _bin_weights(bins)
    mean_bin = weights @ bins
    # Centred on their mean, two steps would be exact opposites, and a single step zero.
    distinct_count = len({row.tobytes() for row in steps})
    mean_step = steps.mean(axis=0) if distinct_count > 2 else mean_bin
    return unit_rows(steps - mean_step), unit_rows(bins - mean_bin), weights


def standard_scores(similarities: Floats, weights: Floats) -> Floats:
    """Standardise each row of `similarities` [M, T]. The bins' `weights` [T] sum to 1."""
    centred = similarities - (similarities @ weights)[:, None]
    variances = centred**2 @ weights
    scales = _STEP_VARIANCE_SHARE * variances + (1 - _STEP_VARIANCE_SHARE) * variances.mean()
    return centred / np.sqrt(scales + 1e-9)[:, None]


def _bin_weights(bins: Floats) -> Floats:
    """[T] weights that sum to 1, and keep one long static scene from dominating the mean."""
    distances = np.maximum(1 - bins @ bins.T, 0)
    # Use the largest distances, because one cluster may fill nearly all of the video.
    radius = _CLUSTER_RADIUS * np.quantile(distances, 0.9, axis=1).max() + 1e-6
    cluster_sizes = np.maximum(np.exp(-((distances / radius) ** 2)).sum(axis=1), 1)
    # Always weighting by cluster would give a few outlying frames too much weight.
    weights = cluster_sizes ** -np.interp(cluster_sizes.max() / len(bins), _DOMINANT_SHARES, [0, 1])
    return weights / weights.sum()
