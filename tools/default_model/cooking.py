"""Samples from CaptainCook4D's real features: a video, with a manual made from the others."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline.alignment.arrays import array_evidence, array_example
from stepline.alignment.evidence import Evidence, Example, View, covered_shares
from stepline.research.datasets.captaincook4d import read_captaincook4d
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.released import ReleasedFeatures
from stepline.research.datasets.sources import SOURCES
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval
from tools.default_model.chance import log_uniform, one_of, weighted
from tools.default_model.footage import Footage, Truth, arranged
from tools.default_model.generated import thinned
from tools.default_model.manuals import blurred, filmed_bins


class Recording(NamedTuple):
    """A video with a row [T, D] a second, and the spans of each step of its recipe."""

    id: str
    recipe: str
    split: str
    rows: Floats
    spans: list[list[Interval]]


def read_recordings(folder: Path) -> list[Recording]:
    """The videos of CaptainCook4D that have features in `folder`."""
    files = DataFolder(folder)
    features, [location] = ReleasedFeatures(files), SOURCES["captaincook4d"].layouts[0].video
    return [
        Recording(
            video.id,
            video.manual_id,
            video.split,
            features.read(location, video).rows,
            [list(spans) for spans in video.spans],
        )
        for video in read_captaincook4d(files)
        if features.path(location, video)
    ]


def draw_cooking(
    recordings: Sequence[Recording], references: Sequence[Recording], random: Generator
) -> tuple[Evidence, Truth]:
    """A video and a manual, both varied so that a few recipes cannot be learnt by heart."""
    video, pool = one_of(random, recordings), [*recordings, *references]
    pool = [pool[at] for at in random.permutation(len(pool)) if pool[at] is not video]
    others = [take for take in pool if take.recipe != video.recipe] or pool
    takes = [take for take in pool if take.recipe == video.recipe]
    example_count = weighted(random, {0: 0.45, 1: 0.33, 2: 0.07, 3: 0.15})
    known, takes = takes[: max(example_count, 1)], takes[max(example_count, 1) :]
    edit, videos = _Edit(video, known[0], random), cycle([video, *takes])
    footage = arranged(
        lambda: edit.of(next(videos), may_skip=True),
        lambda _: edit.unlabelled(one_of(random, others)),
        random,
    )
    pictures = np.stack([_picture(known[0], step, recordings, random) for step in edit.steps])
    pictures, examples = pictures[:, edit.columns], [edit.of(one) for one in known[:example_count]]
    if random.random() < 0.04:
        pictures = edit.unlabelled(one_of(random, others)).rows
        pictures = pictures[np.sort(random.integers(len(pictures), size=len(edit.steps)))]
    if random.random() < (0.75 if edit.is_tight else 0.2):
        return _as_filmed(footage, pictures, examples, edit, random)
    return (
        replace(
            array_evidence(footage.rows, pictures),
            examples=[array_example(one.rows, _in_rows(one).spans) for one in examples],
        ),
        _in_rows(footage),
    )


class _Edit:
    """What is done to every video of one sample: which steps, columns and moments are kept."""

    def __init__(self, video: Recording, reference: Recording, random: Generator) -> None:
        self._random, width = random, video.rows.shape[1]
        self.columns = np.sort(random.permutation(width)[: random.choice([256, 384, 512])])
        self.is_tight, self._is_reversed = random.random() < 0.17, random.random() < 0.25
        self._is_joined = self.is_tight and random.random() < 0.5
        self.steps = _manual(video, reference, self.is_tight, random)
        self.steps = self.steps[::-1] if self._is_reversed else self.steps

    def of(self, recording: Recording, may_skip: bool = False) -> Footage:
        """Cut to about the manual's steps."""
        random, seconds = self._random, np.arange(len(recording.rows) + 1.0)
        shown = covered_shares([recording.spans[step] for step in self.steps], seconds).T > 0.5
        is_busy = shown.any(axis=1)
        is_kept = np.asarray(is_busy | (not self.is_tight))
        if len(busy := np.flatnonzero(is_busy)):
            margins = random.integers(1, 40, 2)
            is_kept[: max(busy[0] - margins[0], 0)] = is_kept[busy[-1] + margins[1] :] = False
        for _ in range(may_skip * weighted(random, {0: 0.7, 1: 0.22, 2: 0.08})):
            is_kept &= ~shown[:, random.integers(len(self.steps))]
        kept = np.flatnonzero(is_kept) if (is_kept & is_busy).sum() > 30 else np.arange(len(shown))
        kept = kept[::-1] if self._is_reversed else kept
        footage = self._footage(recording, kept)._replace(shown=shown[kept])
        if self._is_joined:
            changes = np.flatnonzero(np.diff(footage.shown.argmax(axis=1))) + 1
            footage.cuts[changes] = np.abs(random.normal(random.uniform(0.8, 2), 0.3, len(changes)))
        return footage

    def unlabelled(self, recording: Recording) -> Footage:
        """All of a video of another recipe."""
        return self._footage(recording, np.arange(len(recording.rows)))

    def _footage(self, recording: Recording, kept: Integers) -> Footage:
        rows = recording.rows[kept].take(self.columns, axis=1)
        cuts = self._random.exponential(0.03, len(rows))
        motion = np.log(
            np.linalg.norm(np.diff(rows[:, :48], axis=0, append=rows[:1, :48]), axis=1) + 1e-3
        )
        return Footage.of(rows, cuts, motion, np.zeros((len(rows), 0), bool))


