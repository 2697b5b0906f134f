"""A video in which the whole procedure starts again: a loop, or the same cycle at a fixed camera.

Order would spread the steps over all of it. So they are placed in the first cycle, and every later
moment takes after its twin there. Cycles that differ as much as two people's work are not found.
"""

from dataclasses import dataclass

import numpy as np

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline.media.sampling import Bins

_MAX_MOMENTS, _OPENING_MOMENTS, _CANDIDATE_COUNT = 900, 6, 3
# A cycle has at least this many bins, and of the second at least this share is shown.
_MIN_CYCLE_BINS, _MIN_SECOND_SHARE = 16, 0.25
# In the usual distance between moments a step apart: a change of pace, and a new start.
_PACE_COST, _RESTART_COST = 0.5, 1.0
# Four in five twins are nearer than this. With a wrong length of the cycle, it is 1 or more.
_MAX_TWIN_DISTANCE = 0.65
# A video that changes less from step to step stands still.
_MIN_STEP_DISTANCE = 0.002


@dataclass(frozen=True)
class Cycles:
    """How the T bins of a video fold onto its first cycle.

    Attributes:
        lead_count: How many of the bins the first cycle has.
        edges: [T + 1] of all bins.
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
    """None unless the `embeddings` [T, D], from some bin on, retrace the video's beginning."""
    if (outer := _repetition(bins, embeddings, step_count)) is None:
        return None
    # Two cycles together also repeat, and may fit the samples' clock better than one.
    count = outer.lead_count
    if (inner := find_cycles(bins.until(count), embeddings[:count], step_count)) is None:
        return outer
    places = np.searchsorted(inner.edges[1:-1], outer.twins)
    twins = inner.twins[places] + outer.twins - bins.sample_times[places]
    return Cycles(inner.lead_count, bins.edges, twins.clip(0, inner.twins.max()))


def _repetition(bins: Bins, embeddings: Floats, step_count: int) -> Cycles | None:
    times, edges = bins.sample_times, bins.edges
    if len(times) < (1 + _MIN_SECOND_SHARE) * _MIN_CYCLE_BINS:
        return None
    # On an even clock, at the pace of the video's end, which may be seen less closely.
    last_gaps = np.diff(times)[min(np.searchsorted(times, 0.8 * edges[-1]), len(times) - 3) :]
    period = max(np.median(last_gaps), edges[-1] / _MAX_MOMENTS)
    moments = np.arange(0, edges[-1], period)
    units = unit_rows(embeddings[np.searchsorted((times[:-1] + times[1:]) / 2, moments)])
    if (found := _best_cycle((1 - units @ units.T).clip(min=0), step_count)) is None:
        return None
    lead, path = found
    offsets = np.abs(edges - moments[lead] + period / 2) / period
    lead_count = int(np.where(offsets <= 1, bins.cut_strengths - offsets / 2, -offsets).argmax())
    places = np.clip((times / period).round().astype(int), lead, len(moments) - 1)
    twins = (moments[path[places - lead]] + times - moments[places]).clip(0, times[lead_count - 1])
    twins[:lead_count] = times[:lead_count]
    return Cycles(lead_count, edges, twins) if 0 < lead_count < len(times) else None


def _best_cycle(distances: Floats, step_count: int) -> tuple[int, Integers] | None:
    """Its length among the moments of `distances` [N, N], and the twin of each later moment."""
    found = []
    for lead in _likely_lengths(distances):
        step_moments = max(lead // max(step_count, 8), 2)
        usual = float(np.median(distances[:lead, :lead].diagonal(step_moments)))
        costs = distances[lead:, :lead] / max(usual, _MIN_STEP_DISTANCE)
        # Most videos end here: their moments have no twins in any order.
        if usual < _MIN_STEP_DISTANCE or np.quantile(costs.min(axis=1), 0.8) > _MAX_TWIN_DISTANCE:
            continue
        path, total = _retraced(costs)
        is_traced = len(np.unique(path)) >= 0.7 * min(lead, len(path))
        if is_traced and np.quantile(costs[np.arange(len(path)), path], 0.8) < _MAX_TWIN_DISTANCE:
            found.append((lead, total * usual / len(path), path))
    short = [own for own in found if own[0] < 1.5 * found[0][0]]
    return min(short, key=lambda own: own[1])[::2] if short else None


def _likely_lengths(distances: Floats) -> list[int]:
    """The delays at which the video is most like itself: as a whole, or in how it begins."""
    delays = np.arange(_MIN_CYCLE_BINS, int(len(distances) / (1 + _MIN_SECOND_SHARE)) + 1)
    lengths: set[int] = set()
    for reach in (len(distances), _OPENING_MOMENTS):
        means = np.array([distances.diagonal(own)[: min(own, reach)].mean() for own in delays])
        around = np.pad(means, 1, constant_values=np.inf)
        dips = np.flatnonzero((means <= around[:-2]) & (means < around[2:]))
        if len(dips):
            deep = dips[means[dips] < (means.min() + np.median(means)) / 2]
            lengths.update(
                delays[[*dips[np.argsort(means[dips])][:_CANDIDATE_COUNT], *deep[:2]]].tolist()
            )
    return sorted(lengths)


def _retraced(costs: Floats) -> tuple[Integers, float]:
    """The cheapest way [N] through `costs` [N, L], and its cost. At the end it starts again."""
    count, length = costs.shape
    totals = np.where(np.arange(length) < 2, costs[0], np.inf)
    sources, places = np.zeros((count, length), int), np.arange(length)
    options = np.full((3, length), np.inf)
    for at in range(1, count):
        options[0], options[1, 1:] = totals + _PACE_COST, totals[:-1]
        options[2, 2:] = totals[:-2] + _PACE_COST
        last = length - 3 + totals[-3:].argmin()
        options[2, :2] = totals[last] + _RESTART_COST
        moves = options.argmin(axis=0)
        sources[at] = np.where(places < moves, last, places - moves)
        totals = options[moves, places] + costs[at]
    path = [int(totals.argmin())]
    for own in sources[:0:-1]:
        path.append(own[path[-1]])
    return np.array(path[::-1]), float(totals.min())
