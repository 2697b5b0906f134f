"""Building a timeline from the rows, cues or annotations of another program's file."""

import math
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from stepline._support import documents
from stepline._support.times import format_clock
from stepline.errors import InputError
from stepline.manual import MAX_STEPS, Step
from stepline.manual.core import front_matter, with_resolved_images
from stepline.media.finding import videos_among
from stepline.timeline import TIMELINE_FILE_NAME, Cycle, Span, Timeline, Video, aligned_step
from stepline.timeline.cycles import cycle_at
from stepline.timeline.formats.labels import Legend, Mark
from stepline.timeline.metrics import Interval
from stepline.timeline.step_words import one_line, short_title

_END_TOLERANCE_SECONDS = 1.0


def assemble(marks: list[Mark], legend: Legend, given: Sequence[Step], path: Path) -> Timeline:
    """The steps are the legend's, else the `given` ones, else those that the marks name."""
    drawn = [mark.times for mark in marks if mark.is_cycle and mark.times]
    marks = [mark for mark in marks if not mark.is_cycle]
    steps = [with_resolved_images(step, path) for step in legend.steps] or list(given)
    if not marks and not steps:
        raise InputError(path, "the file marks no step")
    # The rows of the last steps may have been deleted.
    steps = [*steps, *given[len(steps) :]] or _named_steps(marks, path)
    spans: list[list[Span]] = [[] for _ in steps]
    unsure: list[set[int]] = [set() for _ in steps]
    cycles = _cycles(drawn, marks, legend, path)
    for mark in marks:
        index = _index(mark, steps, spans, path)
        number = cycle_at(cycles, sum(mark.times) / 2) if mark.times else mark.cycle or 1
        unsure[index] |= {number} if mark.is_unsure else set()
        if mark.times is not None:
            start, end = _checked(mark.times, f"step {index + 1}", path)
            spans[index].append(
                Span(start=start, end=end, confidence=mark.confidence, cycle=number)
            )
    for step, numbers in zip(steps, unsure, strict=True):
        # The numbers mean nothing once a person has added or removed a cycle.
        is_as_written = len(cycles) == len(legend.cycles)
        doubts = legend.unsure.get(step.number, [])
        numbers |= set(doubts if is_as_written or not doubts else range(1, max(len(cycles), 1) + 1))
    video = _video(legend, path)
    last = max((span.end for step_spans in spans for span in step_spans), default=0)
    duration = legend.duration or _claimed_seconds(video) or last or 1
    if last > duration + _END_TOLERANCE_SECONDS:
        times = f"ends at {format_clock(last)}, but the video at {format_clock(duration)}"
        raise InputError(path, f"a span {times}; a spreadsheet may have read 3:00 as three hours")
    return Timeline(
        video=Video(path=video, duration=duration, sha256=legend.sha256),
        steps=[
            aligned_step(step, step_spans).model_copy(update={"unsure_cycles": sorted(numbers)})
            for step, step_spans, numbers in zip(steps, spans, unsure, strict=True)
        ],
        cycles=cycles,
        **front_matter(legend),
    )


def _cycles(drawn: list[Interval], marks: list[Mark], legend: Legend, path: Path) -> list[Cycle]:
    """Those that are `drawn` in the file, else the legend's, else the least that hold its marks."""
    if not drawn and not legend.cycles:
        times: dict[int, list[float]] = {}
        for mark in marks:
            if mark.cycle and mark.times:
                times.setdefault(mark.cycle, []).extend(_checked(mark.times, "a step", path))
        drawn = [(min(some), max(some)) for some in times.values()] if len(times) > 1 else []
    checked = (_checked(times, "a cycle", path) for times in set(drawn))
    cycles = [Cycle(start=start, end=end) for start, end in checked] or legend.cycles
    return sorted(cycles, key=lambda cycle: cycle.start)


def _checked(times: Interval, subject: str, path: Path) -> Interval:
    if not 0 <= times[0] < times[1] < math.inf:
        raise InputError(path, f"{subject} must end after it starts, got {times}")
    return times


def _named_steps(marks: list[Mark], path: Path) -> list[Step]:
    """The numbered steps, then a step for each other text in the order of its first mark."""
    texts = {mark.number: mark.text for mark in reversed(marks) if mark.number and mark.text}
    last = min(max(mark.number or 0 for mark in marks), MAX_STEPS + 1)
    named = [texts.get(number) for number in range(1, last + 1)]
    named += dict.fromkeys(
        mark.text for mark in marks if not mark.number and mark.text not in named
    )
    if len(named) > MAX_STEPS:
        raise InputError(path, f"the file names more than {MAX_STEPS} steps, which is the limit")
    return [Step(number=number, text=text) for number, text in enumerate(named, 1)]


def _index(mark: Mark, steps: list[Step], spans: list[list[Span]], path: Path) -> int:
    wanted = _comparable(mark.text)
    same_text = [
        index
        for index, step in enumerate(steps)
        if wanted and wanted in (_comparable(step.text), _comparable(step.title))
    ]
    is_number_known = mark.number is not None and 1 <= mark.number <= len(steps)
    if mark.number and is_number_known:
        if not same_text or mark.number - 1 in same_text:
            return mark.number - 1
        # One step's short title can be all the text of another.
        if wanted == _comparable(short_title(steps[mark.number - 1])):
            return mark.number - 1
    if not same_text:
        label = f"step {mark.number}" if mark.number is not None else f'"{mark.text}"'
        raise InputError(
            path, f'{label} is none of the {len(steps)} steps; name one as "3" or "3. Text"'
        )
    # Of several steps with the same text, the first that has no span yet gets the mark.
    return next((index for index in same_text if not spans[index]), same_text[-1])


def _comparable(text: str | None) -> str:
    return unicodedata.normalize("NFKC", one_line(text or "")).casefold()


def _video(legend: Legend, path: Path) -> Path | None:
    """The video that the file names, or else one beside it with that name or the file's stem.

    A published file gives only a name, and a timeline beside it may know where that video is.
    """
    named = documents.resolve_named_file(legend.video, path) if legend.video else None
    if named and named.is_file():
        return named.resolve()
    for folder in path.absolute().parents[:2] if legend.sha256 else ():
        with suppress(InputError):
            known = Timeline.load(folder / TIMELINE_FILE_NAME).video
            if known.path and known.sha256 == legend.sha256:
                return known.path
    beside = videos_among(sorted(path.absolute().parent.iterdir()))
    found = next(
        (
            video
            for video in beside
            if video.stem == path.stem or (named and video.name == named.name)
        ),
        named,
    )
    return found and found.resolve()


def _claimed_seconds(video: Path | None) -> float:
    from stepline.media.video import VideoReader

    if video is None or not video.is_file():
        return 0
    with VideoReader(video) as reader:
        return reader.duration_seconds or 0
