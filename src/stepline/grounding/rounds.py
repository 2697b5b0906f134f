"""A video in which the whole procedure starts again: a loop, or the same cycle at a fixed camera.

Order would spread the steps over all of it. So they are placed in the first round, and every later
moment takes after its twin there. Rounds that differ as much as two people's work are not found.
"""

from dataclasses import dataclass

import numpy as np

from stepline._arrays import Floats, Integers
from stepline.grounding.evidence import unit_rows
from stepline.grounding.pins import Pin, Pins, cell_at
from stepline.media.sampling import Cells
from stepline.timeline import Span

_MAX_MOMENTS, _CANDIDATE_COUNT = 900, 6
# A round has at least this many cells, and of the second at least this share is shown.
_MIN_ROUND_CELLS, _MIN_SECOND_SHARE = 16, 0.25
# In the usual distance between moments a step apart: a change of pace, and a new start.
_PACE_COST, _RESTART_COST = 0.5, 1.0
_MAX_TWIN_DISTANCE = 0.5
# The first round's spans were seen more closely, and so come first.
_TWIN_CONFIDENCE_SHARE = 0.95


@dataclass(frozen=True)
class Rounds:
    """How the T cells of a video fold onto its first round.

    Attributes:
        lead_count: How many of the cells the first round has.
        edges: [T + 1] of all cells.
        twins: [T] the moment of the first round that each cell repeats.
    """

    lead_count: int
    edges: Floats
    twins: Floats

    @property
    def lead_seconds(self) -> float:
        """The length of the first round."""
        return float(self.edges[self.lead_count])

    def fold(self, pins: Pins) -> Pins:
        """As they hold for the first round. A later span becomes a moment."""
        lead, folded = self.lead_seconds, {}
        for step, pin in pins.items():
            spans = [(start, min(end, lead)) for start, end in pin.spans if start + end < 2 * lead]
            middles = [] if spans else [sum(span) / 2 for span in pin.spans]
            moments = [
                at if at < lead else float(self.twins[cell_at(at, self.edges)])
                for at in (*pin.moments, *middles)
            ]
            folded[step] = Pin(tuple(spans), tuple(moments))
        return folded

    def spread(self, spans: list[Span]) -> list[Span]:
        """One step's spans in the first round, followed by their twins."""
        later, edges = self.twins[self.lead_count :], self.edges[self.lead_count :].round(6)
        twins = []
        for span in spans:
            is_inside = (span.start <= later) & (later < span.end)
            runs = np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).reshape(-1, 2)
            confidence = round(_TWIN_CONFIDENCE_SHARE * span.confidence, 3)
            twins += [
                Span(start=start, end=end, confidence=confidence)
                for start, end in edges[runs].tolist()
            ]
        return [*spans, *twins]


def find_rounds(cells: Cells, looks: Floats, step_count: int) -> Rounds | None:
    """None unless, from some cell to the end, the `looks` [T, D] retrace the video's beginning."""
    times, edges = cells.sample_times, cells.edges
    if len(times) < (1 + _MIN_SECOND_SHARE) * _MIN_ROUND_CELLS:
        return None
    # On an even clock, at the pace of the video's later part, which may be seen less closely.
    period = max(np.median(np.diff(times[len(times) * 3 // 4 :])), edges[-1] / _MAX_MOMENTS)
    moments = np.arange(0, edges[-1], period)
    nearest = np.searchsorted((times[:-1] + times[1:]) / 2, moments)
    units = unit_rows(looks[nearest]).astype(np.float32)
    distances = (1 - units @ units.T).clip(min=0)

    found = []
    for lead in _likely_lengths(distances):
        usual = (
            np.median(distances[:lead, :lead].diagonal(max(lead // max(step_count, 8), 2))) + 1e-4
        )
        costs = distances[lead:, :lead] / usual
        path = _retraced(costs)
        misfit = np.quantile(costs[np.arange(len(path)), path], 0.6)
        is_traced = len(np.unique(path)) >= 0.7 * min(lead, len(path))
        if is_traced and misfit < _MAX_TWIN_DISTANCE:
            found.append((lead, misfit, path))
    if not found:
        return None
    # Two rounds together also repeat, so the best among the shortest is taken.
    shortest = min(own[0] for own in found)
    lead, _, path = min((own for own in found if own[0] < 1.5 * shortest), key=lambda own: own[1])
    near = np.flatnonzero(np.abs(edges - moments[lead] + period / 2) <= period)
    offsets = np.abs(edges - moments[lead] + period / 2) / period
    lead_count = int(
        near[(cells.cut_strengths - offsets / 2)[near].argmax()] if len(near) else offsets.argmin()
    )
    places = np.clip((times / period).round().astype(int), lead, len(moments) - 1)
    twins = (moments[path[places - lead]] + times - moments[places]).clip(0, times[lead_count - 1])
    return Rounds(lead_count, edges, np.where(np.arange(len(times)) < lead_count, times, twins))


def _likely_lengths(distances: Floats) -> list[int]:
    """The delays at which the video is most like itself, compared with the delays around them."""
    count = len(distances)
    delays = np.arange(_MIN_ROUND_CELLS, int(count / (1 + _MIN_SECOND_SHARE)) + 1)
    means = np.array([distances.diagonal(own)[:own].mean() for own in delays])
    around = np.pad(means, 1, constant_values=np.inf)
    dips = np.flatnonzero((means <= around[:-2]) & (means < around[2:]))
    best = delays[dips[np.argsort(means[dips])][:_CANDIDATE_COUNT]].tolist()
    # Among many rounds, a multiple may fit the clock better than the round itself.
    deep = delays[dips[means[dips] < (means.min() + np.median(means)) / 2]] if len(dips) else dips
    return sorted({*best, *deep[:2].tolist()})


def _retraced(costs: Floats) -> Integers:
    """[N] the cheapest way through `costs` [N, L]: forward at about its pace, then from the top."""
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
    return np.array(path[::-1])
