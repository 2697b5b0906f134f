"""A short shift for the demo's audit: four small houses, of which two are built wrongly."""

from pathlib import Path
from typing import NamedTuple

from stepline._support.outputs import write_output, writing
from stepline.demo.film import write_film
from stepline.demo.house import DOOR, ROOF, WALL, WINDOW, Part, Take
from stepline.manual import Manual, Step
from stepline.manual.core import manual_json
from stepline.timeline import Span, Timeline, Video, aligned_step

# Each part, with the seconds that fitting it takes.
_EXAMPLE = ((WALL, 4), (DOOR, 5), (WINDOW, 4), (ROOF, 5))
# The second builder forgets the window, and the third rushes the roof.
_BUILDS = (
    ((WALL, 5), (DOOR, 4), (WINDOW, 5), (ROOF, 5)),
    ((WALL, 4), (DOOR, 5), (ROOF, 6)),
    ((WALL, 4), (DOOR, 6), (WINDOW, 4), (ROOF, 2)),
    ((WALL, 5), (DOOR, 5), (WINDOW, 4), (ROOF, 5)),
)
_BREAK_SECONDS, _LEAST_ROOF_SECONDS = 3, 3.5


class ShiftFiles(NamedTuple):
    """The shift's video, its manual, and the true timeline of one other build."""

    video: Path
    manual: Path
    example: Timeline


def generate_shift(folder: Path) -> ShiftFiles:
    """Write the audit's inputs into `folder`."""
    steps = [
        Step(number=number, text=part.instruction, min_seconds=_LEAST_ROOF_SECONDS * (part is ROOF))
        for number, (part, _) in enumerate(_EXAMPLE, 1)
    ]
    write_output(manual := folder / "manual.json", manual_json(Manual(steps=steps), folder))
    shift: list[Take] = []
    for build in _BUILDS:
        shift += _takes(build, shift[-1].end + _BREAK_SECONDS if shift else _BREAK_SECONDS)
    with writing(video := folder / "shift.mp4") as temporary:
        write_film(temporary, shift, round(shift[-1].end + _BREAK_SECONDS))
    takes = _takes(_EXAMPLE, 0)
    with writing(example := folder / "example.mp4") as temporary:
        write_film(temporary, takes, round(takes[-1].end))
    placed = [
        aligned_step(step, [Span(start=take.start, end=take.end)])
        for step, take in zip(steps, takes, strict=True)
    ]
    return ShiftFiles(
        video, manual, Timeline(video=Video(path=example, duration=takes[-1].end), steps=placed)
    )


def _takes(build: tuple[tuple[Part, int], ...], start: float) -> list[Take]:
    takes, finish = [], start + sum(seconds for _, seconds in build)
    for part, seconds in build:
        takes.append(Take(part, start, start := start + seconds, cleared=finish))
    return takes
