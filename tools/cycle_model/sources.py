"""Shifts of generated and of real footage, with their manuals, at the rate that the finder sees."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats
from stepline.alignment import constants
from stepline.alignment.arrays import array_evidence, array_example
from stepline.alignment.cycles.rates import at_bin_count
from stepline.alignment.evidence import Evidence, Example, extent
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval
from tools.cycle_model.shifts import Shift, draw_shift
from tools.default_model.announcements import add_words
from tools.default_model.chance import log_uniform, one_of, wandering, weighted
from tools.default_model.cooking import Edit, Recording, step_picture
from tools.default_model.cooking_cues import with_manual
from tools.default_model.films import Style, World
from tools.default_model.footage import Footage, runs, thinned
from tools.default_model.generated import bin_edges, other_work
from tools.default_model.manuals import KINDS, Encoder, visual_evidence
from tools.default_model.samples import Material
from tools.default_model.scripts import IDLE, Scripts, draw_script, performed_again


class Sample(NamedTuple):
    """Evidence with its true `cycles`, and the `breaks` in which none goes on."""

    evidence: Evidence
    cycles: list[Interval]
    breaks: Sequence[Interval]

    @classmethod
    def of(cls, evidence: Evidence, shift: Shift, moments_per_bin: float) -> Self:
        """For evidence whose times are counted in the shift's moments."""
        count = len(shift.footage.rows)
        breaks = runs(shift.footage.is_other_work, np.arange(count + 1.0))
        return cls(at_bin_count(evidence, round(count / moments_per_bin)), shift.cycles, breaks)


class _Layout(NamedTuple):
    """How many cycles there are, and how many bins the finder has for one of the usual length."""

    cycle_count: int
    cycle_bins: float
    has_examples: bool

    @classmethod
    def draw(cls, random: Generator) -> Self:
        if has_examples := random.random() < 0.45:
            count = weighted(random, {1: 0.3, 2: 0.18, 3: 0.22, 5: 0.15, 9: 0.15})
            return cls(count, constants.CYCLE_BINS * random.uniform(0.6, 1.05), has_examples)
        count = weighted(random, {1: 0.32, 2: 0.16, 3: 0.17, 5: 0.13, 9: 0.08, 100: 0.14})
        low, high = {1: (36, 192), 2: (20, 150), 3: (14, 110), 100: (1.5, 22)}.get(count, (14, 100))
        return cls(count, log_uniform(random, low, high), has_examples)

    @property
    def most_bins(self) -> int:
        return constants.FIRST_LOOK_BINS if self.cycle_count == 100 else constants.CHUNK_BINS


def draw_generated(scripts: Scripts, random: Generator) -> Sample:
    """Real label sequences with made-up features, at one station or at several."""
    layout, style, kind = _Layout.draw(random), Style(random), weighted(random, KINDS)
    script = draw_script(scripts, None, style.is_tight, random)
    world, looseness = World(style, script.step_count, random), weighted(random, {0: 0.8, 1: 0.2})
    pace_spread = random.uniform(0.05, 0.4)
    moments = max(layout.cycle_bins, 1.5 * len(script.steps))

    def perform() -> Footage:
        varied = performed_again(script, looseness, random)
        return world.film(varied.in_bins(moments * random.lognormal(0, pace_spread)))

    stride = max(int(moments / layout.cycle_bins), 1)
    most = round(layout.most_bins * moments / layout.cycle_bins)
    shift = draw_shift(
        perform, lambda count: other_work(world, count), layout.cycle_count, most, random
    )
    footage = thinned(shift.footage, stride)
    if footage.is_other_work.all():
        return draw_generated(scripts, random)
    edges, encoders = stride * bin_edges(footage, random), [Encoder(world)]
    encoders += [Encoder(world)] * (kind != "arrays" and random.random() < 0.5)
    evidence = visual_evidence(world, footage, encoders, kind, edges)
    if kind != "arrays" and stride == 1:
        add_words(evidence, footage.truth(edges).spans, random)
    for _ in range(layout.has_examples * weighted(random, {1: 0.85, 2: 0.15})):
        edges = bin_edges(example := perform(), random)
        seen = [encoder(example.rows) for encoder in encoders]
        if any(spans := example.truth(edges).spans):
            evidence.examples.append(Example(edges, seen, spans))
    return Sample.of(evidence, shift, moments / layout.cycle_bins)


