"""The finder's training set. Samples cost more to draw than to learn from, so they are stored."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, Integers
from stepline._support.files import replacing
from stepline._support.progress import progress_bar
from stepline.alignment import constants
from stepline.alignment.cycles.inputs import make_inputs
from stepline.alignment.cycles.network import PHASES
from stepline.alignment.evidence import covered_shares
from tools.cycle_model import sources
from tools.default_model.chance import weighted
from tools.default_model.samples import Material

# In a cycle with fewer bins, the phases are not asked for.
_LEAST_CYCLE_BINS = 12


class Prepared(NamedTuple):
    """A sample's inputs and targets, for T bins.

    Attributes:
        phases: [T] 0 outside any cycle, then 1 to PHASES, and -1 where nothing is asked.
        bounds: [T, 2] 1 at a cycle's first bin, and at its last.
        is_brief: [T] 1 in a cycle that has too few bins.
    """

    channels: Floats
    look_alikes: Integers
    phases: Integers
    bounds: Integers
    is_brief: Integers


def stored_samples(path: Path, material: Material, count: int, seed: int) -> list[Prepared]:
    """Those in the file, which is made first if it is missing.

    They are of the `material`'s recordings if it has any, and else generated or narrated.
    """
    if not path.exists():
        random, samples = np.random.default_rng(seed), []
        with progress_bar(f"Drawing {path.name}", count) as report:
            for done in range(1, count + 1):
                samples.append(prepared(_draw(material, random)))
                report(done)
        arrays = dict(
            zip(Prepared._fields, map(np.concatenate, zip(*samples, strict=True)), strict=True)
        )
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(
                file,
                allow_pickle=False,
                lengths=[len(sample.phases) for sample in samples],
                **arrays,
            )
    with np.load(path) as stored:
        parts = [
            np.split(stored[name], stored["lengths"].cumsum()[:-1]) for name in Prepared._fields
        ]
    return [Prepared(*sample) for sample in zip(*parts, strict=True)]


def _draw(material: Material, random: Generator) -> sources.Sample:
    draws: dict[Callable[[Generator], sources.Sample], float] = {
        partial(sources.draw_generated, material.scripts): 0.6,
        partial(sources.draw_plain, material.scripts): 0.15,
        partial(sources.draw_usual, material): 0.25,
    }
    if material.recordings:
        draws = {partial(sources.draw_cooked, material.recordings): 1}
    sample = weighted(random, draws)(random)
    return sample if len(sample.evidence.bins.sample_times) > 8 else _draw(material, random)


def prepared(sample: sources.Sample) -> Prepared:
    """In the few bits that storing needs."""
    edges = sample.evidence.bins.edges
    middles, is_break = (
        (edges[:-1] + edges[1:]) / 2,
        covered_shares([sample.breaks], edges)[0] > 0.5,
    )
    phases, bounds = np.zeros(len(middles), np.int8), np.zeros((len(middles), 2), np.int8)
    is_brief, bin_seconds = np.zeros(len(middles), np.int8), np.diff(edges).mean()
    for start, end in sample.cycles:
        inside = np.flatnonzero((start <= middles) & (middles < end) & ~is_break)
        unseen = np.array([edges[0] - start, end - edges[-1]]).clip(min=0) / bin_seconds
        if not len(inside):
            continue
        length = len(inside) + unseen.sum()
        is_brief[inside] = length < constants.BRIEF_CYCLE_BINS
        if length < _LEAST_CYCLE_BINS and len(sample.cycles) > 1:
            phases[inside] = -1
            continue
        phases[inside] = 1 + (unseen[0] + np.arange(len(inside)) + 0.5) * PHASES // length
        bounds[inside[[0, -1]], [0, 1]] = unseen < 1
    channels, look_alikes = make_inputs(sample.evidence)
    return Prepared(
        channels.astype(np.float16), look_alikes.astype(np.int16), phases, bounds, is_brief
    )


def batched(samples: Sequence[Prepared]) -> Prepared:
    """Stacked, and cut to the length of the shortest."""
    length = min(len(sample.phases) for sample in samples)
    stacked = [np.stack([part[:length] for part in parts]) for parts in zip(*samples, strict=True)]
    return Prepared(*stacked)._replace(look_alikes=stacked[1].clip(max=length - 1))
