"""Carrying a person's edits from an earlier timeline into a new alignment."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from stepline.alignment.pinning import GivenPins, read_pins
from stepline.errors import InputError
from stepline.manual import Manual, Step
from stepline.timeline import AlignedStep, Timeline
from stepline.timeline.origins import origins_of, with_origins

_logger = logging.getLogger(__name__)


def edited_pins(
    steps: Sequence[AlignedStep | None],
) -> dict[int, float | list[tuple[float, float]]]:
    """By step number, for those whose times are a person's."""
    return {
        number: [(span.start, span.end) for span in step.spans]
        if step.pinned_at is None
        else step.pinned_at
        for number, step in enumerate(steps, 1)
        if step and "times" in step.edited
    }


def with_pins_as_edits(timeline: Timeline, given: GivenPins | None) -> Timeline:
    """A pin is a person's word like any edit, so a later alignment keeps it.

    A step remembers one moment. If it was pinned in several places, the spans found there stay.
    """
    steps = list(timeline.steps)
    for index, pin in read_pins(given, len(steps), timeline.video.duration).items():
        is_one_moment = len(pin.moments) == 1 and not pin.spans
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

    def restore(self, timeline: Timeline) -> Timeline:
        """A timeline of `manual`, with the edits marked again."""
        steps = []
        for step, origins, earlier in zip(timeline.steps, self.origins, self.earlier, strict=True):
            kept: dict[str, object] = {"origins": origins}
            if earlier and (edited := earlier.edited):
                names = ["still"] * ("still" in edited) + ["pinned_at"] * ("times" in edited)
                names += ["further_boxes"] * ("picture" in edited)
                kept |= {"edited": edited} | {name: getattr(earlier, name) for name in names}
            steps.append(step.model_copy(update=kept))
        return timeline.model_copy(update={"steps": steps, "dropped": self.dropped})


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
            rows.append((before if is_mended else step, before.origins, before))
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
