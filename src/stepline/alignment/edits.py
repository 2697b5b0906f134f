"""Carrying a person's edits from an earlier timeline into a new alignment."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stepline.alignment.pinning import Absence, GivenPins, read_pins
from stepline.errors import InputError
from stepline.manual import Manual, Step
from stepline.manual.outline import merged_outline, outline_for_text
from stepline.manual.wording import Standard
from stepline.timeline import AlignedStep, Cycle, Span, Timeline
from stepline.timeline.cycles import cycle_at
from stepline.timeline.origins import origins_of, with_origins
from stepline.timeline.steps import is_set_in

_logger = logging.getLogger(__name__)


def edited_pins(
    steps: Sequence[AlignedStep | None], cycles: Sequence[Cycle] = ()
) -> dict[int, float | list[tuple[float, float] | Absence]]:
    """By step number, for those whose times are a person's in any of the timeline's `cycles`."""
    return {
        number: _set_places(step, cycles) if step.pinned_at is None else step.pinned_at
        for number, step in enumerate(steps, 1)
        if step and "times" in step.edited
    }


def _set_places(step: AlignedStep, cycles: Sequence[Cycle]) -> list[tuple[float, float] | Absence]:
    shown = {span.cycle for span in step.spans}
    absences = [
        Absence((cycle.start + cycle.end) / 2)
        for number, cycle in enumerate(cycles if cycles[1:] else (), 1)
        if is_set_in(step, number) and number not in shown
    ]
    return [
        *((span.start, span.end) for span in step.spans if is_set_in(step, span.cycle)),
        *absences,
    ]


def with_pins_as_edits(timeline: Timeline, given: GivenPins | None) -> Timeline:
    """A pin is a person's word like any edit, so a later alignment keeps it.

    A step remembers one moment. If it was pinned in several places, the spans found there stay.
    """
    steps = list(timeline.steps)
    for index, pin in read_pins(given, len(steps), timeline.video.duration).items():
        is_one_moment = len(pin.moments) == len(timeline.cycles) == 1 and not pin.spans
        edited = list(dict.fromkeys([*steps[index].edited, "times"]))
        steps[index] = steps[index].model_copy(
            update={"edited": edited, "pinned_at": pin.moments[0] if is_one_moment else None}
        )
    return timeline.model_copy(update={"steps": steps})


class PinChanges(NamedTuple):
    """New pins, and the numbers of the steps whose times are stepline's to find again."""

    pins: GivenPins
    unpinned: Collection[int] = ()


class Carried(NamedTuple):
    """A manual as a person mended it, and for each of its steps what came before, if anything."""

    manual: Manual
    origins: list[list[str]]
    earlier: list[AlignedStep | None]
    dropped: list[str]

    def without_times(self, numbers: Collection[int]) -> "Carried":
        """As if nobody had set the times of these steps."""
        earlier = list(self.earlier)
        for number in numbers:
            if not 1 <= number <= len(earlier):
                raise InputError(f"step {number}", f"the manual's steps are 1 to {len(earlier)}")
            if step := earlier[number - 1]:
                edited = [mark for mark in step.edited if mark != "times"]
                earlier[number - 1] = step.model_copy(update={"edited": edited})
        return self._replace(earlier=earlier)

    def kept_of(self, cycles: list[Cycle]) -> list[Cycle]:
        """All earlier cycles, if a person has set any, or a step's times in one of several."""
        has_edits = len(cycles) > 1 and any(
            step and "times" in step.edited for step in self.earlier
        )
        return cycles if has_edits or any(cycle.edited for cycle in cycles) else []

    def pins_with(self, given: GivenPins, cycles: Sequence[Cycle]) -> GivenPins:
        """The kept times and new pins. In a shift, a pin replaces only those of its cycle."""
        pins: dict[int, Any] = {**edited_pins(self.earlier, cycles), **given}
        for index, pin in read_pins(given if cycles[1:] else {}, len(self.earlier)).items():
            new: list[float | tuple[float, float]] = [*pin.spans, *pin.moments]
            step = self.earlier[index]
            replaced = {cycle_at(cycles, _middle(place)) for place in new}
            kept = _set_places(step, cycles) if step and new else []
            pins[index + 1] = new + [
                place for place in kept if cycle_at(cycles, _middle(place)) not in replaced
            ]
        return pins

    def restore(self, timeline: Timeline) -> Timeline:
        """A timeline of `manual`, with the edits marked again."""
        steps = []
        for step, origins, earlier in zip(timeline.steps, self.origins, self.earlier, strict=True):
            kept: dict[str, object] = {"origins": origins}
            if earlier and (edited := earlier.edited):
                names = ["still"] * ("still" in edited) + ["pinned_at"] * ("times" in edited)
                names += ["further_boxes"] * ("picture" in edited)
                kept |= {"edited": edited} | {name: getattr(earlier, name) for name in names}
                if "times" in edited and earlier.pinned_at is None:
                    kept["spans"] = _as_sure_as(step.spans, earlier)
            steps.append(step.model_copy(update=kept))
        return timeline.model_copy(update={"steps": steps, "dropped": self.dropped})


