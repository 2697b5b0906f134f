"""A guide's words and pictures, in the manual's order."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stepline._support.progress import counted
from stepline._support.times import format_clock
from stepline.export.guide.language import cjk_language
from stepline.export.guide.pictures import Picture, manual_pictures, video_pictures
from stepline.export.guide.supplies import listed_once
from stepline.manual.file_titles import title_from_name
from stepline.timeline import AlignedStep, Span, Timeline
from stepline.timeline.core import still_seconds
from stepline.timeline.cycles import cycle_at, split_cycles
from stepline.timeline.edits import is_unchecked
from stepline.timeline.step_words import StepWords, one_line, short_title, step_words

_PLAIN_TITLE = "Step-by-step guide"


class GuideStep(NamedTuple):
    """One step, as a guide shows it.

    Attributes:
        source: The timeline's step.
        name: Such as `Step 2.3`, with the number that the manual prints.
        new_section: The heading of the section that it opens, if any.
        level: Of its heading: 2 below the guide's title, or 3 inside a section.
        spans: Those of one cycle, in the video's order.
        when: A sentence on where the video shows it, and on whether that is a guess.
        still: Its frame of the video, if it is shown.
    """

    source: AlignedStep
    name: str
    words: StepWords
    short_title: str
    new_section: str
    level: int
    spans: list[Span]
    when: str
    is_unchecked: bool
    manual_pictures: list[Picture]
    still: Picture | None

    @property
    def heading(self) -> str:
        """Its name, with the words that its body leaves out."""
        return ": ".join(filter(None, [self.name, self.words.heading]))

    @property
    def pictures(self) -> list[Picture]:
        return [*self.manual_pictures, *filter(None, [self.still])]

    def description(self, picture: Picture) -> str:
        """For those who cannot see the picture."""
        doubt = ", not checked" * (self.is_unchecked and picture.origin == "video")
        return f"{self.name} in the {picture.origin}{doubt}"


class Guide(NamedTuple):
    """A whole guide.

    Attributes:
        summary: A line below the title.
        warning: Says how many steps are guesses. It is empty if none is.
        supplies: The lists of tools and parts that are not empty, by their headings.
        language: That of its CJK letters, or else English, as the guide's own words are.
    """

    title: str
    summary: str
    warning: str
    supplies: dict[str, list[str]]
    steps: list[GuideStep]
    language: str


def make_guide(timeline: Timeline, video: Path, notes: list[str]) -> Guide:
    """What is missing from it is added to `notes`."""
    if not (title := _title(timeline)):
        title = _PLAIN_TITLE
        notes.append(f'The guide is called "{title}", as neither manual nor video has a title.')
    steps = _guide_steps(timeline, video, title, notes)
    lists = {"Tools": timeline.tools, "Parts and materials": timeline.parts}
    supplies = {heading: listed_once(names) for heading, names in lists.items() if names}
    texts = (f"{step.title} {step.text}" for step in timeline)
    language = cjk_language(" ".join([title, *timeline.tools, *timeline.parts, *texts])) or "en"
    return Guide(title, counted(len(steps), "step"), _warning(steps), supplies, steps, language)


def _title(timeline: Timeline) -> str:
    """The manual's, or else the name of a file that says something. Empty if there is none."""
    titles = [timeline.title, *map(title_from_name, (timeline.manual, timeline.video.path))]
    return one_line(next(filter(None, titles), ""))


def _guide_steps(timeline: Timeline, video: Path, title: str, notes: list[str]) -> list[GuideStep]:
    stills = video_pictures(video, (still_seconds(step) for step in timeline if step.spans))
    parts, sections = split_cycles(timeline), _sections(timeline, title)
    steps = []
    for index, (step, name) in enumerate(zip(timeline, _names(timeline), strict=True)):
        cycle, section = _shown_cycle(step, timeline), sections[index]
        spans = sorted(parts[cycle - 1][index].spans, key=lambda span: span.start)
        # That a step is never shown rests on every cycle.
        is_guess = any(
            is_unchecked(part[index]) for part in ([parts[cycle - 1]] if spans else parts)
        )
        in_cycle = f", in cycle {cycle} of {len(parts)}" if spans and parts[1:] else ""
        still = stills.get(still_seconds(step)) if spans else None
        # A draft's picture is its still.
        printed = [] if timeline.drafted and still else list(manual_pictures(step, notes))
        steps.append(
            GuideStep(
                source=step,
                name=name,
                words=step_words(step),
                short_title=short_title(step),
                new_section="" if index and section == sections[index - 1] else section,
                level=3 if section else 2,
                spans=spans,
                when=_when(spans, is_guess) + in_cycle,
                is_unchecked=is_guess,
                manual_pictures=printed,
                still=still,
            )
        )
    return steps


def _names(timeline: Timeline) -> list[str]:
    """Printed labels, if most steps have one. A step's place would then clash with them."""
    labels = [one_line(step.label or "") for step in timeline]
    if sum(map(bool, labels)) <= len(labels) / 2:
        return [f"Step {step.number}" for step in timeline]
    return [f"Step {label}" if label else "Unnumbered step" for label in labels]


def _sections(timeline: Timeline, title: str) -> list[str]:
    sections = [one_line(step.section or "") for step in timeline]
    only_repeats_title = {section.casefold() for section in sections} == {title.casefold()}
    return [""] * len(sections) if only_repeats_title else sections


def _shown_cycle(step: AlignedStep, timeline: Timeline) -> int:
    """A guide shows each step once: in the cycle of its still, or else of its best span."""
    if not step.spans:
        return 1
    cycle = cycle_at(timeline.cycles, still_seconds(step))
    return cycle if any(span.cycle == cycle for span in step.spans) else step.spans[0].cycle


def _when(spans: Sequence[Span], is_guess: bool) -> str:
    times = " and ".join(map(_times, spans))
    if is_guess:
        guess = f"perhaps in the video from {times}" if spans else "not found in the video"
        return f"Not checked: {guess}"
    return f"In the video from {times}" if spans else "Not shown in the video"


def _times(span: Span) -> str:
    """`1:05 to 1:23`, in the whole seconds that a player shows."""
    start = math.floor(span.start)
    clocks = map(format_clock, (start, max(math.floor(span.end), start + 1)))
    return " to ".join(clock.removesuffix(".0") for clock in clocks)


def _warning(steps: Sequence[GuideStep]) -> str:
    if not (count := sum(step.is_unchecked for step in steps)):
        return ""
    if count == len(steps):
        return "Each step's place in the video is a guess that nobody has checked."
    return (
        f"For {count} of {len(steps)} steps, the place in the video is a guess that nobody has "
        f'checked. {"They are" if count > 1 else "It is"} marked "Not checked".'
    )
