"""Choosing the frames that say most about the others, and inferring the others' vectors from them.

A small encoder's rows are the guide: frames that it finds alike are taken to be alike to a large
encoder too, as in a Gaussian process.
"""

import math

import numpy as np

from stepline._support.arrays import Floats, Integers, Mask, unit_rows

# A frame is known well enough once this share of the usual variance is left unexplained.
_KNOWN_VARIANCE = 0.005
_NOISE_VARIANCE = 0.01
_BLOCK_FRAMES = 1000


def chosen_frames(guide: Floats, budget: float, is_seen: Mask, weights: Floats) -> Integers:
    """The indices of about `budget` frames, by the small encoder's rows `guide` [T, D].

    Those that `is_seen` [T] are among them. `weights` [T] say how much each frame matters.
    """
    if budget >= len(guide):
        return np.arange(len(guide))
    blocks = _blocks(len(guide))
    limit = max(int(budget / len(blocks)), 1)
    chosen = (
        block[_most_informative(_kernel(guide[block]), limit, is_seen[block], weights[block])]
        for block in blocks
    )
    return np.concatenate(list(chosen))


def all_rows(known: Floats, chosen: Integers, guide: Floats) -> Floats:
    """[T, D] from the rows [K, D] of the `chosen` frames. A block also draws on those around it."""
    if len(chosen) == len(guide):
        return known
    rows = np.empty((len(guide), known.shape[1]), np.float32)
    for block in _blocks(len(guide)):
        near = np.sort(np.abs(chosen - block.mean()).argsort(kind="stable")[:_BLOCK_FRAMES])
        both = np.union1d(block, chosen[near])
        inferred = _inferred(known[near], np.searchsorted(both, chosen[near]), _kernel(guide[both]))
        rows[block] = inferred[np.searchsorted(both, block)]
    return rows


def _blocks(count: int) -> list[Integers]:
    """The indices of so many frames, in runs that are short enough to compare each with each."""
    return np.array_split(np.arange(count), math.ceil(count / _BLOCK_FRAMES))


def _kernel(rows: Floats) -> Floats:
    """[T, T] a kernel that is one for equal frames, and falls with their distance."""
    units = unit_rows(rows).astype(float)
    distances = (1 - units @ units.T).clip(min=0)
    return np.exp(-distances / (2 * distances.mean() + 1e-9))


def _most_informative(kernel: Floats, limit: int, is_seen: Mask, weights: Floats) -> Integers:
    """In order of time. Each next one is the frame that explains most of what is still unknown."""
    left, chosen, seen = kernel.copy(), list[int](), np.flatnonzero(is_seen).tolist()
    while seen or (len(chosen) < limit and left.diagonal().max() > _KNOWN_VARIANCE):
        if seen:
            best = seen.pop()
        else:
            gains = np.square(left) @ weights / (left.diagonal() + _NOISE_VARIANCE)
            gains[chosen] = -1
            best = int(gains.argmax())
        chosen.append(best)
        left -= np.outer(left[best], left[best] / (left[best, best] + 1e-6))
    return np.sort(chosen)


def _inferred(known: Floats, chosen: Integers, kernel: Floats) -> Floats:
    """[T, D] from the rows [K, D] of the `chosen` frames, by kernel regression."""
    known, among = unit_rows(known), kernel[np.ix_(chosen, chosen)]
    mean = known.mean(axis=0)
    weights = np.linalg.solve(among + _NOISE_VARIANCE * np.eye(len(chosen)), known - mean)
    rows = mean + kernel[:, chosen] @ weights
    rows[chosen] = known
    return rows.astype(np.float32)
