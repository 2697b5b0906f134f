"""Where each step is expected and for how long: by the manual, or by example videos."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers
from stepline.alignment.evidence import Example


class Expectations(NamedTuple):
    """For M steps.

    Attributes:
        places: [M] their middles, as shares of the video.
        lengths: [M] as shares of the mean step.
    """

    places: Floats
    lengths: Floats

    @property
    def order(self) -> Integers:
        """[M] the steps' indices, the earliest first."""
        return np.argsort(self.places, kind="stable")


def expect(step_count: int, examples: list[Example]) -> Expectations:
    """An even split, or the examples' medians. A step that they skip stays by its neighbours."""
    steps = np.arange(step_count)
    seen: dict[int, list[tuple[float, float]]] = {}
    for example in examples:
        for step, spans in enumerate(example.spans):
            if spans:
                start, end = (
                    np.array(max(spans, key=lambda span: span[1] - span[0])) / example.edges[-1]
                )
                seen.setdefault(step, []).append(((start + end) / 2, (end - start) * step_count))
    if not seen:
        return Expectations((steps + 0.5) / step_count, np.ones(step_count))
    known = sorted(seen)
    places, known_lengths = np.array([np.median(seen[step], axis=0) for step in known]).T
    lengths = np.full(step_count, np.median(known_lengths))
    lengths[known] = known_lengths
    return Expectations(np.interp(steps, known, places), lengths.clip(0.1, 8))


def reordered(table: Floats, order: Integers) -> Floats:
    """A table [M + 1, M + 1] from the start or a step to a step or the end, for another order."""
    ranks = np.argsort(order)
    return table[np.ix_(np.append(0, ranks + 1), np.append(ranks, len(order)))]
