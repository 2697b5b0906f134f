"""All of a manual's steps in one picture, to check at a glance how it was cut."""

import math
import textwrap
import unicodedata

from PIL import Image, ImageDraw, ImageFont

from stepline.manual import Manual, Step
from stepline.media.pictures import load_picture

_TILE_PX = 320
_GAP_PX = 12
_PADDING_PX = 10
_LINE_PX = 19
_LETTERS_PER_LINE = 38
# Pillow's built-in font has only basic Latin letters, so a wider one is taken where there is one.
_FONT_FILES = ("Arial Unicode.ttf", "DejaVuSans.ttf", "NotoSans-Regular.ttf", "arial.ttf")
_EAST_ASIAN_FONT_FILES = ("NotoSansCJK-Regular.ttc", "msyh.ttc")


def draw_contact_sheet(manual: Manual) -> Image.Image:
    """A grid with each step's number, page, first words and picture."""
    count = len(manual.steps)
    columns = min(count, max(4, math.ceil(math.sqrt(count))))
    height = _TILE_PX if any(step.image for step in manual.steps) else _TILE_PX // 2
    pitch_x, pitch_y = _TILE_PX + _GAP_PX, height + _GAP_PX
    size = (columns * pitch_x + _GAP_PX, math.ceil(count / columns) * pitch_y + _GAP_PX)
    sheet, font = Image.new("RGB", size, "#d9dbdf"), _font(manual)
    for index, step in enumerate(manual.steps):
        row, column = divmod(index, columns)
        corner = (_GAP_PX + column * pitch_x, _GAP_PX + row * pitch_y)
        sheet.paste(_tile(step, height, font), corner)
    return sheet


def _tile(
    step: Step, height: int, font: ImageFont.FreeTypeFont | ImageFont.ImageFont
) -> Image.Image:
    tile = Image.new("RGB", (_TILE_PX, height), "white")
    draw = ImageDraw.Draw(tile)
    title = f"Step {step.number}" + (f", page {step.page}" if step.page else "")
    max_lines = 3 if step.image else height // _LINE_PX - 2
    letters = _LETTERS_PER_LINE // (2 if any(map(_is_wide, step.text or "")) else 1)
    lines = textwrap.wrap(step.text or "", letters, max_lines=max_lines, placeholder=" ...")
    for index, line in enumerate([title, *lines]):
        corner = (_PADDING_PX, _PADDING_PX + index * _LINE_PX)
        draw.text(corner, line, font=font, fill="#1d2024" if index else "#2659c9")
    if step.image:
        top = 2 * _PADDING_PX + (len(lines) + 1) * _LINE_PX
        room = (_TILE_PX - 2 * _PADDING_PX, height - top - _PADDING_PX)
        picture = load_picture(step.image)
        picture.thumbnail(room)
        tile.paste(
            picture, ((_TILE_PX - picture.width) // 2, top + (room[1] - picture.height) // 2)
        )
    return tile


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) == "W"


def _font(manual: Manual) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    is_east_asian = any(_is_wide(letter) for step in manual.steps for letter in step.text or "")
    for name in _EAST_ASIAN_FONT_FILES * is_east_asian + _FONT_FILES:
        try:
            return ImageFont.truetype(name, 14)
        except OSError:
            continue
    return ImageFont.load_default(15)
