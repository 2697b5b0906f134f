"""How much each moment looks like each step, on one scale whatever the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepline._arrays import Floats, Integers

# Text against frames is the weaker match, so it counts for less where a step has a picture.
_TEXT_WEIGHT_ALONE = 0.5
_TEXT_WEIGHT_BESIDE_PICTURE = 0.2
# The share of a step's own variance in its scale. The rest is the mean over all steps, so that
# a step which matches nothing stays flat instead of having its noise blown up.
_OWN_SCALE_SHARE = 0.3
# Frames closer than this fraction of the video's large distances count as one look.
_LOOK_RADIUS = 0.3
# From this share of the video to that one, a look comes to dominate it.
_DOMINANT_SHARES = (0.3, 0.6)


@dataclass(frozen=True)
class Cue:
    """Some steps and all cells in the space of one encoder.

    Attributes:
        steps: [K] the indices of the steps that have this cue.
        step_rows: [K, D].
        cell_rows: [T, D].
    """

    is_text: bool
    steps: Integers
    step_rows: Floats
    cell_rows: Floats


def combine_cues(cues: Sequence[Cue], step_count: int, cell_count: int) -> Floats:
    """[M, T] the cues' weighted sum. A step with no cue has zeros, and is placed by order."""
    pictures, texts = np.zeros((2, step_count, cell_count))
    picture_cues, text_cues = np.zeros((2, step_count, 1))
    for cue in cues:
        total, count = (texts, text_cues) if cue.is_text else (pictures, picture_cues)
        total[cue.steps] += standard_similarities(cue.step_rows, cue.cell_rows)
        count[cue.steps] += 1
    text_weight = np.where(picture_cues, _TEXT_WEIGHT_BESIDE_PICTURE, _TEXT_WEIGHT_ALONE)
    return pictures / np.maximum(picture_cues, 1) + text_weight * texts / np.maximum(text_cues, 1)


def standard_similarities(step_rows: Floats, cell_rows: Floats) -> Floats:
    """[M, T] for [M, D] and [T, D]: in standard deviations above each step's usual similarity.

    Both sides are centred first. That removes what all frames share (the room) and what all steps
    share (being drawings, or sentences), and leaves what tells them apart.
    """
    steps, cells = unit_rows(step_rows), unit_rows(cell_rows)
    weights = _look_weights(cells)
    usual_cell = weights @ cells
    # Two steps less their mean would be exact opposites, and one would be nothing.
    usual_step = steps.mean(axis=0) if len(np.unique(steps, axis=0)) > 2 else usual_cell
    cosines = unit_rows(steps - usual_step) @ unit_rows(cells - usual_cell).T
    cosines -= (cosines @ weights)[:, None]
    variances = cosines**2 @ weights
    scales = _OWN_SCALE_SHARE * variances + (1 - _OWN_SCALE_SHARE) * variances.mean()
    return cosines / np.sqrt(scales + 1e-9)[:, None]


def unit_rows(rows: Floats) -> Floats:
    """[N, D] scaled to length 1. Rows that are zero but for rounding stay near zero."""
    rows = np.asarray(rows, dtype=np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


def _look_weights(cells: Floats) -> Floats:
    """[T] summing to 1. Lest one long look become the norm, all looks then weigh the same."""
    distances = np.maximum(1 - cells @ cells.T, 0)
    # Measured from the far end, as one look may fill nearly all of the video.
    radius = _LOOK_RADIUS * np.quantile(distances, 0.9, axis=1).max() + 1e-6
    look_sizes = np.maximum(np.exp(-((distances / radius) ** 2)).sum(axis=1), 1)
    # Always weighting by look would give a few odd frames too much say.
    weights = look_sizes ** -np.interp(look_sizes.max() / len(cells), _DOMINANT_SHARES, [0, 1])
    return weights / weights.sum()
