"""A PDF's pages as they are displayed: pixels, and lines of text in the same coordinates."""

import math
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from stepline.errors import InputError
from stepline.manual.readers.pdf.geometry import Box, union
from stepline.manual.readers.pdf.selection import Ranges, page_numbers

MAX_PAGES = 1000
_SHORT_SIDE_PX = 1100
_MAX_PIXELS = 24_000_000
# In line heights. Anything wider than this is a gutter between columns.
_WIDEST_SPACE = 1.5
# PDFium's marks for a hyphen that only breaks a word at the end of a line.
_BREAK_HYPHENS = "\x02\ufffe"
SOFT_HYPHEN = "\u00ad"
# PDFium must not be entered from two threads at once, even for different documents.
_PDFIUM_LOCK = threading.RLock()


class Line(NamedTuple):
    """A line of text within one column. Its box is as high as its type, whatever the letters."""

    text: str
    box: Box


class Page:
    """One page. It keeps no pixels, so a long manual needs little memory.

    Attributes:
        number: Its position among the selected pages, from 1.
        number_in_file: Its position among all pages of the file, from 1.
        half: 0 or 1 if it is the left or right half of a sheet with two pages.
        unread: Where OCR found print in a script that it cannot read.
    """

    def __init__(
        self,
        document: pdfium.PdfDocument,
        number: int,
        number_in_file: int,
        half: int | None = None,
    ) -> None:
        self.number, self.number_in_file = number, number_in_file
        self._document, self.half = document, half
        self.unread: list[Box] = []
        width, height = (max(side, 1) for side in document.get_page_size(number_in_file - 1))
        width /= 1 if half is None else 2
        self._scale = min(
            _SHORT_SIDE_PX / min(width, height), (_MAX_PIXELS / width / height) ** 0.5
        )
        self.box = Box(0, 0, math.ceil(width * self._scale), math.ceil(height * self._scale))

    def render(self) -> Image.Image:
        """The page in RGB, rotated and cropped as a viewer shows it."""
        sheet = self._document[self.number_in_file - 1].render(self._scale).to_pil().convert("RGB")
        if self.half is None:
            return sheet
        left = self.half * (sheet.width - self.box.width)
        return sheet.crop((left, 0, left + self.box.width, sheet.height))

    def halves(self) -> list["Page"]:
        """The sheet's two halves as pages, numbered as if all other sheets were halved too."""
        return [
            Page(self._document, 2 * self.number - 1 + half, self.number_in_file, half)
            for half in (0, 1)
        ]

    def fractions(self, box: Box) -> tuple[float, ...]:
        """A box as fractions of the whole displayed sheet: left, top, right and bottom."""
        left, top, right, bottom = np.divide(
            box.clipped(self.box), (self.box.width, self.box.height) * 2
        )
        if self.half is not None:
            left, right = (self.half + left) / 2, (self.half + right) / 2
        return tuple(round(float(edge), 4) for edge in (left, top, right, bottom))

    def render_grey(self) -> np.ndarray:
        """[H, W] from 0 for black to 255 for white."""
        return np.asarray(self.render().convert("L"))

    @cached_property
    def lines(self) -> list[Line]:
        """The text layer, from top to bottom. OCR replaces it for a scan."""
        return join_into_lines(list(self._words()))

    def _words(self) -> Iterator[Line]:
        page = self._document[self.number_in_file - 1]
        text_page = page.get_textpage()
        left_px, width_px = (
            (0, self.box.width)
            if self.half is None
            else (-self.half * self.box.width, 2 * self.box.width)
        )
        to_pixels = pdfium.PdfPosConv(page, (left_px, 0, width_px, self.box.height, 0)).to_bitmap
        word: list[Line] = []
        for index in range(text_page.count_chars()):
            letter = chr(min(pdfium.raw.FPDFText_GetUnicode(text_page, index), 0x10FFFF))
            letter = SOFT_HYPHEN if letter in _BREAK_HYPHENS else letter
            left, bottom, right, top = text_page.get_charbox(index, loose=True)
            (x0, y0), (x1, y1) = to_pixels(left, top), to_pixels(right, bottom)
            box = Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
            is_printed = letter == SOFT_HYPHEN or unicodedata.category(letter)[0] not in "CZ"
            if word and not (is_printed and _follows(word[-1].box, box)):
                yield _joined(word, "")
                word = []
            if is_printed and box.height and self.box.holds_centre_of(box):
                word.append(Line(letter, box))
        if word:
            yield _joined(word, "")


@contextmanager
def open_pages(
    path: Path, ranges: Ranges | None = None, password: str | None = None
) -> Iterator[list[Page]]:
    """The pages of a PDF, valid inside the block. Other threads wait until it ends."""
    try:
        with _PDFIUM_LOCK, _document(path, password) as document:
            numbers = page_numbers(ranges or [(1, None)], len(document), path)
            if len(numbers) > MAX_PAGES:
                cause = f"{len(numbers)} pages are more than the limit of {MAX_PAGES}"
                raise InputError(path, f"{cause}; choose some with --pages")
            yield [Page(document, number, in_file) for number, in_file in enumerate(numbers, 1)]
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            cause = "the password is wrong" if password else "the PDF is locked; give --password"
            raise InputError(path, cause) from error
        raise InputError(path, "this is not a PDF that can be read; it may be damaged") from error


def _document(path: Path, password: str | None) -> pdfium.PdfDocument:
    """Try no password first: a PDF that only restricts copying would reject a wrong one."""
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError:
        if not password:
            raise
        return pdfium.PdfDocument(path, password)


def join_into_lines(words: list[Line]) -> list[Line]:
    """Join words by position, since the order in which a PDF stores them means little."""
    rows: list[list[Line]] = []
    for word in sorted(words, key=lambda word: word.box.left):
        row = next((row for row in rows if _continues(row, word)), None)
        if row is None:
            rows.append([word])
        else:
            row.append(word)
    return sorted(
        (_joined(row, " ") for row in rows), key=lambda line: (line.box.top, line.box.left)
    )


def _continues(row: list[Line], word: Line) -> bool:
    # A tab, or a table's column, sets a list's number apart from its sentence.
    is_number = len(row) == 1 and row[0].text.strip("().:").isdecimal()
    spaces = (4 if word.text[0].isupper() else 2) if is_number else 1
    return _follows(row[-1].box, word.box, _WIDEST_SPACE * spaces)


def _follows(before: Box, box: Box, widest_space: float = _WIDEST_SPACE) -> bool:
    small, large = sorted((before.height, box.height))
    shared = min(before.bottom, box.bottom) - max(before.top, box.top)
    gap = box.left - before.right
    return shared > 0.6 * small and large < 1.7 * small and -2 * large < gap < widest_space * large


def _joined(parts: list[Line], separator: str) -> Line:
    text = unicodedata.normalize("NFC", separator.join(part.text for part in parts))
    box = union(part.box for part in parts)
    top = median_low(part.box.top for part in parts)
    height = median_low(part.box.height for part in parts)
    return Line(text, box._replace(top=top, bottom=top + height))
