"""Several pictures as one, for a place that has room for only one."""

import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from stepline.media.pictures import load_picture, shrunk

MAX_CELLS = 16
_GAP_PX = 6


def load_as_one(paths: Sequence[Path], max_side_px: int) -> Image.Image:
    """`load_grid` within a square."""
    return load_grid(paths, (max_side_px, max_side_px))


def load_grid(paths: Sequence[Path], room: tuple[int, int]) -> Image.Image:
    """The pictures in rows, as large as fits the width and height of `room`. None is enlarged.

    If there are more than `MAX_CELLS`, the last cell says how many are not shown.
    """
    count = min(len(paths), MAX_CELLS)
    shown = paths if len(paths) == count else paths[: count - 1]
    pictures = [load_picture(path, max(room)) for path in shown]

    def cell_for(columns: int) -> tuple[int, int]:
        rows = math.ceil(count / columns)
        return (room[0] + _GAP_PX) // columns - _GAP_PX, (room[1] + _GAP_PX) // rows - _GAP_PX

    def filled_area(columns: int) -> float:
        width, height = cell_for(columns)
        return sum(
            one.width * one.height * max(min(width / one.width, height / one.height), 0) ** 2
            for one in pictures
        )

    columns = max(range(count, 0, -1), key=filled_area)
    pictures = [shrunk(picture, cell_for(columns)) for picture in pictures]
    if len(shown) < len(paths):
        pictures.append(_count_card(len(paths) - len(shown), pictures[-1].size))
    return _in_rows(pictures, columns)


def _count_card(count: int, size: tuple[int, int]) -> Image.Image:
    card = Image.new("RGB", size, "#eceef1")
    middle, font_px = (size[0] / 2, size[1] / 2), max(min(size[0] // 4, size[1] // 2), 8)
    ImageDraw.Draw(card).text(middle, f"+{count}", "#1d2024", anchor="mm", font_size=font_px)
    return card


def _in_rows(pictures: list[Image.Image], columns: int) -> Image.Image:
    width, height = (max(picture.size[axis] for picture in pictures) for axis in (0, 1))
    pitch_x, pitch_y, rows = width + _GAP_PX, height + _GAP_PX, math.ceil(len(pictures) / columns)
    grid = Image.new("RGB", (columns * pitch_x - _GAP_PX, rows * pitch_y - _GAP_PX), "white")
    for index, picture in enumerate(pictures):
        row, column = divmod(index, columns)
        left, top = (width - picture.width) // 2, (height - picture.height) // 2
        grid.paste(picture, (column * pitch_x + left, row * pitch_y + top))
    return grid
