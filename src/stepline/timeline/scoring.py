"""Scoring a timeline against true times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from stepline._support import documents
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.manual import Step
from stepline.timeline import Cycle, Span, Timeline, Video, aligned_step
from stepline.timeline.cycles import cycle_at, split_cycles
from stepline.timeline.formats import is_exchange_file, read_timeline
from stepline.timeline.metrics import Interval, Score, best_intervals, pairwise_ious, span_ious


class _TrueStep(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    spans: list[Interval]

    @field_validator("spans")
    @classmethod
    def _end_after_start(cls, spans: list[Interval]) -> list[Interval]:
        for start, end in spans:
            if not 0 <= start < end:
                raise ValueError(f"expected 0 <= start < end, got [{start}, {end}]")
        return spans


class _Truth(BaseModel):
    steps: list[_TrueStep] = Field(min_length=1)
    cycles: list[Cycle] = []

    @field_validator("cycles", mode="before")
    @classmethod
    def _from_pairs(cls, cycles: object) -> object:
        if not isinstance(cycles, list):
            return cycles
        return [
            dict(zip(("start", "end"), one, strict=False)) if isinstance(one, list) else one
            for one in cycles
        ]


def score(timeline: Timeline | StrPath, truth: Timeline | StrPath) -> Score:
    """Compare a timeline with true times, step by step.

    Args:
        timeline: A timeline, or a file that `read_timeline` reads.
        truth: The true times in either of these forms, or in a file of
            `{"steps": [{"spans": [[start, end]]}]}`.

    Returns:
        R@1 and mIoU, for which each true span is compared with its step's most confident span in
        its cycle, and the counts of absent steps and of cycles.

    Raises:
        InputError: A file cannot be read, the steps differ in number, or the truth has no span.
    """
    if not isinstance(timeline, Timeline):
        # A file made elsewhere may name only some of the steps.
        named = truth.steps if isinstance(truth, Timeline) else _steps_of(Path(truth))
        timeline = read_timeline(timeline, steps=named)
    true, source = (
        read_truth(truth, timeline.steps),
        "truth" if isinstance(truth, Timeline) else truth,
    )
    if len(true) != len(timeline):
        raise InputError(
            source, f"the truth has {len(true)} steps, but the timeline has {len(timeline)}"
        )
    if not any(step.spans for step in true):
        raise InputError(source, "no step has a true span, so there is nothing to score")
    ious, cells = list[float](), list[tuple[bool, bool]]()
    for best, true_spans in _paired_cycles(timeline, true):
        ious += span_ious(best, true_spans)
        cells += [(not spans, not span) for span, spans in zip(best, true_spans, strict=True)]
    return replace(
        Score.from_ious(ious),
        absent_count=sum(is_absent for is_absent, _ in cells),
        called_absent_count=sum(is_called for _, is_called in cells),
        rightly_absent_count=sum(map(all, cells)),
        cycle_count=len(timeline.cycles),
        true_cycle_count=len(true.cycles),
    )


def _paired_cycles(
    timeline: Timeline, truth: Timeline
) -> Iterator[tuple[list[Interval | None], list[list[Interval]]]]:
    """Each step's best span and its true spans, cycle by cycle.

    A cycle answers for at most one true cycle. A truth that names none is divided as the timeline.
    """
    found = [best_intervals(part) for part in split_cycles(timeline)]
    if len(truth.cycles) == 1:
        by_cycle: list[list[list[Interval]]] = [[[] for _ in truth] for _ in found]
        for index, spans in enumerate(read_true_spans(truth)):
            for span in spans:
                by_cycle[cycle_at(timeline.cycles, sum(span) / 2) - 1][index].append(span)
        yield from zip(found, by_cycle, strict=True)
        return
    from scipy.optimize import linear_sum_assignment

    times = (np.array([(one.start, one.end) for one in some.cycles]) for some in (truth, timeline))
    partners = dict(zip(*linear_sum_assignment(pairwise_ious(*times), maximize=True), strict=True))
    for index, part in enumerate(split_cycles(truth)):
        yield (
            found[partners[index]] if index in partners else [None] * len(truth),
            read_true_spans(part),
        )


def _steps_of(truth: Path) -> Sequence[Step]:
    if not truth.is_dir() and is_exchange_file(truth):
        return ()
    try:
        return read_timeline(truth).steps
    except InputError:
        return [Step(number=number) for number in range(1, len(read_true_spans(truth)) + 1)]


def read_true_spans(truth: Timeline | StrPath, steps: Sequence[Step] = ()) -> list[list[Interval]]:
    """Every span of every step, from any form of truth. `steps` are as for `read_timeline`."""
    return [[(span.start, span.end) for span in step.spans] for step in read_truth(truth, steps)]


def read_truth(truth: Timeline | StrPath, steps: Sequence[Step] = ()) -> Timeline:
    """Any form of truth as a timeline. That of a truth.json ends with its last span."""
    if isinstance(truth, Timeline):
        return truth
    if (path := Path(truth)).is_dir() or is_exchange_file(path):
        return read_timeline(path, steps=steps)
    if isinstance(content := documents.read_json(path), dict) and "format" in content:
        return read_timeline(path)
    given = documents.validate(_Truth, content, path)
    placed = [
        aligned_step(Step(number=number), [Span(start=start, end=end) for start, end in step.spans])
        for number, step in enumerate(given.steps, 1)
    ]
    seconds = max((span.end for step in placed for span in step.spans), default=1)
    cycles = sorted(given.cycles, key=lambda cycle: cycle.start)
    return Timeline(video=Video(duration=seconds), steps=placed, cycles=cycles)
