"""Steps that were done and steps that were skipped, each with the signs that the judge goes by."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from stepline._support.arrays import Mask
from stepline._support.files import write_bytes
from stepline._support.progress import progress_bar, showing_progress
from stepline.alignment.evidence import Evidence
from stepline.alignment.judging import presence_signs
from stepline.alignment.model.network import shipped_model
from stepline.alignment.reading import Reading
from stepline.media.sampling import Bins
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans
from tools.default_model.recipe import parted, read_material
from tools.default_model.samples import Material
from tools.procedures import aligner_of, video_of, washes_in

NO_WASH = -1

_DRAWN_COUNT = 1500

# Evidence, whether each step is shown in it, and the index of its wash.
Take = tuple[Evidence, Sequence[bool], int]


class Steps(NamedTuple):
    """N steps: the `Signs`, whether each `is_shown` [N], and the index [N] of its wash, if any."""

    features: Tensor
    has_example: Tensor
    is_shown: Tensor
    washes: Tensor


def stored_steps(data: Path, work: Path) -> Steps:
    """Those in `work`, where they are put first if they are missing."""
    if not (path := work / "presence-steps.safetensors").exists():
        drawn = islice(drawn_takes(parted(read_material(data))[1]), _DRAWN_COUNT)
        parts = [judged(drawn, "Reading drawn takes"), judged(_washes(data), "Reading washes")]
        write_bytes(path, save(Steps(*map(torch.cat, zip(*parts, strict=True)))._asdict()))
    return Steps(**load_file(path))


def judged(takes: Iterator[Take], description: str) -> Steps:
    """As the shipped models read them."""
    parts = []
    with progress_bar(description, None), showing_progress(False):
        for evidence, is_shown, wash in takes:
            signs = presence_signs(Reading(shipped_model(evidence), evidence, {}))
            parts.append((*signs, torch.tensor(is_shown), torch.full((len(is_shown),), wash)))
    return Steps(*map(torch.cat, zip(*parts, strict=True)))


def drawn_takes(material: Material) -> Iterator[Take]:
    """The default model's samples that show their task once and alone, without end."""
    random = np.random.default_rng(2)
    while True:
        evidence, truth, _ = material.draw(random)
        if not (evidence.proposals or truth.turnovers or truth.other_work):
            yield evidence, list(map(bool, truth.spans)), NO_WASH


def _washes(data: Path) -> Iterator[Take]:
    """Each with each other as its example and with none, whole and with each step spoilt."""
    washes = washes_in(data)
    for index, wash in enumerate(washes):
        spans = read_true_spans(wash / "truth.json")
        for turn, example in enumerate([None, *(other for other in washes if other != wash)]):
            aligner = aligner_of(wash / "truth.json", example=example)
            with aligner.watching(video_of(wash), cycles=1) as watch:
                evidence, _ = aligner.divide(watch, cycles=1)
            for count, (left_out, is_shown) in enumerate(_faults(spans)):
                times = evidence.bins.sample_times
                is_kept = (times < left_out[0]) | (times >= left_out[1])
                yield _only(evidence, is_kept, has_cuts=(turn + count) % 2 == 0), is_shown, index


def _faults(spans: list[list[Interval]]) -> Iterator[tuple[Interval, list[bool]]]:
    """The time to leave out, and which steps are then shown."""
    yield (0, 0), (shown := list(map(bool, spans)))
    for step, step_spans in enumerate(spans):
        for start, end in step_spans:
            yield (start, end), [is_shown and other != step for other, is_shown in enumerate(shown)]
            yield (start + (end - start) / 3, end), shown


def _only(evidence: Evidence, is_kept: Mask, has_cuts: bool) -> Evidence:
    """As if the other bins had been cut from the video. The washes' own cuts are at their steps."""
    bins, kept = evidence.bins, np.flatnonzero(is_kept)
    edges, starts = np.append(0, np.diff(bins.edges)[kept].cumsum()), np.append(kept, len(is_kept))
    cuts = bins.cut_strengths[starts] * has_cuts * (edges > 0)
    new = Bins((edges[:-1] + edges[1:]) / 2, edges, cuts, bins.stillness[starts])
    return replace(evidence.sampled(replace(new, sample_times=bins.sample_times[kept])), bins=new)
