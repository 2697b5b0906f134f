"""Which steps of several timelines of one manual are the same step.

A step of the manual is known by its origin. One that a person added has none, and its words or its
box may have been changed in one video alone, so it is known by its place among the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

from stepline.timeline.core import Timeline
from stepline.timeline.origins import origins_of, step_identity
from stepline.timeline.steps import AlignedStep


class SharedStep(NamedTuple):
    """One step, in all the timelines that have it.

    Attributes:
        origin: None if a person added it.
        indices: Its index in each of those timelines, by the timeline's index.
    """

    origin: str | None
    indices: dict[int, int]


class _Content(NamedTuple):
    """Of an added step. Each folder has its own copy of a picture, so those are hashed."""

    whole: str
    pictures: str | None
    text: str | None

    @classmethod
    def of(cls, step: AlignedStep) -> "_Content":
        [pictures] = origins_of([step.model_copy(update={"text": None})])
        return cls(step_identity(step), pictures if step.images else None, step.text)


def line_up(timelines: Sequence[Timeline], origins: Sequence[str]) -> list[SharedStep]:
    """The manual's steps with these `origins`, and each step that was added, in its place."""
    by_origin = {origin: SharedStep(origin, {}) for origin in origins}
    for at, timeline in enumerate(timelines):
        for index, step in enumerate(timeline):
            for origin in by_origin.keys() & step.origins:
                by_origin[origin].indices[at] = index
    shared = list(by_origin.values())
    added = [
        {index: _Content.of(step) for index, step in enumerate(timeline) if not step.origins}
        for timeline in timelines
    ]
    # The fullest come first, since they show which added steps are different ones.
    for at in sorted(range(len(timelines)), key=lambda at: -len(added[at])):
        _add(shared, added, at)
    return shared


def _add(shared: list[SharedStep], added: Sequence[dict[int, _Content]], at: int) -> None:
    """Put one timeline's added steps into `shared`: first those whose content is there already."""
    left = dict(added[at])
    for field in _Content._fields:
        for index, content in list(left.items()):
            value = getattr(content, field)
            for step in _added_in(shared, _gap(shared, at, index)) if value else ():
                versions = (added[other][place] for other, place in step.indices.items())
                if any(getattr(version, field) == value for version in versions):
                    step.indices[at] = index
                    del left[index]
                    break
    for index in left:
        if steps := _added_in(shared, gap := _gap(shared, at, index)):
            steps[0].indices[at] = index
        else:
            shared.insert(gap.start, SharedStep(None, {at: index}))


def _gap(shared: Sequence[SharedStep], at: int, index: int) -> slice:
    """Between the nearest steps of a timeline around its `index` that are in `shared` already."""
    known = {place: step.indices[at] for place, step in enumerate(shared) if at in step.indices}
    start = max((place + 1 for place, other in known.items() if other < index), default=0)
    return slice(start, min((place for place in known if place >= start), default=len(shared)))


def _added_in(shared: Sequence[SharedStep], gap: slice) -> list[SharedStep]:
    return [step for step in shared[gap] if step.origin is None]