def draw_plain(scripts: Scripts, random: Generator) -> Sample:
    """Rows that are their steps' but for noise."""
    layout, script = _Layout.draw(random), draw_script(scripts, None, random.random() < 0.8, random)
    count, width = script.step_count, random.choice([8, 32, 64])
    steps = random.normal(size=(count + 1, width)) + random.choice([0, 2]) * random.normal(
        size=width
    )
    noise, memory = log_uniform(random, 0.03, 3), weighted(random, {0: 0.6, 0.7: 0.4})
    moments, pace_spread = max(2 * layout.cycle_bins, 3 * count), random.uniform(0, 0.4)
    is_varied = random.random() < 0.75

    def rows_of(looks: Floats, shown: np.ndarray) -> Footage:
        rows = looks[shown] + noise * wandering(random, len(shown), width, memory)
        nothing = np.zeros((2, len(shown)))
        return Footage.of(rows, nothing[0], nothing[1], shown[:, None] == np.arange(count))

    def perform() -> Footage:
        varied = performed_again(script, 0, random) if is_varied else script
        return rows_of(steps, varied.in_bins(moments * random.lognormal(0, pace_spread)))

    def stray(length: int) -> Footage:
        looks = random.normal(size=steps.shape) + random.choice([0, 1]) * steps.mean(axis=0)
        return rows_of(looks, np.arange(length) * count // round(moments) % count)

    most = round(layout.most_bins * moments / layout.cycle_bins)
    shift = draw_shift(perform, stray, layout.cycle_count, most, random)
    # However clear the video is, the manual may say nothing of it.
    pictures = steps if random.random() < 0.85 else random.normal(size=steps.shape)
    examples = [perform() for _ in range(layout.has_examples)]
    evidence = _as_arrays(shift, pictures[:IDLE], examples)
    if random.random() < 0.25:
        evidence.views[0] = evidence.views[0]._replace(cue=Cue.TEXT)
    return Sample.of(evidence, shift, moments / layout.cycle_bins)


def draw_cooked(recordings: Sequence[Recording], random: Generator) -> Sample:
    """Real takes of one recipe: in their kitchens, as if in one, or one cook's over and over."""
    layout, video = _Layout.draw(random), one_of(random, recordings)
    pool = [recordings[at] for at in random.permutation(len(recordings))]
    others = [take for take in pool if take.recipe != video.recipe]
    reference, *takes = [take for take in pool if take.recipe == video.recipe]
    edit = Edit(video, reference, random.random() < 0.25, random)
    takes = [take for take in takes if any(take.spans[step] for step in edit.steps)]
    setting = weighted(random, {"kitchens": 0.5, "one kitchen": 0.38, "one cook": 0.12})
    videos, known = cycle(takes[:1] if setting == "one cook" else takes), edit.of(reference)
    if not takes or not known.shown.any():
        return draw_cooked(recordings, random)
    length = np.ptp(extent(known.truth_in_rows().spans))
    stride = max(int(length / layout.cycle_bins / weighted(random, {1: 0.5, 3: 0.5})), 1)

    def perform() -> Footage:
        take = edit.of(next(videos), takes)
        pace = random.lognormal(0, 0.25 if setting == "one cook" else 0.1)
        steps = stride * pace * random.uniform(0.5, 1.5, len(take.rows))
        kept = np.append(0, steps.cumsum().astype(int))
        kept = kept[kept < len(take.rows)]
        cuts = np.maximum.reduceat(np.append(0, take.cuts), np.append(0, kept[:-1] + 1))
        # Sums over a whole shift overflow in half precision.
        take = take.at(kept)._replace(rows=take.rows[kept].astype(np.float32), cuts=cuts)
        if setting == "one kitchen":
            return take._replace(rows=take.rows - take.rows.mean(axis=0) + known.rows.mean(axis=0))
        return take

    def stray(_: int) -> Footage:
        return thinned(edit.unlabelled(one_of(random, others)), stride)

    moments_per_bin = max(length / stride / layout.cycle_bins, 1)
    most = round(layout.most_bins * moments_per_bin)
    shift = draw_shift(perform, stray, layout.cycle_count, most, random)
    pictures = np.stack([step_picture(reference, step, recordings, random) for step in edit.steps])
    examples = [known, edit.of(takes[-1])][: layout.has_examples * weighted(random, {1: 6, 2: 1})]
    examples = [thinned(example, stride) for example in examples]
    examples = [example for example in examples if example.shown.any()]
    if random.random() < 0.55:
        evidence = _as_arrays(shift, pictures[:, edit.columns], examples)
    else:
        evidence, _ = with_manual(shift.footage, pictures[:, edit.columns], examples, random)
    return Sample.of(evidence, shift, moments_per_bin)


def draw_usual(material: Material, random: Generator) -> Sample:
    """One of the default model's samples. Most are single takes, and some have real narration."""
    evidence, truth, _ = material.draw(random)
    examples = [example for example in evidence.examples if any(example.spans)]
    evidence = replace(evidence, examples=examples)
    times = [0, *(sum(gap) / 2 for gap in truth.turnovers), float(evidence.bins.edges[-1])]
    count = constants.FIRST_LOOK_BINS
    if examples:
        length = np.median([np.ptp(extent(example.spans)) for example in examples])
        count = min(round(constants.CYCLE_BINS * evidence.bins.edges[-1] / length), 2 * count)
    return Sample(at_bin_count(evidence, count), list(pairwise(times)), truth.other_work)


def _as_arrays(shift: Shift, pictures: Floats, examples: Sequence[Footage]) -> Evidence:
    known = [array_example(one.rows, one.truth_in_rows().spans) for one in examples]
    known = [example for example in known if any(example.spans)]
    evidence = array_evidence(shift.footage.rows, pictures, cycle_count=len(shift.cycles))
    return replace(evidence, examples=known)
