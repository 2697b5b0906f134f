"""Pins and counts of cycles as people give them: as numbers, or typed."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Literal, TypeAlias

from stepline._support.times import ambiguity, format_clock, may_be_thousands, parse_seconds
from stepline.alignment.decoding.pins import Pin, Pins
from stepline.errors import InputError


@dataclass(frozen=True)
class Absence:
    """A step is absent from the cycle that holds this moment."""

    seconds: float


_Place: TypeAlias = float | tuple[float, float] | str | Absence
# By step number: a moment, a span, "absent" or None, a typed time, or a list of places.
GivenPins: TypeAlias = Mapping[int, _Place | Sequence[_Place] | None]

CycleCount: TypeAlias = int | Literal["auto"]

MAX_CYCLES = 2000

# A time that was rounded for display may lie just past the end.
_END_TOLERANCE_SECONDS = 0.5
_EXPECTED = "expected a moment (1:23), a span (1:23-1:45) or absent"


def read_cycle_count(given: object) -> int | None:
    """None for "auto"."""
    text = str(given).strip().lower()
    if text == "auto":
        return None
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MAX_CYCLES):
        raise InputError(
            "cycles", f"expected auto, or a number from 1 to {MAX_CYCLES}; got {given!r}"
        )
    return int(text)


def read_pins(given: GivenPins | None, step_count: int, duration_seconds: float = math.inf) -> Pins:
    """The given pins, checked, by the step's index."""
    pins: dict[int, Pin] = {}
    for number, value in (given or {}).items():
        source = f"the pin of step {number}"
        if not isinstance(number, Integral) or not 1 <= number <= step_count:
            raise InputError(source, f"the manual's steps are 1 to {step_count}")
        absences = tuple(place.seconds for place in _places(value) if isinstance(place, Absence))
        places = [
            _times(place, source, duration_seconds)
            for place in _places(value)
            if not isinstance(place, Absence)
        ]
        if () in places and any(places):
            raise InputError(source, "a step cannot be absent and have a time")
        spans = sorted({(times[0], times[1]) for times in places if len(times) == 2})
        if any(late[0] < early[1] for early, late in pairwise(spans)):
            raise InputError(source, "two of its spans overlap")
        moments = tuple(times[0] for times in places if len(times) == 1)
        pins[number - 1] = Pin(tuple(spans), moments, absences)
    return pins


def _places(value: object) -> list[object]:
    if not isinstance(value, list | tuple):
        return [value]
    is_span = len(value) == 2 and all(isinstance(part, Real) for part in value)
    return [value] if is_span else list(value)


def _times(place: object, source: str, duration_seconds: float) -> tuple[float, ...]:
    """Nothing for absent, a moment, or a start and an end."""
    if place is None or (isinstance(place, str) and place.strip().lower() == "absent"):
        return ()
    parts: Sequence[object] = place if isinstance(place, list | tuple) else [place]
    if isinstance(place, str):
        typed = re.split(r"[-\u2013\u2014]|\.\.", place)
        if unclear := next(
            (time for time in typed if "," in time and may_be_thousands(time)), None
        ):
            raise InputError(source, ambiguity(unclear))
        parts = [parse_seconds(time) for time in typed]
    times = tuple(
        float(part) for part in parts if isinstance(part, Real) and 0 <= float(part) < math.inf
    )
    if len(times) != len(parts) or len(times) not in (1, 2):
        raise InputError(source, f"{_EXPECTED}, got {place!r}")
    if len(times) == 2 and times[1] <= times[0]:
        raise InputError(source, "the span must end after it starts")
    if times[-1] > duration_seconds + _END_TOLERANCE_SECONDS or (
        len(times) == 2 and times[0] >= duration_seconds
    ):
        raise InputError(source, f"the video ends at {format_clock(duration_seconds)}")
    return tuple(min(seconds, duration_seconds) for seconds in times)
