"""Baselines that place steps without a learnt model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stepline._support.arrays import Floats
from stepline.timeline.metrics import Interval


def even_split(duration_seconds: float, step_count: int) -> list[Interval]:
    """Equal parts in the manual's order."""
    return list(pairwise(np.linspace(0, duration_seconds, step_count + 1).tolist()))


def each_step_alone(evidence: Floats, edges: Floats) -> list[Interval]:
    """For `evidence` [M, T]: the bins around each step's peak that reach half of that peak."""
    intervals = []
    for row in evidence:
        peak = int(row.argmax())
        low = np.flatnonzero(row < row[peak] / 2)
        first = low[low < peak].max(initial=-1) + 1
        end = low[low > peak].min(initial=len(row))
        intervals.append((float(edges[first]), float(edges[end])))
    return intervals


def shots_in_order(
    cut_times: Sequence[float], duration_seconds: float, step_count: int
) -> list[Interval]:
    """Equally many consecutive shots for each step, or an even split if there are too few."""
    edges = [0.0, *cut_times, duration_seconds]
    if len(edges) <= step_count:
        return even_split(duration_seconds, step_count)
    chosen = np.linspace(0, len(edges) - 1, step_count + 1)
    return list(pairwise(edges[int(index + 0.5)] for index in chosen))
