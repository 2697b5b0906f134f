"""Change-point detection: cutting a video that has no manual into steps."""

import numpy as np

from stepline._support.arrays import Floats
from stepline.media.sampling import Bins

# The share of the video's total variance that one more step must explain.
_STEP_PENALTY = 0.02
# Less variance per frame than this is noise.
_NOISE_VARIANCE = 0.002
_MIN_BINS = 2


def cut_into_steps(rows: Floats, bins: Bins) -> list[tuple[float, float]]:
    """Split embeddings `rows` [T, D] into segments of least variance, as spans in seconds.

    Each segment costs a penalty, which is lower if it begins on a cut or in a pause.
    """
    centred = rows.astype(np.float64) - rows.mean(axis=0, dtype=np.float64)
    sums = np.pad(centred.cumsum(axis=0), ((1, 0), (0, 0)))
    products = sums @ sums.T
    variation = np.square(centred).sum() + _NOISE_VARIANCE * len(rows)
    discounts = (bins.cut_strengths / 2 + bins.stillness / 4).clip(0, 0.9)
    penalties = _STEP_PENALTY * variation * (1 - discounts)

    gains, starts = np.zeros(len(rows) + 1), np.zeros(len(rows) + 1, int)
    for end in range(1, len(rows) + 1):
        counts = end - np.arange(end)
        explained = (
            products[end, end] - 2 * products[end, :end] + products.diagonal()[:end]
        ) / counts
        is_shot = (bins.cut_strengths[:end] > 1) & (bins.cut_strengths[end] > 1)
        too_short = np.where((counts < _MIN_BINS) & ~is_shot, variation, 0)
        options = gains[:end] + explained - penalties[:end] - too_short
        starts[end], gains[end] = options.argmax(), options.max()
    spans: list[tuple[float, float]] = []
    end = len(rows)
    while end:
        spans.insert(0, (float(bins.edges[starts[end]]), float(bins.edges[end])))
        end = starts[end]
    return spans
