"""From the finder's output for each bin to the best division of a video into cycles.

A cycle passes through all its phases in order, and may break off in any of them and go on later.
Only the video's edges can cut one short.
"""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers
from stepline.alignment import constants


class Scores(NamedTuple):
    """For T bins, and cycles of K phases.

    Attributes:
        phases: [T, 1 + K] the log-probabilities of being outside any cycle, and in each phase.
        bounds: [T, 2] the log-odds of being a cycle's first bin, and its last.
        brief: [T] the probability of being in a cycle that has too few bins to be made out.
    """

    phases: Floats
    bounds: Floats
    brief: Floats


def divide(scores: Scores, count: int | None = None) -> list[tuple[int, int]]:
    """The first and end bins of each cycle. A `count` of them needs K bins for each."""
    phase_count = scores.phases.shape[1] - 1
    states = _best_states(scores, count)
    busy = np.flatnonzero((states > 0) & (states <= phase_count))
    runs = np.split(busy, np.flatnonzero(np.diff(states[busy]) < 0) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]


def _best_states(scores: Scores, count: int | None) -> Integers:
    """[T] by Viterbi's algorithm: 0 between cycles, 1 to K a phase, and then a break in one.

    To reach a `count`, the states are kept apart by how many cycles have begun.
    """
    last = scores.phases.shape[1] - 1
    phases, size = np.arange(1, last + 1), 2 * last + 1
    shown = constants.PHASE_WEIGHT * scores.phases[:, [0, *phases, *[0] * last]]
    starts, ends = scores.bounds.T
    moves = np.where(np.eye(size), 0, -np.inf)
    moves[phases[:-1], phases[1:]] = moves[last + phases, phases] = 0
    moves[phases, last + phases] = -constants.BREAK_NATS

    best = np.full((1 + (count or 0), size), -np.inf)
    best[0, 0], best[min(count or 0, 1), phases] = 0, -constants.CUT_OFF_NATS
    best[min(count or 0, 1), 1] = max(starts[0], -constants.CUT_OFF_NATS)
    best += shown[0]
    sources = np.zeros((len(shown), *best.shape), np.int8)
    for now in range(1, len(shown)):
        moves[last, 0] = ends[now - 1]
        options = best[:, :, None] + moves
        begun = best[:, [0, last]] + [starts[now], ends[now - 1] + starts[now]]
        options[bool(count) :, [0, last], 1] = begun[: count or None]
        sources[now], best = options.argmax(axis=1), options.max(axis=1) + shown[now]
    layer, final = len(best) - 1, best[-1].copy()
    final[1:] -= constants.CUT_OFF_NATS
    final[last] = max(final[last], best[-1, last] + ends[-1])
    states = np.full(len(shown), final.argmax())
    for now in range(len(shown) - 1, 0, -1):
        states[now - 1] = sources[now, layer, states[now]]
        layer -= bool(count) and states[now] == 1 and states[now - 1] in (0, last)
    return states
