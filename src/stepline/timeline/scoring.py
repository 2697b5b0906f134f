"""Scoring a timeline against true times."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, field_validator

from stepline._support import documents
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.manual import Step
from stepline.timeline import Timeline
from stepline.timeline.formats import is_exchange_file, read_timeline
from stepline.timeline.metrics import Interval, Score, best_intervals, span_ious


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
    steps: list[_TrueStep]


def score(timeline: Timeline | StrPath, truth: Timeline | StrPath) -> Score:
    """Compare a timeline with true times, step by step.

    Args:
        timeline: A timeline, or a file that `read_timeline` reads.
        truth: The true times in either of these forms, or in a file of
            `{"steps": [{"spans": [[start, end]]}]}`.

    Returns:
        R@1 and mIoU, for which each true span is compared with its step's most confident span, and
        the counts of absent steps.

    Raises:
        InputError: A file cannot be read, the steps differ in number, or the truth has no span.
    """
    if not isinstance(timeline, Timeline):
        # A file made elsewhere may name only some of the steps.
        named = truth.steps if isinstance(truth, Timeline) else _steps_of(Path(truth))
        timeline = read_timeline(timeline, steps=named)
    true_spans = read_true_spans(truth, timeline.steps)
    source = "truth" if isinstance(truth, Timeline) else truth
    if len(true_spans) != len(timeline.steps):
        counts = f"{len(true_spans)} steps, but the timeline has {len(timeline.steps)}"
        raise InputError(source, f"the truth has {counts}")
    if not any(true_spans):
        raise InputError(source, "no step has a true span, so there is nothing to score")
    absent = {index for index, spans in enumerate(true_spans) if not spans}
    called = {index for index, step in enumerate(timeline) if not step.spans}
    return replace(
        Score.from_ious(span_ious(best_intervals(timeline), true_spans)),
        absent_count=len(absent),
        called_absent_count=len(called),
        rightly_absent_count=len(absent & called),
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
    if not isinstance(truth, Timeline):
        if not Path(truth).is_dir() and not is_exchange_file(Path(truth)):
            content = documents.read_json(Path(truth))
            if not (isinstance(content, dict) and "format" in content):
                true_steps = documents.validate(_Truth, content, Path(truth)).steps
                return [step.spans for step in true_steps]
        truth = read_timeline(truth, steps=steps)
    return [[(span.start, span.end) for span in step.spans] for step in truth.steps]
