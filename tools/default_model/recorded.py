"""Samples from real videos: one is aligned with pictures, or with examples, from the others."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats
from stepline.alignment.arrays import array_evidence, array_example
from stepline.alignment.evidence import Evidence, covered_shares
from stepline.research.datasets.captaincook4d import read_captaincook4d
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.released import ReleasedFeatures
from stepline.research.datasets.sources import SOURCES
from stepline.timeline.metrics import Interval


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


def draw_recorded(
    recordings: Sequence[Recording], random: Generator
) -> tuple[Evidence, list[list[Interval]]]:
    """A video and a manual, both varied so that a few recipes cannot be learnt by heart."""
    video = recordings[int(random.integers(len(recordings)))]
    others = [other for other in recordings if other.recipe == video.recipe and other is not video]
    others = [
        others[index] for index in random.permutation(len(others))[: 1 + (random.random() < 0.2)]
    ]
    steps = _manual(video, others[0], random)
    pictures = np.stack([_picture(others[0], step, recordings, random) for step in steps])
    if random.random() < 0.04:
        pictures = pictures[random.permutation(len(steps))] * random.choice(
            [-1, 1], pictures.shape[1]
        )
    columns = random.permutation(video.rows.shape[1])[: random.choice([192, 384, 512])]
    is_tight, is_reversed = random.random() < 0.12, random.random() < 0.3
    if is_reversed:
        steps, pictures = steps[::-1], pictures[::-1]

    def varied(recording: Recording) -> tuple[Floats, list[list[Interval]]]:
        return _varied(
            recording.rows[:, columns],
            [recording.spans[step] for step in steps],
            is_tight,
            is_reversed,
            random,
        )

    rows, truth = varied(video)
    evidence = array_evidence(rows, pictures[:, columns])
    if random.random() < 0.4:
        evidence = replace(evidence, examples=[array_example(*varied(other)) for other in others])
    return evidence, truth


def _manual(video: Recording, reference: Recording, random: Generator) -> list[int]:
    """Most steps, in the recipe's order, in another cook's, or in this video's."""
    count, by = len(video.spans), random.choice(3, p=[0.65, 0.2, 0.15])
    steps = np.arange(count)
    if by:
        spans = (reference if by == 1 else video).spans
        known = [step for step in steps if spans[step]]
        steps = np.argsort(np.interp(steps, known, [max(spans[step])[0] for step in known]))
    if random.random() < 0.4:
        first = random.integers(count // 2)
        steps = steps[first : first + random.integers(5, count + 1)]
    is_kept = random.random(len(steps)) > random.choice([0, 0.15], p=[0.7, 0.3])
    is_kept &= [bool(reference.spans[step]) or random.random() < 0.3 for step in steps]
    return steps[is_kept].tolist() if is_kept.sum() > 2 else steps.tolist()


def _picture(
    reference: Recording, step: int, recordings: Sequence[Recording], random: Generator
) -> Floats:
    if not reference.spans[step] or random.random() < 0.02:
        stranger = (
            reference
            if random.random() < 0.7
            else recordings[int(random.integers(len(recordings)))]
        )
        return stranger.rows[random.integers(len(stranger.rows))]
    start, end = max(reference.spans[step])
    return reference.rows[
        min(int(start + random.beta(4, 4) * (end - start)), len(reference.rows) - 1)
    ]


def _varied(
    rows: Floats, spans: list[list[Interval]], is_tight: bool, is_reversed: bool, random: Generator
) -> tuple[Floats, list[list[Interval]]]:
    """Cut to about the manual's steps, with one of them or the pauses left out now and then."""
    shown = covered_shares(spans, np.arange(len(rows) + 1.0)) > 0.5
    is_kept = np.asarray(shown.any(axis=0) | (not is_tight))
    if len(busy := np.flatnonzero(shown.any(axis=0))):
        margins = random.integers(1, 40, 2)
        is_kept[: max(busy[0] - margins[0], 0)] = is_kept[busy[-1] + margins[1] :] = False
    if random.random() < 0.15:
        is_kept &= ~shown[random.integers(len(shown))]
    kept = np.flatnonzero(is_kept) if is_kept.sum() > 40 else np.arange(len(rows))
    kept = kept[::-1] if is_reversed else kept
    runs = (
        np.flatnonzero(np.diff(is_shown[kept], prepend=False, append=False)) for is_shown in shown
    )
    return rows[kept], [
        [(start, end) for start, end in edges.reshape(-1, 2).tolist()] for edges in runs
    ]
