"""Corrected timelines that guide the alignment of other videos."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.alignment.constants import MAX_EXAMPLE_CYCLES
from stepline.alignment.edits import Carried, carry_over
from stepline.alignment.mends import mends_of
from stepline.alignment.pinning import Absence, GivenPins
from stepline.errors import InputError
from stepline.manual import Manual
from stepline.media.video import check_video
from stepline.timeline import Cycle, Timeline
from stepline.timeline.core import whole_cycle
from stepline.timeline.cycles import is_in_doubt, is_reviewed, split_cycles
from stepline.timeline.finding import is_folder_of_results, timeline_files
from stepline.timeline.formats import read_timeline
from stepline.timeline.metrics import Interval
from stepline.timeline.same_video import require_same_video
from stepline.timeline.scoring import read_true_spans
from stepline.timeline.steps import open_ends

_logger = logging.getLogger(__name__)


class Corrected(NamedTuple):
    """One cycle of a video, with each step's true spans.

    Attributes:
        cycles: All of the video's, unless it is a single take.
        cycle_index: Which of them this is.
    """

    video: Path
    duration_seconds: float
    spans: list[list[Interval]]
    cycles: Sequence[Cycle] = ()
    cycle_index: int = 0

    @property
    def stretch(self) -> Interval:
        """The part of the video that serves as the example."""
        if not self.cycles:
            return 0, self.duration_seconds
        return self.cycles[self.cycle_index].start, self.cycles[self.cycle_index].end


class Examples(NamedTuple):
    """All that an aligner was given.

    Attributes:
        mends: As `mends_of` gives them, if the examples have other steps than the manual.
        taught: The manual with these, which is the one whose steps the examples show.
    """

    corrected: list[Corrected]
    mends: Timeline | None
    taught: Carried


def read_examples(given: Sequence[Timeline | StrPath], manual: Manual, cache: Cache) -> Examples:
    """From timelines of the manual's steps, or from the reviewed cycles of folders of results."""
    found = [example for one in given for example in _timelines(one, manual)]
    lent = [mends_of(timeline, manual) for timeline, _, _ in found]
    mends = next(iter(lent), None)
    taught = carry_over(manual, mends, Path())
    for own, (_, _, source) in zip(lent, found, strict=True):
        if carry_over(manual, own, Path()).origins != taught.origins:
            cause = f"its steps and those of {found[0][2]} were merged or dropped differently"
            raise InputError(source, cause)
    corrected = [
        example
        for timeline, indices, source in found
        for example in _checked(timeline, indices, taught.manual, cache, source)
    ]
    return Examples(corrected, mends, taught)


def _timelines(
    given: Timeline | StrPath, manual: Manual
) -> list[tuple[Timeline, list[int], StrPath]]:
    """Each with the indices of the cycles to take, and its name for messages."""
    if isinstance(given, Timeline):
        return [(given, example_cycles(given), "the example")]
    if not is_folder_of_results(Path(given)):
        timeline = read_timeline(given, steps=manual.steps)
        return [(timeline, example_cycles(timeline), given)]
    timelines = {file: Timeline.load(file) for file in timeline_files(Path(given))}
    if not (reviewed := fullest_reviewed(timelines)):
        raise InputError(
            given, "no cycle in this folder has been reviewed; `stepline view` does that"
        )
    return [(timelines[file], [index], file) for file, index in reviewed]


def fullest_reviewed(timelines: Mapping[Path, Timeline]) -> list[tuple[Path, int]]:
    """The few reviewed cycles that show most steps, by their timeline's key and their index."""
    shown = {
        (key, index): sum(bool(step.spans) for step in part)
        for key, timeline in timelines.items()
        for index, part in enumerate(split_cycles(timeline))
        if is_reviewed(part)
    }
    return sorted(filter(shown.get, shown), key=lambda cycle: -shown[cycle])[:MAX_EXAMPLE_CYCLES]


def example_pins(examples: Sequence[Corrected]) -> GivenPins:
    """What the examples from one video say of it."""
    pins: dict[int, list[Interval | Absence]] = {}
    for example in examples:
        for number, spans in enumerate(example.spans, 1):
            pins.setdefault(number, []).extend(spans or [Absence(sum(example.stretch) / 2)])
    return {number: list(dict.fromkeys(places)) for number, places in pins.items()}


def example_cycles(timeline: Timeline) -> list[int]:
    """The indices of its reviewed cycles, or else of the fullest of those with the least doubt."""
    if reviewed := fullest_reviewed({Path(): timeline}):
        return [index for _, index in reviewed]
    ranks = [
        (sum(map(is_in_doubt, part)), sum(not step.spans for step in part), index)
        for index, part in enumerate(split_cycles(timeline))
        if any(step.spans for step in part)
    ]
    best = [index for doubts, _, index in sorted(ranks) if doubts == min(ranks)[0]]
    return best[:MAX_EXAMPLE_CYCLES] or [0]


def _checked(
    timeline: Timeline, indices: Sequence[int], manual: Manual, cache: Cache, source: StrPath
) -> list[Corrected]:
    """Raises `InputError` unless it has the manual's steps, and its video is there."""
    parts = split_cycles(timeline)
    spans = [example_spans(parts[index], len(manual.steps), source) for index in indices]
    if timeline.video.path is None or not timeline.video.path.exists():
        raise InputError(source, f"its video is missing ({timeline.video.path or 'it names none'})")
    check_video(timeline.video.path)
    require_same_video(timeline.video, timeline.video.path, cache)
    texts = [step.text for step in manual.steps]
    for index, step in enumerate(timeline.steps):
        if step.text and step.text != texts[index] and step.text in texts:
            moved = f"its step {index + 1} is the manual's step {texts.index(step.text) + 1}"
            raise InputError(source, f"{moved}; align its video with this manual first")
    if sum(step.text not in texts for step in timeline.steps) > len(texts) / 2:
        _logger.warning("%s: its steps read differently; they are paired by their order", source)
    for number in sorted({step.number for at in indices for step in parts[at] if open_ends(step)}):
        _logger.warning("%s: nobody has set the end of step %d; check it first", source, number)
    cycles = [] if timeline.cycles == [whole_cycle(timeline.video)] else timeline.cycles
    return [
        Corrected(timeline.video.path, timeline.video.duration, cycle_spans, cycles, index)
        for index, cycle_spans in zip(indices, spans, strict=True)
    ]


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
