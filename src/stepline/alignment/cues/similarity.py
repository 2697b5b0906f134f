"""How much each moment looks like each step, on one scale whatever the encoder."""

import numpy as np

from stepline._support.arrays import Floats, unit_rows

# The share of a step's own variance in its scale. The rest is the mean over all steps, so that
# a step which matches nothing stays flat instead of having its noise blown up.
_OWN_SCALE_SHARE = 0.3
# Frames closer than this fraction of the video's large distances count as one look.
_LOOK_RADIUS = 0.3
# From this share of the video to that one, a look comes to dominate it.
_DOMINANT_SHARES = (0.3, 0.6)


def standard_similarities(step_rows: Floats, bin_rows: Floats) -> Floats:
    """[M, T] for [M, D] and [T, D]: in standard deviations above each step's usual similarity."""
    steps, bins, weights = centred_rows(step_rows, bin_rows)
    return standard_scores(steps @ bins.T, weights)


def centred_rows(step_rows: Floats, bin_rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Both as unit rows around their own means, and the bins' weights [T] in theirs.

    That removes what all frames share (the room) and what all steps share (being drawings, or
    sentences), and leaves what tells them apart.
    """
    steps, bins = unit_rows(step_rows), unit_rows(bin_rows)
    weights = _look_weights(bins)
    usual_bin = weights @ bins
    # Two steps less their mean would be exact opposites, and one would be nothing.
    distinct_count = len({row.tobytes() for row in steps})
    usual_step = steps.mean(axis=0) if distinct_count > 2 else usual_bin
    return unit_rows(steps - usual_step), unit_rows(bins - usual_bin), weights


def standard_scores(similarities: Floats, weights: Floats) -> Floats:
    """[M, T] less each step's mean, over its spread. `weights` [T] sum to 1."""
    centred = similarities - (similarities @ weights)[:, None]
    variances = centred**2 @ weights
    scales = _OWN_SCALE_SHARE * variances + (1 - _OWN_SCALE_SHARE) * variances.mean()
    return centred / np.sqrt(scales + 1e-9)[:, None]


def _look_weights(bins: Floats) -> Floats:
    """[T] summing to 1. Lest one long look become the norm, all looks then weigh the same."""
    distances = np.maximum(1 - bins @ bins.T, 0)
    # Measured from the far end, as one look may fill nearly all of the video.
    radius = _LOOK_RADIUS * np.quantile(distances, 0.9, axis=1).max() + 1e-6
    look_sizes = np.maximum(np.exp(-((distances / radius) ** 2)).sum(axis=1), 1)
    # Always weighting by look would give a few odd frames too much say.
    weights = look_sizes ** -np.interp(look_sizes.max() / len(bins), _DOMINANT_SHARES, [0, 1])
    return weights / weights.sum()
