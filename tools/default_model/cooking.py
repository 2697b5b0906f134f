"""Samples from CaptainCook4D's real features: a video, with a manual made from the others."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, Integers, Mask
from stepline.alignment.arrays import array_evidence, array_example
from stepline.alignment.evidence import Evidence, covered_shares
from stepline.research.datasets.captaincook4d import read_captaincook4d
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.released import ReleasedFeatures
from stepline.research.datasets.sources import SOURCES
from stepline.timeline.metrics import Interval
from tools.default_model.chance import log_uniform, one_of, weighted
from tools.default_model.cooking_cues import as_filmed
from tools.default_model.films import CUTS_INSIDE_A_CLIP
from tools.default_model.footage import Footage, Truth, arranged, spoilt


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
    recordings: Sequence[Recording],
    references: Sequence[Recording],
    random: Generator,
    is_audited: bool = False,
) -> tuple[Evidence, Truth]:
    """A video and a manual, both varied so that a few recipes cannot be learnt by heart.

    One that `is_audited` has examples, and more faults.
    """
    video, pool = one_of(random, recordings), [*recordings, *references]
    pool = [pool[at] for at in random.permutation(len(pool)) if pool[at] is not video]
    others = [take for take in pool if take.recipe != video.recipe] or pool
    takes = [take for take in pool if take.recipe == video.recipe]
    is_tight = random.random() < 0.36
    counts = {0: 0.85, 1: 0.12, 3: 0.03} if is_tight else {0: 0.4, 1: 0.33, 2: 0.07, 3: 0.2}
    example_count = weighted(random, counts | {0: 0} if is_audited else counts)
    known, takes = takes[: max(example_count, 1)], takes[max(example_count, 1) :]
    edit, videos = Edit(video, known[0], is_tight, random), cycle([video, *takes])

    def perform() -> Footage:
        footage = edit.of(next(videos), takes or [video])
        return spoilt(footage, random) if is_audited and random.random() < 0.6 else footage

    footage = arranged(perform, lambda _: edit.unlabelled(one_of(random, others)), random)
    pictures = np.stack([step_picture(known[0], step, recordings, random) for step in edit.steps])
    pictures, examples = pictures[:, edit.columns], [edit.of(one) for one in known[:example_count]]
    if random.random() < 0.04:
        pictures = edit.unlabelled(one_of(random, others)).rows
        pictures = pictures[np.sort(random.integers(len(pictures), size=len(edit.steps)))]
    if random.random() < (0.9 if is_tight else 0.22):
        return as_filmed(footage, pictures, examples, random)
    return (
        replace(
            array_evidence(footage.rows, pictures),
            examples=[array_example(one.rows, one.truth_in_rows().spans) for one in examples],
        ),
        footage.truth_in_rows(),
    )


class Edit:
    """What is done to every video of one sample: which steps, columns and moments are kept."""

    def __init__(
        self, video: Recording, reference: Recording, is_tight: bool, random: Generator
    ) -> None:
        self._random, self._is_tight, width = random, is_tight, video.rows.shape[1]
        self.columns = np.sort(random.permutation(width)[: random.choice([192, 256, 384])])
        self._is_reversed, self._is_joined = random.random() < 0.25, random.random() < 0.6
        self.steps = _manual(video, reference, is_tight, random)
        self.steps = self.steps[::-1] if self._is_reversed else self.steps

    def of(self, recording: Recording, others: Sequence[Recording] = ()) -> Footage:
        """Cut to about the manual's steps. With `others` to borrow from, some may be skipped."""
        random, shown = self._random, self._shown(recording)
        is_wanted = np.ones(len(self.steps), bool)
        skip_count = weighted(random, {0: 0.75, 1: 0.18, 2: 0.07}) * bool(others)
        is_wanted[random.integers(len(self.steps), size=skip_count)] = False
        if self._is_tight and shown[:, is_wanted].any():
            # A video that is joined from clips may show another place in each.
            sources = [recording, *others[: 3 * (self._is_joined and random.random() < 0.5)]]
            return self._clips(sources, np.flatnonzero(is_wanted & shown.any(axis=0)))
        is_kept = shown[:, ~is_wanted].sum(axis=1) == 0
        if len(busy := np.flatnonzero(shown.any(axis=1))):
            margins = random.integers(1, 40, 2)
            is_kept[: max(busy[0] - margins[0], 0)] = is_kept[busy[-1] + margins[1] :] = False
        kept = np.flatnonzero(is_kept) if shown[is_kept].sum() > 30 else np.arange(len(shown))
        kept = kept[::-1] if self._is_reversed else kept
        return self._footage(recording, kept)._replace(shown=shown[kept])

    def _clips(self, sources: Sequence[Recording], steps: Integers) -> Footage:
        """One clip for each of these steps, in the manual's order, and closer in length."""
        random, clips = self._random, []
        evenness, level = random.uniform(0.3, 1), log_uniform(random, 0.5, 2.4)
        inner_cuts, elsewhere = weighted(random, CUTS_INSIDE_A_CLIP), self._offset(sources[0])
        for step in steps:
            source = one_of(random, [one for one in sources if one.spans[self.steps[step]]])
            start, end = max(source.spans[self.steps[step]], key=np.ptp)
            length = max(round(30 * ((end - start) / 40) ** evenness), 2)
            kept = np.linspace(start, end, length, endpoint=False).astype(int)
            kept = kept.clip(max=len(source.rows) - 1)[:: -1 if self._is_reversed else 1]
            clip = self._footage(source, kept)
            if self._is_joined:
                cuts = [0, *np.sort(random.integers(length, size=random.poisson(inner_cuts)))]
                if cuts[1:] and random.random() < 0.7:
                    # One of the shots is a cutaway, which shows nothing of the step.
                    shot = clip.rows[cuts[-1] :] if 2 * cuts[-1] > length else clip.rows[: cuts[1]]
                    moments = np.arange(len(shot)) + random.integers(len(source.rows))
                    shot[:] = self._footage(source, moments % len(source.rows)).rows + elsewhere
                clip.cuts[cuts] = np.abs(random.normal(level, level / 4, len(cuts)))
            clips.append(
                clip._replace(shown=np.tile(np.arange(len(self.steps)) == step, (length, 1)))
            )
        return Footage(*map(np.concatenate, zip(*clips, strict=True)))

    def _shown(self, recording: Recording) -> Mask:
        """[N, M] for each second."""
        spans = [recording.spans[step] for step in self.steps]
        return covered_shares(spans, np.arange(len(recording.rows) + 1.0)).T > 0.5

    def unlabelled(self, recording: Recording) -> Footage:
        """All of a video of another recipe, at times as if it were of quite another subject."""
        footage = self._footage(recording, np.arange(len(recording.rows)))
        return footage._replace(rows=footage.rows + self._offset(recording))

    def _offset(self, recording: Recording) -> Floats:
        size = weighted(self._random, {0: 0.55, 0.4: 0.2, 1: 0.25}) * recording.rows[::20].std()
        return (size * self._random.normal(size=len(self.columns))).astype(np.float32)

    def _footage(self, recording: Recording, kept: Integers) -> Footage:
        rows = recording.rows[kept].take(self.columns, axis=1)
        cuts = self._random.exponential(0.03, len(rows))
        motion = np.log(
            np.linalg.norm(np.diff(rows[:, :48], axis=0, append=rows[:1, :48]), axis=1) + 1e-3
        )
        return Footage.of(rows, cuts, motion, np.zeros((len(rows), 0), bool))


