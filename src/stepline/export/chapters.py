"""The one rule that turns spans into chapters, which follow one another and never overlap."""

from itertools import pairwise
from typing import NamedTuple

from stepline._support.times import format_clock
from stepline.timeline import AlignedStep, Timeline
from stepline.timeline.formats.labels import AGAIN, title_of


class Chapter(NamedTuple):
    """In milliseconds. One with no `steps` fills a gap; one with several was merged."""

    start: int
    end: int
    title: str
    steps: tuple[int, ...]


class Rule(NamedTuple):
    """What a format can hold. Times are rounded down to the `grain_ms`."""

    has_gaps: bool = False
    min_gap_ms: int = 1000
    min_length_ms: int = 1
    grain_ms: int = 1


def make_chapters(timeline: Timeline, rule: Rule, notes: list[str]) -> list[Chapter]:
    """In the order of the video. What was cut, merged or left out is added to `notes`."""
    end = round(1000 * timeline.video.duration)
    chapters = _one_at_a_time(timeline, end, notes)
    if rule.has_gaps:
        return chapters
    chapters = [
        own._replace(
            start=own.start - own.start % rule.grain_ms, end=own.end - own.end % rule.grain_ms
        )
        for own in _filled(chapters, end)
    ]
    while len(chapters) > 1 and (at := _too_short(chapters, rule)) is not None:
        _absorb(chapters, at)
    for own in (own for own in chapters if len(own.steps) > 1):
        notes.append(
            f"{named(own.steps)} share a chapter, as one is under {rule.min_length_ms // 1000} s."
        )
    if gaps := [format_clock(own.start / 1000) for own in chapters if not own.steps]:
        notes.append(f"Time without a step is a chapter of its own, at {', '.join(gaps)}.")
    return chapters


def note_absent(timeline: Timeline, notes: list[str]) -> list[AlignedStep]:
    """The steps that are shown. The others are noted as left out."""
    if absent := [step.number for step in timeline.steps if not step.spans]:
        notes.append(f"{named(absent)} {'are' if absent[1:] else 'is'} absent, and left out.")
    return [step for step in timeline.steps if step.spans]


def named(numbers: tuple[int, ...] | list[int]) -> str:
    """`Step 3`, or `Steps 3, 4 and 7`."""
    *others, last = numbers
    return f"Steps {', '.join(map(str, others))} and {last}" if others else f"Step {last}"


def _one_at_a_time(timeline: Timeline, end: int, notes: list[str]) -> list[Chapter]:
    """Where spans overlap, the one that began later has the time. The other may go on after it."""
    shown = note_absent(timeline, notes)
    spans = [
        (min(round(1000 * span.start), end), min(round(1000 * span.end), end), step)
        for step in shown
        for span in step.spans
    ]
    chapters: list[Chapter] = []
    latest, overlaps, times = None, set(), sorted({at for own in spans for at in own[:2]})
    for start, finish in pairwise(times):
        if not (active := [own for own in spans if own[0] <= start and finish <= own[1]]):
            continue
        winner = max(active, key=lambda own: (own[0], -own[1]))
        overlaps |= {(own[2].number, winner[2].number) for own in active if own[2] is not winner[2]}
        if winner is latest:
            chapters[-1] = chapters[-1]._replace(end=finish)
        else:
            again = AGAIN * any(winner[2].number in own.steps for own in chapters)
            chapters.append(
                Chapter(start, finish, title_of(winner[2]) + again, (winner[2].number,))
            )
        latest = winner
    notes += [
        f"Step {cut} gives way to step {over} where they overlap." for cut, over in sorted(overlaps)
    ]
    order = [own.steps[0] for own in chapters]
    if lost := [step.number for step in shown if step.number not in order]:
        notes.append(f"{named(lost)} had no time left, and no chapter.")
    if repeated := sorted({number for number in order if order.count(number) > 1}):
        notes.append(
            f'{named(repeated)} got several chapters; the later ones say "{AGAIN.strip()}".'
        )
    if (firsts := list(dict.fromkeys(order))) != sorted(firsts):
        notes.append("The chapters follow the video, whose order is not the manual's.")
    return chapters


def _filled(chapters: list[Chapter], end: int) -> list[Chapter]:
    filled, reached = [], 0
    for own in chapters:
        if own.start > reached:
            filled.append(Chapter(reached, own.start, "Pause" if reached else "Introduction", ()))
        filled.append(own)
        reached = own.end
    return filled + [Chapter(reached, end, "Ending", ())] * (reached < end)


def _too_short(chapters: list[Chapter], rule: Rule) -> int | None:
    """The index of the next to go: gaps first, and the shortest first."""
    short = [
        (bool(own.steps), own.end - own.start, at)
        for at, own in enumerate(chapters)
        if own.end - own.start < max(rule.min_length_ms, 0 if own.steps else rule.min_gap_ms)
    ]
    return min(short)[2] if short else None


def _absorb(chapters: list[Chapter], at: int) -> None:
    """A gap goes to the chapter before it. A step takes a gap, or joins a short neighbour."""
    near = [own for own in (at - 1, at + 1) if 0 <= own < len(chapters)]
    if chapters[at].steps:
        near.sort(
            key=lambda own: (bool(chapters[own].steps), chapters[own].end - chapters[own].start)
        )
    first = min(at, near[0])
    early, late = chapters[first : first + 2]
    titles = [own.title for own in (early, late) if own.steps] or [early.title]
    steps = tuple(dict.fromkeys(early.steps + late.steps))
    title = " / ".join(titles) if len(steps) > 1 else titles[0]
    chapters[first : first + 2] = [Chapter(early.start, late.end, title, steps)]
