"""Quick forward-backward passes between the network's layers, which bring it the steps' order."""

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.decoding.priors import onward_odds
from stepline.alignment.model.expectations import Expectations, reordered

CHAIN_COUNT = 3
# For each chain: how many observations a mean step's bins count as, how much a path may stray
# from the order, and the probability of a pause after a step.
_OBSERVATIONS_PER_STEP = np.array([2.0, 5.0, 4.0])
_STRAYING = (0.02, 0.5, 5.0)
_PAUSE_PROBABILITIES = (0.05, 0.25, 0.5)
# How much the manual's order counts against the examples'.
_MANUAL_SHARES = (0, 0.2, 0.5)
_PAUSE_STEPS = 0.4


def chain_beliefs(
    log_probabilities: Floats, changes: Floats, shares: Floats, expectations: Expectations
) -> tuple[Floats, Floats]:
    """For each chain, the probabilities [C, T, M] of a bin showing each step; and its fit [C].

    A step is two states in a row, which makes very short lengths rare, and then maybe a pause.

    Args:
        log_probabilities: [T, 1 + M] of background and each step, from each bin alone.
        changes: [T] the log-odds of a boundary before each bin.
        shares: [T] the bins' lengths in mean steps.
    """
    count = log_probabilities.shape[1] - 1
    shown = np.concatenate([np.arange(1, count + 1)] * 2 + [np.zeros(count + 1, int)])
    emissions = np.exp(
        log_probabilities[:, None, shown] * (shares[:, None] * _OBSERVATIONS_PER_STEP)[..., None]
    )
    # Only a pin rules a step out so firmly, and it must not be tempered.
    emissions = np.where(log_probabilities[:, None, shown] < -20, 1e-9, emissions + 1e-9)
    odds = np.exp(changes - changes.max())
    rates = np.tile(shares[:, None] * odds[:, None] / odds.mean(), 3 * count + 1)
    rates[:, :count] = shares[:, None]
    lengths = np.concatenate([expectations.lengths / 2] * 2 + [np.full(count + 1, _PAUSE_STEPS)])
    leaving = np.minimum(rates / (rates + lengths) * 1.25, 0.97)[:, None]
    onward = _onward(expectations)
    pauses = np.array(_PAUSE_PROBABILITIES)[:, None]
    to_steps, to_end = np.ascontiguousarray(onward[..., :-1]), onward[..., -1]
    first = np.zeros(emissions.shape[1:])
    first[:, :count], first[:, [2 * count]] = (1 - pauses) * to_steps[:, 0], pauses
    last = np.concatenate([0.05 * to_end[:, 1:], to_end[:, 1:], to_end], axis=1)
    early, late, idle = slice(count), slice(count, 2 * count), slice(2 * count, None)

    forward, backward = np.empty((2, *emissions.shape))
    state: Floats = first
    fits = np.zeros(CHAIN_COUNT)
    for time_bin in range(len(emissions)):
        if time_bin:
            left = state * leaving[time_bin]
            state = state - left
            state[:, late] += left[:, early]
            state[:, -count:] += pauses * left[:, late]
            left[:, -count:] += (1 - pauses) * left[:, late]
            state[:, early] += (left[:, None, idle] @ to_steps)[:, 0]
        state = state * emissions[time_bin]
        total = state.sum(axis=1, keepdims=True)
        forward[time_bin] = state = state / total
        fits += np.log(total[:, 0])
    fits += np.log((state * last).sum(axis=1))
    state = last
    for time_bin in range(len(emissions) - 1, -1, -1):
        backward[time_bin] = state
        state = state * emissions[time_bin]
        begun = (to_steps @ state[:, early, None])[..., 0]
        ended = (1 - pauses) * begun[:, 1:] + pauses * state[:, -count:]
        state += leaving[time_bin] * (
            np.concatenate([state[:, late], ended, begun], axis=1) - state
        )
        state /= state.sum(axis=1, keepdims=True)
    both = forward * backward + 1e-300
    both /= both.sum(axis=2, keepdims=True)
    beliefs = (both[..., early] + both[..., late]).swapaxes(0, 1)
    return beliefs, np.tanh(
        (fits / count + _OBSERVATIONS_PER_STEP * np.log(count + 1)) / _OBSERVATIONS_PER_STEP / 2
    )


def _onward(expectations: Expectations) -> Floats:
    """[C, M + 1, M + 1] each chain's transitions from the start or a step, to a step or the end."""
    count = len(expectations.places)
    odds, tables = onward_odds(count), []
    for straying, manual_share in zip(_STRAYING, _MANUAL_SHARES, strict=True):
        table = np.where(np.eye(count + 1), 1, straying * odds)
        table /= table.sum(axis=1, keepdims=True)
        tables.append(table + (1 - manual_share) * (reordered(table, expectations.order) - table))
    return np.stack(tables)
