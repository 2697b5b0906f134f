"""The decoder of the grounder `best`: forward-backward over all segmentations of a video.

The model is semi-Markov: a path is a series of segments, each scored as a whole. A background
segment remembers the step before it, so the order prior applies across a pause. Two background
segments are never adjacent, and a step follows itself only after a pause. Each segmentation is
therefore exactly one path.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stepline._support.arrays import Floats, Integers

# Stands for the logarithm of zero, and unlike infinity can be subtracted from itself.
_NEVER = -1e30
# Logarithms are cut off here, because exp is slow where it underflows.
_NEGLIGIBLE = -50.0
# The most states x bins x bins per segment. Segment length is limited only to stay within this.
_WORK_BUDGET = 100_000_000


def longest_segment_bins(state_count: int, bin_count: int) -> int:
    """D, the most bins that a segment may have."""
    return min(bin_count, max(_WORK_BUDGET // (state_count * bin_count), 48))


@dataclass(frozen=True)
class SegmentModel:
    """The scores of a path's parts, for M steps, T bins and segments of up to D bins.

    Attributes:
        log_odds: [M, T] of a bin showing a step rather than background.
        step_log_probabilities: [T, D] of a step lasting from bin i to bin i + d.
        background_log_probabilities: [T, D] likewise.
        order: [M + 1, M + 1] probabilities of going from the video's start or a step, to a step or
            the video's end.
        background_probability: Of a pause at the start or after a step.
        length_log_odds: [M, D] added to `step_log_probabilities`, if steps differ in length.
    """

    log_odds: Floats
    step_log_probabilities: Floats
    background_log_probabilities: Floats
    order: Floats
    background_probability: float
    length_log_odds: Floats | None = None


class Posterior:
    """The posterior over segmentations: the marginal of each segment, and sampled paths."""

    def __init__(self, model: SegmentModel) -> None:
        self._model = model
        log_odds = model.log_odds
        self._state_count, self._bin_count = log_odds.shape
        self._max_bins = model.step_log_probabilities.shape[1]
        self._length_odds: Floats = np.zeros((1, self._max_bins))
        if model.length_log_odds is not None:
            self._length_odds = model.length_log_odds
        self._odds_up_to = np.pad(log_odds.cumsum(axis=1), ((0, 0), (1, 0)))
        self._after_pause = model.order * model.background_probability
        self._at_once = model.order * (1 - model.background_probability)
        np.fill_diagonal(self._at_once[1:, :-1], 0)
        self._starts, self._log_total = self._forward()
        self._ends, self._following = self._backward()

    def segment_probabilities(self, step: int) -> Floats:
        """[T, D] probabilities that `step` covers bins i to i + d.

        They sum to the expected number of times that the step is shown.
        """
        ends = np.pad(self._ends[step, 1:], (0, self._max_bins - 1), constant_values=_NEVER)
        ends = np.lib.stride_tricks.sliding_window_view(ends, self._max_bins)
        length_scores = self._model.step_log_probabilities
        if self._model.length_log_odds is not None:
            length_scores = length_scores + self._model.length_log_odds[step]
        log_probabilities = self._starts[step, :-1, None] + length_scores + ends
        return np.exp(np.maximum(log_probabilities - self._log_total, _NEGLIGIBLE))

    def sample_paths(self, count: int, random: np.random.Generator) -> Integers:
        """[count, L, 3] sampled paths of (step, first edge, last edge), padded with -1."""
        model, following = self._model, self._following
        at_once, after_pause = (
            np.stack([_log_product(table, column) for column in following.T], axis=1)
            for table in (self._at_once, self._after_pause)
        )
        with np.errstate(divide="ignore"):
            log_tables = np.log(np.concatenate([self._at_once, self._after_pause]))
        length_scores = np.broadcast_to(self._length_odds, (self._state_count, self._max_bins))

        def reach(values: Floats, probabilities: Floats, rows: Integers, edges: Integers) -> Floats:
            ends = edges[:, None] + np.arange(1, self._max_bins + 1)
            scores = values[rows[:, None], ends.clip(max=self._bin_count)]
            scores += probabilities[edges.clip(max=self._bin_count - 1)]
            return np.where(ends <= self._bin_count, scores, -np.inf)

        def pauses(rows: Integers, edges: Integers) -> Floats:
            paused = reach(after_pause, model.background_log_probabilities, rows, edges)
            return np.column_stack([at_once[rows, edges], paused])

        def successors(rows: Integers, edges: Integers) -> Floats:
            return log_tables[rows] + following[:, edges].T

        def lengths(states: Integers, edges: Integers) -> Floats:
            return (
                reach(self._ends, model.step_log_probabilities, states, edges)
                + length_scores[states]
            )

        paths, rows, edges = np.arange(count), np.zeros(count, int), np.zeros(count, int)
        segments = []
        while len(paths):
            pause = _choose(pauses, rows, edges, random)
            states = _choose(successors, rows + len(at_once) * (pause > 0), edges + pause, random)
            is_unfinished = states < self._state_count
            paths, states, firsts = (
                paths[is_unfinished],
                states[is_unfinished],
                (edges + pause)[is_unfinished],
            )
            rows, edges = states + 1, firsts + 1 + _choose(lengths, states, firsts, random)
            segments.append(np.full((count, 3), -1))
            segments[-1][paths] = np.column_stack([states, firsts, edges])
        return np.stack(segments, axis=1)

    def _forward(self) -> tuple[Floats, float]:
        """The forward pass, in log space.

        Returns the total [S, T + 1] of the paths up to each state's start at each edge, minus that
        state's cumulative log-odds, and the total of all paths.
        """
        model = self._model
        starts = np.full_like(self._odds_up_to, _NEVER)
        ended = np.full((self._state_count + 1, self._bin_count + 1), _NEVER)
        ended[0, 0] = 0.0
        paused = np.full(self._state_count + 1, _NEVER)
        for edge in range(self._bin_count + 1):
            if edge:
                earlier = slice(max(edge - self._max_bins, 0), edge)
                firsts = np.arange(earlier.start, edge)
                segments = (firsts, edge - 1 - firsts)
                length_scores = (
                    model.step_log_probabilities[segments] + self._length_odds[:, segments[1]]
                )
                segment_totals = _log_sum(starts[:, earlier] + length_scores)
                ended[1:, edge] = segment_totals + self._odds_up_to[:, edge]
                paused = _log_sum(ended[:, earlier] + model.background_log_probabilities[segments])
            following = np.logaddexp(
                _log_product(self._at_once.T, ended[:, edge]),
                _log_product(self._after_pause.T, paused),
            )
            starts[:, edge] = following[:-1] - self._odds_up_to[:, edge]
        return starts, float(following[-1])

    def _backward(self) -> tuple[Floats, Floats]:
        """The backward pass, in log space.

        Returns two totals. The first [S, T + 1] is of the paths that continue from each state's end
        at each edge, plus that state's cumulative log-odds. The second [S + 1, T + 1] is of the
        paths that begin at each edge with each state, or with the video's end.
        """
        model = self._model
        ends = np.full_like(self._odds_up_to, _NEVER)
        after_pause = np.full_like(self._odds_up_to, _NEVER)
        beginnings = np.full((self._state_count + 1, self._bin_count + 1), _NEVER)
        for edge in range(self._bin_count, -1, -1):
            following = beginnings[:, edge]
            pausing = np.full(self._state_count, _NEVER)
            if count := min(self._max_bins, self._bin_count - edge):
                later = slice(edge + 1, edge + 1 + count)
                length_scores = (
                    model.step_log_probabilities[edge, :count] + self._length_odds[:, :count]
                )
                following[:-1] = (
                    _log_sum(ends[:, later] + length_scores) - self._odds_up_to[:, edge]
                )
                pausing = _log_sum(
                    after_pause[:, later] + model.background_log_probabilities[edge, :count]
                )
            else:
                following[-1] = 0.0
            after_pause[:, edge] = _log_product(self._after_pause[1:], following)
            onward = np.logaddexp(_log_product(self._at_once[1:], following), pausing)
            ends[:, edge] = onward + self._odds_up_to[:, edge]
        return ends, beginnings


def _choose(
    log_weights: Callable[[Integers, Integers], Floats],
    states: Integers,
    edges: Integers,
    random: np.random.Generator,
) -> Integers:
    """[P] sample a column of `log_weights(states, edges)` for each of P paths.

    Most paths share a state and an edge, so each distinct row is computed once.
    """
    stride = edges.max(initial=0) + 1
    distinct, rows = np.unique(states * stride + edges, return_inverse=True)
    logs = log_weights(*np.divmod(distinct, stride))
    totals = np.exp(logs - logs.max(axis=1, keepdims=True)).cumsum(axis=1)
    stacked_cdfs = totals / totals[:, -1:] + np.arange(len(distinct))[:, None]
    indices = np.searchsorted(stacked_cdfs.ravel(), rows + random.random(len(rows)), side="right")
    return indices - rows * logs.shape[1]


def _log_sum(values: Floats) -> Floats:
    """Log-sum-exp over the last axis. SciPy's is several times slower on rows this short."""
    peak = values.max(axis=-1)
    return peak + np.log(np.exp(np.maximum(values - peak[..., None], _NEGLIGIBLE)).sum(axis=-1))


def _log_product(probabilities: Floats, log_vector: Floats) -> Floats:
    """log(probabilities @ exp(log_vector))."""
    peak = log_vector.max()
    product = probabilities @ np.exp(log_vector - peak)
    return peak + np.log(product, out=np.full_like(product, _NEVER), where=product > 0)
