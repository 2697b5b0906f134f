"""The one rule that turns spans into chapters, which follow one another and never overlap."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from stepline._support.times import format_clock
from stepline.manual.shortening import shortened
from stepline.timeline import AlignedStep, Timeline
from stepline.timeline.cycles import split_cycles
from stepline.timeline.edits import is_unchecked
from stepline.timeline.formats.labels import AGAIN, chapter_title

_MAX_LISTED = 12
_BETWEEN_TITLES, _MIN_TITLE_LETTERS = " / ", 20


class Chapter(NamedTuple):
    """Times are in milliseconds. One with no `steps` fills a gap; one with several is merged."""

    start: int
    end: int
    title: str
    steps: tuple[int, ...]


class _StepSpan(NamedTuple):
    start: int
    end: int
    step: AlignedStep
    cycle: int


class Rule(NamedTuple):
    """What a format can hold. Times are rounded down to the `grain_ms`."""

    has_gaps: bool = False
    min_gap_ms: int = 1000
    min_length_ms: int = 1
    grain_ms: int = 1


def make_chapters(timeline: Timeline, rule: Rule, notes: list[str]) -> list[Chapter]:
    """Chapters in the video's order. What was cut, merged or left out is added to `notes`."""
    end = round(1000 * timeline.video.duration)
    chapters = _one_at_a_time(timeline, end, notes)
    if rule.has_gaps:
        return chapters
    chapters = [
        chapter._replace(
            start=chapter.start - chapter.start % rule.grain_ms,
            end=chapter.end - chapter.end % rule.grain_ms,
        )
        for chapter in _filled(chapters, end)
    ]
    while len(chapters) > 1 and (index := _too_short(chapters, rule)) is not None:
        _absorb(chapters, index)
    notes += dict.fromkeys(
        f"{named(chapter.steps)} share a chapter, as one is under {rule.min_length_ms // 1000} s."
        for chapter in chapters
        if len(chapter.steps) > 1
    )
    if gaps := [format_clock(chapter.start / 1000) for chapter in chapters if not chapter.steps]:
        more = f" and {len(gaps) - _MAX_LISTED} more" if gaps[_MAX_LISTED:] else ""
        listed = ", ".join(gaps[:_MAX_LISTED]) + more
        notes.append(f"Time without a step is a chapter of its own, at {listed}.")
    return chapters


def fitted_title(title: str, max_letters: int) -> str:
    """Shortened between words. Steps that share the chapter share the room, if enough is left."""
    parts = title.split(_BETWEEN_TITLES)
    share = (max_letters + len(_BETWEEN_TITLES)) // len(parts) - len(_BETWEEN_TITLES)
    shares = (shortened(part, max(share, _MIN_TITLE_LETTERS)) for part in parts)
    return shortened(_BETWEEN_TITLES.join(shares), max_letters)


def note_absent(timeline: Timeline, notes: list[str]) -> list[AlignedStep]:
    """Return the steps that have spans, and add a note that the others are left out."""
    if absent := [step.number for step in timeline.steps if not step.spans]:
        notes.append(f"{named(absent)} {'are' if absent[1:] else 'is'} absent, and left out.")
    return [step for step in timeline.steps if step.spans]


def unchecked_numbers(timeline: Timeline) -> list[int]:
    """The numbers of the steps that are left to check in any cycle."""
    parts = split_cycles(timeline)
    return sorted({step.number for part in parts for step in part if is_unchecked(step)})


def note_unchecked(timeline: Timeline, notes: list[str]) -> None:
    """Add a note that names the steps whose times, or whose absence, nobody has confirmed."""
    if numbers := unchecked_numbers(timeline):
        where = " in one cycle or more" * (len(timeline.cycles) > 1)
        notes.append(
            f"{named(numbers)} {'are' if numbers[1:] else 'is'} not checked{where}, and may be "
            "wrong."
        )


