"""How someone goes through a manual: real label sequences, varied."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, Integers
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.sources import SOURCES
from stepline.timeline.metrics import Interval
from tools.default_model.chance import log_uniform, one_of, weighted

IDLE = -1
# How often each data set is drawn from. Sets with few steps a video count for less.
SOURCE_WEIGHTS = {
    "iaw": 0.25,
    "youcook2": 0.25,
    "tacos": 0.17,
    "hirest": 0.12,
    "crosstask": 0.08,
    "coin": 0.05,
    "egoexolearn": 0.04,
    "niv": 0.04,
}


class Script(NamedTuple):
    """N takes in a row: the `steps` [N] that they show, or IDLE, and their `lengths` [N]."""

    step_count: int
    steps: Integers
    lengths: Floats

    @classmethod
    def of(cls, spans: Sequence[Sequence[Interval]], seconds: float) -> Self:
        """Where two steps overlap, the one that began later is shown."""
        takes = sorted((*span, step) for step, some in enumerate(spans) for span in some)
        edges = np.unique(
            np.clip([0, seconds, *np.ravel([take[:2] for take in takes])], 0, seconds)
        )
        steps = np.full(len(edges) - 1, IDLE)
        for start, end, step in takes:
            steps[(start <= edges[:-1]) & (edges[:-1] < end)] = step
        return cls(len(spans), steps, np.diff(edges))

    def in_bins(self, count: float) -> Integers:
        """[T] the step in each of about `count` bins. No take of a step is lost."""
        lengths = self.lengths / self.lengths.sum() * count
        return np.repeat(self.steps, np.maximum(lengths.round(), self.steps != IDLE).astype(int))

    def only(self, takes: Integers | slice) -> Self:
        """With these takes, in this order."""
        return self._replace(steps=self.steps[takes], lengths=self.lengths[takes])

    def listed_as(self, manual: Sequence[int] | Integers) -> Self:
        """For a manual that lists these steps. Numbers past the last stand for foreign steps."""
        numbers = np.full(max(self.step_count, max(manual) + 1) + 1, IDLE)
        numbers[manual] = np.arange(len(manual))
        return self._replace(step_count=len(manual), steps=numbers[self.steps])


Scripts: TypeAlias = Mapping[str, Sequence[Script]]


def read_scripts(folder: Path) -> Scripts:
    """Those of the training videos of each data set, which has a subfolder of its name."""
    return {
        name: [
            Script.of(video.spans, video.duration_seconds)
            for video in SOURCES[name].read(DataFolder(folder / name))
            if video.split == "train" and sum(map(bool, video.spans)) > 2
        ]
        for name in SOURCE_WEIGHTS
    }


def draw_script(scripts: Scripts, source: str | None, is_tight: bool, random: Generator) -> Script:
    """A tight one is as a careful recording of just the task: few pauses, and steps more alike."""
    source = source or weighted(random, {name: SOURCE_WEIGHTS[name] for name in scripts})
    script = one_of(random, scripts[source])
    most = weighted(random, {1: 0.01, 2: 0.01, 3: 0.01, 9: 0.37, 14: 0.35, 20: 0.22, 32: 0.03})
    script = _excerpt(script, most, random)
    shown = np.unique(script.steps[script.steps != IDLE])
    if random.random() < (0.85 if is_tight else 0.3 if source == "iaw" else 0.65):
        script = script.listed_as(shown)
    if is_tight:
        script = _tightened(script, random)
        # Such a recording is often made for its manual.
        if random.random() < 0.4:
            return script
    return script.listed_as(varied_manual(script.step_count, random, script.steps))


def varied_manual(count: int, random: Generator, shown: Integers) -> Integers:
    """The steps that a manual lists: now and then some are missing, swapped or foreign."""
    manual = list(range(count))
    if count > 2 and random.random() < 0.12:
        first = random.integers(count - 1)
        manual.insert(first + weighted(random, {1: 0.8, 2: 0.2}), manual.pop(first))
    if count > 3 and random.random() < 0.08:
        manual.pop(random.integers(count))
    foreign = weighted(random, {0: 0.8, 1: 0.11, 2: 0.04, count // 2: 0.035, count: 0.015})
    # A video that starts late or stops early lacks a run of steps.
    end = weighted(random, {None: 0.7, 0: 0.15, 2 * count: 0.15})
    for step in range(count, count + foreign):
        manual.insert(random.integers(len(manual) + 1) if end is None else end, step)
    return np.array(manual) if np.isin(manual, shown).any() else np.arange(count)


def performed_again(script: Script, looseness: float, random: Generator) -> Script:
    """By someone else, whose pace differs, and with `looseness` above 0 the order too."""
    count = len(script.steps)
    places = np.arange(count) + looseness * random.normal(size=count)
    script = script.only(np.argsort(places))
    spreads = random.uniform(0.1, 0.6) * np.where(script.steps == IDLE, 2, 1)
    script = script._replace(lengths=script.lengths * random.lognormal(0, spreads))
    is_kept = random.random(count) >= weighted(random, {0: 0.6, 0.1: 0.35, 0.3: 0.05})
    is_kept[np.argmax(script.steps != IDLE)] = True
    return script.only(np.flatnonzero(is_kept))


def _excerpt(script: Script, most: int, random: Generator) -> Script:
    """At most so many steps in a row, and the part of the video that shows them."""
    if script.step_count <= most:
        return script
    first = np.clip(
        one_of(random, script.steps[script.steps != IDLE].tolist()) - random.integers(most),
        0,
        script.step_count - most,
    )
    is_busy, script = script.steps != IDLE, script.listed_as(np.arange(first, first + most))
    takes = np.flatnonzero(script.steps != IDLE)
    start, end = takes[0], takes[-1] + 1
    start -= start > 0 and not is_busy[start - 1]
    end += end < len(is_busy) and not is_busy[end]
    return script.only(slice(start, end))


def _tightened(script: Script, random: Generator) -> Script:
    is_step = script.steps != IDLE
    usual = np.median(script.lengths[is_step])
    lengths = (script.lengths / usual) ** random.uniform(0.3, 1)
    lengths[~is_step] *= weighted(random, {0: 0.88, 0.3: 0.12})
    script = script._replace(lengths=lengths)
    if random.random() < 0.85:
        firsts = np.unique(script.steps, return_index=True)[1]
        script = script.only(np.union1d(firsts, np.flatnonzero(~is_step)))
        if random.random() < 0.9:
            is_step, steps = script.steps != IDLE, script.steps.copy()
            steps[is_step] = np.sort(steps[is_step])
            script = script._replace(steps=steps)
    margins = [log_uniform(random, 0.1, 2) * (random.random() < 0.08) for _ in range(2)]
    lengths = np.concatenate([margins[:1], script.lengths, margins[1:]])
    return script._replace(steps=np.pad(script.steps, 1, constant_values=IDLE), lengths=lengths)
