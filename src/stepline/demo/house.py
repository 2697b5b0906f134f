"""The toy house that the demo builds, and what the builder does when.

Coordinates lie in a scene 160 wide and 90 high, with y pointing down.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

SCENE_WIDTH, SCENE_HEIGHT = 160, 90

Point = tuple[float, float]


class Shape(NamedTuple):
    """A polygon, and its colour in the video."""

    points: list[Point]
    colour: str


@dataclass(frozen=True)
class Part:
    """The shapes that one step adds, at their place in the finished house."""

    instruction: str
    shapes: list[Shape]

    def shapes_at(self, centre: Point, scale: float) -> list[Shape]:
        """The part moved to `centre` and enlarged."""
        x0, y0 = self.centre
        return [
            Shape(
                [(centre[0] + (x - x0) * scale, centre[1] + (y - y0) * scale) for x, y in points],
                colour,
            )
            for points, colour in self.shapes
        ]

    @property
    def centre(self) -> Point:
        left, top, right, bottom = self._bounds()
        return (left + right) / 2, (top + bottom) / 2

    @property
    def size(self) -> float:
        left, top, right, bottom = self._bounds()
        return max(right - left, bottom - top)

    def _bounds(self) -> tuple[float, float, float, float]:
        xs, ys = zip(*(point for shape in self.shapes for point in shape.points), strict=True)
        return min(xs), min(ys), max(xs), max(ys)


class Take(NamedTuple):
    """The seconds during which a part is fitted, and when the table is `cleared`."""

    part: Part
    start: float
    end: float
    cleared: float = math.inf


def rectangle(left: float, top: float, width: float, height: float, colour: str) -> Shape:
    right, bottom = left + width, top + height
    return Shape([(left, top), (right, top), (right, bottom), (left, bottom)], colour)


def disc(x: float, y: float, radius: float, colour: str) -> Shape:
    angles = (math.tau * corner / 28 for corner in range(28))
    return Shape(
        [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles], colour
    )


def _bricks() -> list[Shape]:
    return [
        rectangle(left, 42 + 6 * row, right - left, 6, "#d98a62")
        for row in range(6)
        for left, right in pairwise((56, 68, 80, 92, 104) if row % 2 else (56, 62, 74, 86, 98, 104))
    ]


def _picket(x: float) -> Shape:
    return Shape([(x, 78), (x, 64), (x + 1.6, 61), (x + 3.2, 64), (x + 3.2, 78)], "#f7f5ee")


def _branches(top: float, half_width: float) -> Shape:
    return Shape([(36, top), (36 + half_width, top + 15), (36 - half_width, top + 15)], "#3c8a4d")


WALL = Part("Stand the brick wall on the table.", _bricks())
DOOR = Part(
    "Hang the door.",
    [
        rectangle(62, 54, 13, 24, "#3468a8"),
        rectangle(64.5, 56.5, 8, 8, "#4d83c4"),
        rectangle(64.5, 68.5, 8, 7, "#4d83c4"),
        disc(73, 66.5, 0.9, "#f2cf4a"),
    ],
)
WINDOW = Part(
    "Press in the window.",
    [
        rectangle(82, 51, 16, 16, "#ffffff"),
        *(rectangle(x, y, 5.8, 5.8, "#a8d8f0") for x in (83.5, 90.7) for y in (52.5, 59.7)),
    ],
)
ROOF = Part("Put on the triangular roof.", [Shape([(50, 42), (80, 14), (110, 42)], "#a8342c")])
FLAG = Part(
    "Plant the flag on top.",
    [rectangle(79.5, 2, 1, 12.5, "#6b6b6b"), Shape([(80.5, 2), (90, 5), (80.5, 8)], "#f2cf4a")],
)
CLOCK = Part(
    "Stick the clock on the gable.",
    [
        disc(80, 32, 6.5, "#39393d"),
        disc(80, 32, 5.6, "#ffffff"),
        *(
            disc(
                80 + 4.7 * math.cos(hour * math.tau / 12),
                32 + 4.7 * math.sin(hour * math.tau / 12),
                0.25,
                "#39393d",
            )
            for hour in range(12)
        ),
        rectangle(79.8, 28, 0.4, 4.2, "#39393d"),
        rectangle(79.8, 31.8, 3, 0.4, "#39393d"),
    ],
)
TREE = Part(
    "Set the fir tree on the left.",
    [rectangle(34, 68, 4, 10, "#74502f"), _branches(54, 13), _branches(46, 10.5), _branches(38, 8)],
)
FENCE = Part(
    "Add the fence on the right.",
    [
        *(rectangle(106, y, 30, 1.8, "#e6e2d6") for y in (66, 73)),
        *(_picket(107.5 + 6 * picket) for picket in range(5)),
    ],
)

PARTS = (WALL, DOOR, WINDOW, ROOF, FLAG, CLOCK, TREE, FENCE)

# The builder swaps the door and the window, forgets the flag, and takes two breaks.
TAKES = (
    Take(WALL, 3, 10),
    Take(WINDOW, 10, 16),
    Take(DOOR, 16, 24),
    Take(ROOF, 29, 35),
    Take(CLOCK, 35, 44),
    Take(TREE, 48, 55),
    Take(FENCE, 55, 61),
)
DURATION_SECONDS = 64
# A second, short film for the library.
GARDEN_TAKES = [Take(FENCE, 1, 6), Take(TREE, 6, 11)]
GARDEN_SECONDS = 12