def _as_sure_as(spans: Sequence[Span], earlier: AlignedStep) -> list[Span]:
    """The decoder is sure of every pinned span, but an edge that nobody confirmed stays a guess."""
    confidences = {
        (span.start, span.end): span.confidence
        for span in earlier.spans
        if is_set_in(earlier, span.cycle)
    }
    kept = (
        span.model_copy(
            update={"confidence": confidences.get((span.start, span.end), span.confidence)}
        )
        for span in spans
    )
    return sorted(kept, key=lambda span: (-span.confidence, span.start))


def _middle(place: float | tuple[float, float] | Absence) -> float:
    if isinstance(place, Absence):
        return place.seconds
    return sum(place) / 2 if isinstance(place, tuple) else place


def _revised(mended: AlignedStep, parts: Sequence[Step]) -> Step:
    """With what the manual now says of its `parts`, beside the person's text and pictures.

    A revision may renumber a step or move it to another section, and leave its origin as it was.
    """
    outline = merged_outline(parts)
    if "text" in mended.edited:
        printed = " ".join(part.text for part in parts if part.text)
        whole = parts[0].model_copy(update={"text": printed, **outline._asdict()})
        outline = outline_for_text(whole, mended.text or "")
    standard = {} if parts[1:] else {name: getattr(parts[0], name) for name in Standard._fields}
    return mended.model_copy(update=outline._asdict() | standard)


def carry_over(manual: Manual, earlier: Timeline | None, source: Path) -> Carried:
    """The manual with the edits of an `earlier` timeline, which is from the file `source`."""
    names = origins_of(manual.steps)
    old = list(with_origins(earlier).steps) if earlier else []
    edited = [step for step in old if step.edited and all(name in names for name in step.origins)]
    if lost := [step.number for step in old if step.edited and step not in edited]:
        numbers = ", ".join(map(str, lost))
        _logger.warning(
            "%s: the manual has changed, so the edits of step %s are not kept", source, numbers
        )
    dropped = [name for name in (earlier.dropped if earlier else []) if name in names]
    rows: list[tuple[Step, list[str], AlignedStep | None]] = []
    for step, name in zip(manual.steps, names, strict=True):
        before = next((old_step for old_step in edited if name in old_step.origins), None)
        if before is None and name not in dropped:
            rows.append((step, [name], None))
        elif before and name == before.origins[0]:
            is_mended = {"text", "picture"} & set(before.edited)
            parts = [manual.steps[names.index(origin)] for origin in before.origins]
            rows.append((_revised(before, parts) if is_mended else step, before.origins, before))
    is_related = any(name in names for step in old for name in step.origins)
    for added in (step for step in edited if not step.origins and is_related):
        ahead = old[: old.index(added)]
        places = [
            index
            for index, row in enumerate(rows)
            if any(step is row[2] or (step.origins and step.origins == row[1]) for step in ahead)
        ]
        rows.insert(max(places, default=-1) + 1, (added, [], added))
    if not rows:
        return carry_over(manual, None, source)
    steps = [
        Step.model_validate(dict(row[0]) | {"number": number}) for number, row in enumerate(rows, 1)
    ]
    return Carried(Manual(steps=steps), [row[1] for row in rows], [row[2] for row in rows], dropped)