def named(numbers: tuple[int, ...] | list[int]) -> str:
    """`Step 3`, or `Steps 3, 4 and 7`."""
    *others, last = numbers
    return f"Steps {', '.join(map(str, others))} and {last}" if others else f"Step {last}"


def _one_at_a_time(timeline: Timeline, end: int, notes: list[str]) -> list[Chapter]:
    """Where spans overlap, the one that began later wins. The other may resume after it."""
    shown = note_absent(timeline, notes)
    spans = [
        _StepSpan(
            min(round(1000 * span.start), end), min(round(1000 * span.end), end), step, span.cycle
        )
        for step in shown
        for span in step.spans
    ]
    chapters: list[Chapter] = []
    latest, overlaps, begun = None, set(), Counter[tuple[int, int]]()
    times = sorted({time for span in spans for time in (span.start, span.end)})
    for start, finish in pairwise(times):
        if not (active := [span for span in spans if span.start <= start and finish <= span.end]):
            continue
        winner = max(active, key=lambda span: (span.start, -span.end))
        overlaps |= {
            (span.step.number, winner.step.number)
            for span in active
            if span.step is not winner.step
        }
        if winner is latest:
            chapters[-1] = chapters[-1]._replace(end=finish)
        else:
            title = chapter_title(timeline, winner.step, winner.cycle)
            again = AGAIN * bool(begun[winner.cycle, winner.step.number])
            begun[winner.cycle, winner.step.number] += 1
            chapters.append(Chapter(start, finish, title + again, (winner.step.number,)))
        latest = winner
    notes += [
        f"Step {cut} gives way to step {over} where they overlap." for cut, over in sorted(overlaps)
    ]
    order = [chapter.steps[0] for chapter in chapters]
    if lost := [step.number for step in shown if step.number not in order]:
        notes.append(f"{named(lost)} had no time left, and no chapter.")
    if repeated := sorted({number for (_, number), count in begun.items() if count > 1}):
        notes.append(
            f'{named(repeated)} got several chapters; the later ones say "{AGAIN.strip()}".'
        )
    if list(begun) != sorted(begun):
        notes.append("The chapters follow the video, whose order is not the manual's.")
    return chapters


def _filled(chapters: list[Chapter], end: int) -> list[Chapter]:
    filled, reached = [], 0
    for chapter in chapters:
        if chapter.start > reached:
            filled.append(
                Chapter(reached, chapter.start, "Pause" if reached else "Introduction", ())
            )
        filled.append(chapter)
        reached = chapter.end
    return filled + [Chapter(reached, end, "Ending", ())] * (reached < end)


def _too_short(chapters: list[Chapter], rule: Rule) -> int | None:
    """The index of the next chapter to merge: gaps before steps, and the shortest first."""
    short = [
        (bool(chapter.steps), chapter.end - chapter.start, index)
        for index, chapter in enumerate(chapters)
        if chapter.end - chapter.start
        < max(rule.min_length_ms, 0 if chapter.steps else rule.min_gap_ms)
    ]
    return min(short)[2] if short else None


def _absorb(chapters: list[Chapter], index: int) -> None:
    """Merge a gap into the chapter before it, or a step with a gap or its shorter neighbour."""
    neighbours = [other for other in (index - 1, index + 1) if 0 <= other < len(chapters)]
    if chapters[index].steps:
        neighbours.sort(
            key=lambda other: (
                bool(chapters[other].steps),
                chapters[other].end - chapters[other].start,
            )
        )
    first = min(index, neighbours[0])
    early, late = chapters[first : first + 2]
    titles = [chapter.title for chapter in (early, late) if chapter.steps] or [early.title]
    steps = tuple(dict.fromkeys(early.steps + late.steps))
    title = _BETWEEN_TITLES.join(titles) if len(steps) > 1 else titles[0]
    chapters[first : first + 2] = [Chapter(early.start, late.end, title, steps)]
