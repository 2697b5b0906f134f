"""Detecting a video that repeats the whole procedure: a loop, or cycles at a fixed camera.

The order prior would spread the steps over all cycles. So the steps are placed in the first cycle,
and each later time bin copies the moment that it matches there, called its twin. Cycles that differ
as much as two people's work are not detected.
"""

from dataclasses import dataclass

import numpy as np

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline.media.sampling import Bins

_MAX_MOMENTS, _OPENING_MOMENTS, _CANDIDATE_COUNT = 900, 6, 3
# A cycle has at least this many bins, and at least this share of the second cycle is shown.
_MIN_CYCLE_BINS, _MIN_SECOND_SHARE = 16, 0.25
# Time-warping costs of a change of pace and of a new cycle. The unit is the median distance between
# moments that are one step apart.
_PACE_COST, _RESTART_COST = 0.5, 1.0
# In that unit, 80% of twins must be closer than this. A wrong cycle length gives 1 or more.
_MAX_TWIN_DISTANCE = 0.65
# A video that changes less than this from step to step counts as static.
_MIN_STEP_DISTANCE = 0.002


@dataclass(frozen=True)
class Cycles:
    """How the T bins of a video fold onto its first cycle.

    Attributes:
        lead_count: The number of bins in the first cycle.
        edges: [T + 1] the edges of all bins, in seconds.
        twins: [T] the moment of the first cycle that each bin repeats.
    """

    lead_count: int
    edges: Floats
    twins: Floats

    @property
    def lead_seconds(self) -> float:
        """The length of the first cycle."""
        return float(self.edges[self.lead_count])


def find_cycles(bins: Bins, embeddings: Floats, step_count: int) -> Cycles | None:
    """The cycles, or None unless the bins' `embeddings` [T, D] repeat the video's beginning."""
    if (outer := _repetition(bins, embeddings, step_count)) is None:
        return None
    # A pair of cycles also repeats, and may fit the sampling grid better, so search inside it.
    count = outer.lead_count
    if (inner := find_cycles(bins.until(count), embeddings[:count], step_count)) is None:
        return outer
    indices = np.searchsorted(inner.edges[1:-1], outer.twins)
    twins = inner.twins[indices] + outer.twins - bins.sample_times[indices]
    return Cycles(inner.lead_count, bins.edges, twins.clip(0, inner.twins.max()))


def _repetition(bins: Bins, embeddings: Floats, step_count: int) -> Cycles | None:
    times, edges = bins.sample_times, bins.edges
    if len(times) < (1 + _MIN_SECOND_SHARE) * _MIN_CYCLE_BINS:
        return None
    # Resample evenly, at the rate of the video's end, which may be sampled more sparsely.
    last_gaps = np.diff(times)[min(np.searchsorted(times, 0.8 * edges[-1]), len(times) - 3) :]
    period = max(np.median(last_gaps), edges[-1] / _MAX_MOMENTS)
    moments = np.arange(0, edges[-1], period)
    units = unit_rows(embeddings[np.searchsorted((times[:-1] + times[1:]) / 2, moments)])
    if (found := _best_cycle((1 - units @ units.T).clip(min=0), step_count)) is None:
        return None
    length, path = found
    offsets = np.abs(edges - moments[length] + period / 2) / period
    lead_count = int(np.where(offsets <= 1, bins.cut_strengths - offsets / 2, -offsets).argmax())
    indices = np.clip((times / period).round().astype(int), length, len(moments) - 1)
    twins = (moments[path[indices - length]] + times - moments[indices]).clip(
        0, times[lead_count - 1]
    )
    twins[:lead_count] = times[:lead_count]
    return Cycles(lead_count, edges, twins) if 0 < lead_count < len(times) else None


def _best_cycle(distances: Floats, step_count: int) -> tuple[int, Integers] | None:
    """The cycle's length in moments, and each later moment's twin, from `distances` [N, N]."""
    candidates = []
    for length in _likely_lengths(distances):
        step_moments = max(length // max(step_count, 8), 2)
        step_distance = float(np.median(distances[:length, :length].diagonal(step_moments)))
        costs = distances[length:, :length] / max(step_distance, _MIN_STEP_DISTANCE)
        # Most videos fail this test: their later moments match no earlier ones, in any order.
        if (
            step_distance < _MIN_STEP_DISTANCE
            or np.quantile(costs.min(axis=1), 0.8) > _MAX_TWIN_DISTANCE
        ):
            continue
        path, total = _retraced(costs)
        is_traced = len(np.unique(path)) >= 0.7 * min(length, len(path))
        if is_traced and np.quantile(costs[np.arange(len(path)), path], 0.8) < _MAX_TWIN_DISTANCE:
            candidates.append((length, total * step_distance / len(path), path))
    short = [candidate for candidate in candidates if candidate[0] < 1.5 * candidates[0][0]]
    return min(short, key=lambda candidate: candidate[1])[::2] if short else None


def _likely_lengths(distances: Floats) -> list[int]:
    """Candidate cycle lengths: lags at which the video, or its opening, best matches itself."""
    lags = np.arange(_MIN_CYCLE_BINS, int(len(distances) / (1 + _MIN_SECOND_SHARE)) + 1)
    lengths: set[int] = set()
    for reach in (len(distances), _OPENING_MOMENTS):
        means = np.array([distances.diagonal(lag)[: min(lag, reach)].mean() for lag in lags])
        around = np.pad(means, 1, constant_values=np.inf)
        dips = np.flatnonzero((means <= around[:-2]) & (means < around[2:]))
        if len(dips):
            deep = dips[means[dips] < (means.min() + np.median(means)) / 2]
            lengths.update(
                lags[[*dips[np.argsort(means[dips])][:_CANDIDATE_COUNT], *deep[:2]]].tolist()
            )
    return sorted(lengths)


def _retraced(costs: Floats) -> tuple[Integers, float]:
    """The cheapest time-warping path [N] through `costs` [N, L], and its cost.

    At the last columns the path may wrap round to the first, which starts a new cycle.
    """
    count, length = costs.shape
    totals = np.where(np.arange(length) < 2, costs[0], np.inf)
    backpointers, columns = np.zeros((count, length), int), np.arange(length)
    options = np.full((3, length), np.inf)
    for row in range(1, count):
        options[0], options[1, 1:] = totals + _PACE_COST, totals[:-1]
        options[2, 2:] = totals[:-2] + _PACE_COST
        last = length - 3 + totals[-3:].argmin()
        options[2, :2] = totals[last] + _RESTART_COST
        moves = options.argmin(axis=0)
        backpointers[row] = np.where(columns < moves, last, columns - moves)
        totals = options[moves, columns] + costs[row]
    path = [int(totals.argmin())]
    for pointers in backpointers[:0:-1]:
        path.append(pointers[path[-1]])
    return np.array(path[::-1]), float(totals.min())
