"""An example whose steps were merged, dropped or added lends these mends to the other videos."""

from collections.abc import Sequence
from pathlib import Path

from stepline.alignment.edits import carry_over
from stepline.manual import Manual, Step
from stepline.timeline import AlignedStep, Timeline
from stepline.timeline.origins import origins_of, with_origins

_MENDS = ("text", "picture")


def mends_of(example: Timeline, manual: Manual) -> Timeline | None:
    """`only_mends`, or None unless it is of this manual and has other steps than that."""
    names, layout = origins_of(manual.steps), [step.origins for step in example]
    if layout == [[name] for name in names] or set(example.dropped).union(*layout) != set(names):
        return None
    return only_mends(example)


def only_mends(timeline: Timeline) -> Timeline:
    """As if nobody had set its times or its stills."""
    steps = [
        step.model_copy(update={"edited": [mark for mark in step.edited if mark in _MENDS]})
        for step in timeline
    ]
    return timeline.model_copy(update={"steps": steps})


def can_guide(example: Timeline, earlier: Timeline, manual: Manual) -> bool:
    """Whether a video with these `earlier` edits can be given the example's steps."""
    mends = mends_of(example, manual)
    own, taught = (carry_over(manual, one, Path()) for one in (with_mends(earlier, mends), mends))
    return own.origins == taught.origins


def with_mends(earlier: Timeline | None, mends: Timeline | None) -> Timeline | None:
    """A video's earlier edits on the mended steps, or as they are if any would be lost."""
    if earlier is None or mends is None:
        return earlier or mends
    lent, own = _by_place(mends.steps), _by_place(with_origins(earlier).steps)
    own = {place: step for place, step in own.items() if step.edited}
    if own.keys() - lent.keys() or set(earlier.dropped) - set(mends.dropped):
        return earlier
    steps = [_mended(own[place], step) if place in own else step for place, step in lent.items()]
    return mends.model_copy(update={"steps": steps})


def _by_place(steps: Sequence[AlignedStep]) -> dict[tuple[str, ...], AlignedStep]:
    """By their origins. A step that was added has none, and is known by the one before it."""
    placed: dict[tuple[str, ...], AlignedStep] = {}
    for step in steps:
        placed[tuple(step.origins) or (*next(reversed(placed), ()), "added")] = step
    return placed


def _mended(own: AlignedStep, lent: AlignedStep) -> AlignedStep:
    if any(mark in _MENDS for mark in own.edited):
        return own
    fields = {name: getattr(lent, name) for name in [*Step.model_fields, "further_boxes"]}
    return own.model_copy(update=fields | {"edited": own.edited + lent.edited})
