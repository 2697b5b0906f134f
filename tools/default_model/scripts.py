"""Generated accounts of how someone goes through a manual, in bins."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, Integers
from stepline.timeline.metrics import Interval

PAUSE = -1


class Script(NamedTuple):
    """N takes in a row: the `steps` [N] that they show, or PAUSE, and their `lengths` [N]."""

    steps: Integers
    lengths: Integers

    @property
    def firsts(self) -> Integers:
        """[N] each take's first bin."""
        return self.lengths.cumsum() - self.lengths

    @property
    def takes(self) -> Integers:
        """[T] each bin's take."""
        return np.repeat(np.arange(len(self.steps)), self.lengths)

    def spans(self, step_count: int, edges: Floats) -> list[list[Interval]]:
        """Each step's, for bins between `edges`."""
        spans: list[list[Interval]] = [[] for _ in range(step_count)]
        for step, first, length in zip(self.steps, self.firsts, self.lengths, strict=True):
            if step != PAUSE:
                spans[step].append((edges[first], edges[first + length]))
        return spans


class ScriptPriors:
    """What the performances of one manual share."""

    def __init__(self, random: Generator, is_tight: bool) -> None:
        self._random = random
        self.step_count = count = int(
            log_uniform(random, 4, 22) if random.random() > 0.05 else random.integers(1, 4)
        )
        self._looseness = random.choice([0, 0.45, 0.9, 2.0], p=[0.66, 0.2, 0.1, 0.04])
        self._spread = random.uniform(0.2, 0.8 if random.random() < 0.75 else 1.3)
        self._log_lengths = 0.85 * self._spread * random.normal(size=count)
        self._skip_probability = random.choice([0, 0.1, 0.33], p=[0.6, 0.22, 0.18])
        self._pause_probability = random.choice([0, 0.25, 0.8], p=[0.5, 0.35, 0.15])
        self._margin_probability = 0.4
        if is_tight and random.random() < 0.8:
            self._pause_probability, self._margin_probability = 0, 0.06
            self._looseness *= random.random() < 0.3
        self._places = np.arange(count) + 0.7 * self._looseness * random.normal(size=count)

    def perform(self) -> Script:
        """One video's script, with steps swapped, dropped and repeated."""
        random, count = self._random, self.step_count
        order = np.argsort(self._places + 0.7 * self._looseness * random.normal(size=count))
        if count > 2 and random.random() < 0.15:
            pair = random.integers(count - 1) + np.arange(2)
            order[pair] = order[pair[::-1]]
        if random.random() < 0.05:
            first = random.integers(count // 2 + 1)
            order = order[first : first + random.integers(count // 3, count) + 1]
        is_kept = random.random(len(order)) >= self._skip_probability
        is_kept[random.integers(len(order))] = True
        steps = order[is_kept].tolist()
        while random.random() < 0.05 + 0.2 * self._looseness and len(steps) > 2:
            earlier = random.integers(len(steps) - 1)
            steps.insert(earlier + 2 + random.geometric(0.5) - 1, steps[earlier])
        takes = []
        for index, step in enumerate([*steps, None]):
            is_margin = index in (0, len(steps))
            if random.random() < (
                self._margin_probability if is_margin else self._pause_probability
            ):
                takes.append((PAUSE, random.normal(-0.3 if is_margin else -1.0, 0.8)))
            if step is not None:
                takes.append((step, self._log_lengths[step] + 0.5 * self._spread * random.normal()))
        shown, log_lengths = np.array(takes).T
        bin_count = max(count * random.uniform(5.5, 12), random.uniform(40, 80))
        lengths = np.exp(log_lengths) / np.exp(log_lengths).sum() * bin_count
        return Script(shown.astype(int), lengths.round().clip(min=1).astype(int))


def log_uniform(random: Generator, low: float, high: float) -> float:
    """A draw whose logarithm is uniform."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
