"""All of a manual's steps in one picture, to check at a glance how it was cut."""

import math
import textwrap
import unicodedata
from typing import TypeAlias

from PIL import Image, ImageDraw, ImageFont

from stepline.manual import Manual, Step
from stepline.media.grids import load_grid

_TILE_PX = 320
_GAP_PX = 12
_PADDING_PX = 10
_LINE_PX = 19
_LETTERS_PER_LINE = 38
_INK, _ACCENT, _BAND = "#1d2024", "#2659c9", "#dfe8fb"
# Pillow's built-in font has only basic Latin letters, so a wider one is taken where there is one.
_FONT_FILES = ("Arial Unicode.ttf", "DejaVuSans.ttf", "NotoSans-Regular.ttf", "arial.ttf")
_EAST_ASIAN_FONT_FILES = ("NotoSansCJK-Regular.ttc", "msyh.ttc")

_Font: TypeAlias = ImageFont.FreeTypeFont | ImageFont.ImageFont


def draw_contact_sheet(manual: Manual) -> Image.Image:
    """A grid with each step's number, label, page, first words and pictures.

    A step at which a section begins has that section's heading across its top.
    """
    count = len(manual.steps)
    columns = min(count, max(4, math.ceil(math.sqrt(count))))
    height = _TILE_PX if any(step.image for step in manual.steps) else _TILE_PX // 2
    pitch_x, pitch_y = _TILE_PX + _GAP_PX, height + _GAP_PX
    size = (columns * pitch_x + _GAP_PX, math.ceil(count / columns) * pitch_y + _GAP_PX)
    sheet, font = Image.new("RGB", size, "#d9dbdf"), _font(manual)
    for index, step in enumerate(manual.steps):
        row, column = divmod(index, columns)
        corner = (_GAP_PX + column * pitch_x, _GAP_PX + row * pitch_y)
        before = manual.steps[index - 1].section if index else None
        section = step.section if step.section != before else None
        sheet.paste(_tile(step, section, height, font), corner)
    return sheet


def _tile(step: Step, section: str | None, height: int, font: _Font) -> Image.Image:
    tile = Image.new("RGB", (_TILE_PX, height), "white")
    draw, top, width = ImageDraw.Draw(tile), _PADDING_PX, _TILE_PX - 2 * _PADDING_PX
    if section:
        draw.rectangle((0, 0, _TILE_PX, _LINE_PX + _PADDING_PX), _BAND)
        draw.text((_PADDING_PX, _PADDING_PX // 2), _clipped(section, width, font), _INK, font)
        top += _LINE_PX + _PADDING_PX // 2
    max_lines = 3 if step.image else (height - top - _PADDING_PX) // _LINE_PX - 1
    lines = _wrapped(step.text or "", max_lines, width, font)
    for index, line in enumerate([_clipped(_heading(step), width, font), *lines]):
        draw.text((_PADDING_PX, top + index * _LINE_PX), line, _INK if index else _ACCENT, font)
    if step.image:
        top += _PADDING_PX + (len(lines) + 1) * _LINE_PX
        room = (width, height - top - _PADDING_PX)
        grid = load_grid(step.images, room)
        tile.paste(grid, ((_TILE_PX - grid.width) // 2, top + (room[1] - grid.height) // 2))
    return tile


def _heading(step: Step) -> str:
    label = f" (printed {step.label})" if step.label not in (None, str(step.number)) else ""
    return f"Step {step.number}{label}" + (f", page {step.page}" if step.page else "")


def _wrapped(text: str, max_lines: int, width_px: int, font: _Font) -> list[str]:
    """With as many letters to a line as fit, which depends on the script."""
    for letters in range(_LETTERS_PER_LINE, 8, -2):
        lines = textwrap.wrap(text[:1000], letters, max_lines=max_lines, placeholder=" ...")
        if all(font.getlength(line) <= width_px for line in lines):
            break
    return lines


def _clipped(text: str, width_px: int, font: _Font) -> str:
    """On one line that is no wider than `width_px`."""
    line = " ".join(text.split())[:width_px]
    if font.getlength(line) <= width_px:
        return line
    while font.getlength(f"{line} ...") > width_px:
        line = line.rpartition(" ")[0] or line[:-1]
    return f"{line.rstrip()} ..."


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) == "W"


def _font(manual: Manual) -> _Font:
    texts = (text for step in manual.steps for text in (step.text, step.section, step.label))
    is_east_asian = any(_is_wide(letter) for text in texts for letter in text or "")
    for name in _EAST_ASIAN_FONT_FILES * is_east_asian + _FONT_FILES:
        try:
            return ImageFont.truetype(name, 14)
        except OSError:
            continue
    return ImageFont.load_default(15)
