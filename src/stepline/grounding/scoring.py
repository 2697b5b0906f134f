"""Scoring a timeline against true times."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, field_validator

from stepline import _documents
from stepline._files import StrPath
from stepline.errors import InputError
from stepline.grounding.metrics import Interval, Score, best_intervals, span_ious
from stepline.timeline import Timeline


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
        timeline: A timeline or its file.
        truth: A timeline, its file, or a file of `{"steps": [{"spans": [[start, end]]}]}`.

    Raises:
        InputError: A file cannot be read, the steps differ in number, or the truth has no span.
    """
    if not isinstance(timeline, Timeline):
        timeline = Timeline.load(timeline)
    true_spans = read_true_spans(truth)
    source = "truth" if isinstance(truth, Timeline) else truth
    if len(true_spans) != len(timeline.steps):
        counts = f"{len(true_spans)} steps, but the timeline has {len(timeline.steps)}"
        raise InputError(source, f"the truth has {counts}")
    if not any(true_spans):
        raise InputError(source, "no step has a true span, so there is nothing to score")
    return Score.from_ious(span_ious(best_intervals(timeline), true_spans))


def read_true_spans(truth: Timeline | StrPath) -> list[list[Interval]]:
    """Every span of every step, from either form of truth."""
    if not isinstance(truth, Timeline):
        content = _documents.read_json(Path(truth))
        if not (isinstance(content, dict) and "format" in content):
            return [step.spans for step in _documents.validate(_Truth, content, Path(truth)).steps]
        truth = Timeline.load(truth)
    return [[(span.start, span.end) for span in step.spans] for step in truth.steps]
