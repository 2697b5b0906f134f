"""The demo's video: in one shot, a hand shows each part to the camera and then fits it."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from stepline._support.progress import progress_bar
from stepline.demo import house
from stepline.demo.house import Point, Shape, Take, disc, rectangle
from stepline.media.transcoding import QUICK_X264

_FRAMES_PER_SECOND = 15
_PX_PER_UNIT = 4
# Pillow draws polygons without smoothing, so frames are drawn larger and reduced.
_OVERSAMPLING = 2
_HELD_SIZE = 62
_SKIN = "#e8b48f"
_ROOM = [rectangle(-5, -5, 170, 100, "#dfe5e8"), rectangle(-5, 74, 170, 25, "#c9a877")]


def write_film(path: Path, takes: Sequence[Take], duration_seconds: int) -> None:
    """Encode a whole assembly as H.264."""
    frame_count = duration_seconds * _FRAMES_PER_SECOND
    with av.open(path, "w") as file, progress_bar("Filming the demo", frame_count) as report:
        stream = file.add_stream("libx264", _FRAMES_PER_SECOND, QUICK_X264 | {"g": "30"})
        stream.width = house.SCENE_WIDTH * _PX_PER_UNIT
        stream.height = house.SCENE_HEIGHT * _PX_PER_UNIT
        for index in range(frame_count):
            picture = _paint(_scene(takes, index / _FRAMES_PER_SECOND))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")))
            report(index + 1)
        file.mux(stream.encode())


def _scene(takes: Sequence[Take], seconds: float) -> list[Shape]:
    shapes = list(_ROOM)
    for take in (take for take in takes if seconds < take.cleared):
        if seconds >= take.end:
            shapes += take.part.shapes
        elif seconds >= take.start:
            shapes += _fitting(take, seconds)
    return shapes


def _fitting(take: Take, seconds: float) -> list[Shape]:
    """The part and the hand: in from the side, held up, moved into place, let go."""
    part, progress = take.part, (seconds - take.start) / (take.end - take.start)
    entered, placed, left = (
        _eased(progress, *phase) for phase in ((0, 0.1), (0.6, 0.85), (0.9, 1.0))
    )
    wobble = (1 - placed) * 2.5
    held = (190 - 100 * entered + wobble * math.sin(2.1 * seconds), 42 + wobble * math.cos(seconds))
    x, y = (start + placed * (end - start) for start, end in zip(held, part.centre, strict=True))
    scale = 1 + (1 - placed) * (_HELD_SIZE / part.size - 1)
    grip = (x + 0.2 * part.size * scale + 90 * left, y + 0.33 * part.size * scale + 40 * left)
    return [*part.shapes_at((x, y), scale), *_hand(grip)]


def _eased(progress: float, start: float, end: float) -> float:
    share = min(max((progress - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def _hand(grip: Point) -> list[Shape]:
    x, y = grip
    sleeve = [(x + 14, y + 3), (x + 130, y + 50), (x + 120, y + 70), (x + 9, y + 14)]
    fingers = [
        disc(x + 1.5 * abs(finger), y + 3 + 3.2 * finger, 2.4, _SKIN) for finger in (-1, 0, 1, 2)
    ]
    return [Shape(sleeve, "#56707f"), *fingers, disc(x + 7.5, y + 5.5, 7, _SKIN)]


def _paint(shapes: Iterable[Shape]) -> Image.Image:
    scale = _PX_PER_UNIT * _OVERSAMPLING
    picture = Image.new("RGB", (house.SCENE_WIDTH * scale, house.SCENE_HEIGHT * scale))
    draw = ImageDraw.Draw(picture)
    for points, colour in shapes:
        corners = [(x * scale, y * scale) for x, y in points]
        draw.polygon(corners, fill=colour)
        draw.line([*corners, corners[0]], fill="#6a5a50", width=_OVERSAMPLING)
    return picture.reduce(_OVERSAMPLING)
