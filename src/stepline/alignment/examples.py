"""Corrected timelines that guide the alignment of other videos."""

import logging
from pathlib import Path
from typing import NamedTuple

from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.manual import Manual
from stepline.media.video import check_video
from stepline.timeline import Timeline
from stepline.timeline.formats import read_timeline
from stepline.timeline.metrics import Interval
from stepline.timeline.same_video import require_same_video
from stepline.timeline.scoring import read_true_spans

_logger = logging.getLogger(__name__)


class Corrected(NamedTuple):
    """A video with each step's true spans."""

    video: Path
    duration_seconds: float
    spans: list[list[Interval]]


def read_example(given: Timeline | StrPath, manual: Manual, cache: Cache) -> Corrected:
    """Raises `InputError` unless it has the manual's steps, and its video is there."""
    source = "the example" if isinstance(given, Timeline) else given
    timeline = given if isinstance(given, Timeline) else read_timeline(given, steps=manual.steps)
    spans = example_spans(timeline, len(manual.steps), source)
    if timeline.video.path is None or not timeline.video.path.exists():
        raise InputError(source, f"its video is missing ({timeline.video.path or 'it names none'})")
    check_video(timeline.video.path)
    require_same_video(timeline.video, timeline.video.path, cache)
    texts = [step.text for step in manual.steps]
    for index, step in enumerate(timeline.steps):
        if step.text and step.text != texts[index] and step.text in texts:
            moved = f"its step {index + 1} is the manual's step {texts.index(step.text) + 1}"
            raise InputError(source, f"{moved}; align its video with this manual first")
    if sum(step.text not in texts for step in timeline.steps) > len(spans) / 2:
        _logger.warning("%s: its steps read differently; they are paired by their order", source)
    return Corrected(timeline.video.path, timeline.video.duration, spans)


def example_spans(
    example: Timeline | StrPath, step_count: int, source: StrPath
) -> list[list[Interval]]:
    """Each step's spans in an example, which must have `step_count` steps and show one."""
    spans = read_true_spans(example)
    if len(spans) != step_count:
        raise InputError(source, f"this has {len(spans)} steps, but the manual has {step_count}")
    if not any(spans):
        raise InputError(source, "every step is absent, so it shows nothing")
    return spans
