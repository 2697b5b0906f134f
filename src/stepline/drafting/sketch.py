"""A drafted step, before it has a number and a still."""

from typing import NamedTuple

from stepline.timeline import Cue


class Sketch(NamedTuple):
    """Its times are in seconds, and its `cue` is what told it from its neighbours."""

    start: float
    end: float
    cue: Cue
    confidence: float
    text: str | None = None


def until_the_next(
    starts: list[tuple[float, str | None]], end: float, cue: Cue, confidence: float
) -> list[Sketch]:
    """From steps' starts and texts, in order. The last lasts until `end`."""
    ends = [*(start for start, _ in starts[1:]), end]
    return [
        Sketch(start, finish, cue, confidence, text)
        for (start, text), finish in zip(starts, ends, strict=False)
        if start < finish
    ]