def _as_filmed(
    footage: Footage, pictures: Floats, examples: list[Footage], edit: _Edit, random: Generator
) -> tuple[Evidence, Truth]:
    """As `align` sees a video: a single frame for each bin, and maybe sentences for steps."""
    count = len(pictures)
    bin_count = max(count * random.uniform(6, 11), random.uniform(40, 80))
    stride = max(round(len(footage.rows) / bin_count), 1)
    footage, examples = thinned(footage, stride), [thinned(one, stride) for one in examples]
    rows, edges = footage.rows, np.arange(len(footage.rows) + 1.0)
    cue, fidelity = weighted(random, {Cue.PICTURE: 0.4, Cue.TEXT: 0.6}), random.uniform(0, 1)
    if cue is Cue.TEXT:
        # Like a picture in part, and far from every frame.
        gap = log_uniform(random, 1, 4) * rows.std() * random.normal(size=rows.shape[1])
        spread = rows.std(axis=0).mean() * log_uniform(random, 1, 3)
        pictures = pictures.mean(axis=0) + gap + spread * blurred(pictures, rows, fidelity, random)
    known = [
        Example(np.arange(len(one.rows) + 1.0), [one.rows], _in_rows(one).spans) for one in examples
    ]
    view = View(cue, np.arange(count), unit_rows(pictures), rows)
    evidence = Evidence(count, filmed_bins(footage, edges, random), [rows], [view], examples=known)
    return evidence, footage.truth(edges)


def _in_rows(footage: Footage) -> Truth:
    return footage.truth(np.arange(len(footage.rows) + 1.0))


def _manual(video: Recording, reference: Recording, is_tight: bool, random: Generator) -> Integers:
    """Most steps, in the recipe's order, in another cook's, or in this video's."""
    shares = (0.15, 0.05, 0.8) if is_tight else (0.6, 0.25, 0.15)
    by, count = (None, reference, video)[random.choice(3, p=shares)], len(video.spans)
    steps = np.arange(count)
    if by:
        known = [step for step in steps if by.spans[step]]
        steps = np.argsort(np.interp(steps, known, [max(by.spans[step])[0] for step in known]))
    if random.random() < 0.6:
        length = random.integers(min(5, count), min(count, 13) + 1)
        steps = steps[random.integers(count - length + 1) :][:length]
    is_kept = random.random(len(steps)) > weighted(random, {0: 0.8, 0.15: 0.2})
    is_kept &= [bool(reference.spans[step]) or random.random() < 0.3 for step in steps]
    return steps[is_kept] if is_kept.sum() > 2 else steps


def _picture(
    reference: Recording, step: int, recordings: Sequence[Recording], random: Generator
) -> Floats:
    if not reference.spans[step] or random.random() < 0.02:
        stranger = reference if random.random() < 0.7 else one_of(random, recordings)
        return stranger.rows[random.integers(len(stranger.rows))]
    start, end = max(reference.spans[step])
    moment = int(start + random.beta(4, 4) * (end - start))
    return reference.rows[min(moment, len(reference.rows) - 1)]