def _manual(video: Recording, reference: Recording, is_tight: bool, random: Generator) -> Integers:
    """Most steps, in the recipe's order, in another cook's, or in this video's."""
    shares = (0, 0, 1) if is_tight else (0.6, 0.25, 0.15)
    by, count = (None, reference, video)[random.choice(3, p=shares)], len(video.spans)
    steps = np.arange(count)
    if by:
        known = [step for step in steps if by.spans[step]]
        steps = np.argsort(np.interp(steps, known, [max(by.spans[step])[0] for step in known]))
    if random.random() < 0.6:
        length = random.integers(min(5, count), min(count, 13) + 1)
        steps = steps[random.integers(count - length + 1) :][:length]
    is_kept = random.random(len(steps)) > weighted(random, {0: 0.85, 0.15: 0.15})
    is_kept &= [bool(reference.spans[step]) or random.random() < 0.3 for step in steps]
    return steps[is_kept] if is_kept.sum() > 2 else steps


def step_picture(
    reference: Recording, step: int, recordings: Sequence[Recording], random: Generator
) -> Floats:
    if not reference.spans[step] or random.random() < 0.02:
        stranger = reference if random.random() < 0.7 else one_of(random, recordings)
        return stranger.rows[random.integers(len(stranger.rows))]
    start, end = max(reference.spans[step])
    moment = int(start + random.beta(4, 4) * (end - start))
    return reference.rows[min(moment, len(reference.rows) - 1)]
