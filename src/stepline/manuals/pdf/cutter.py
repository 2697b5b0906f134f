"""Choosing between the ways of cutting a PDF, and cropping the result."""

import io
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from stepline._progress import progress_bar
from stepline.errors import InputError
from stepline.manuals.pdf.cuts import Cutting
from stepline.manuals.pdf.geometry import Box
from stepline.manuals.pdf.ocr import read_lines
from stepline.manuals.pdf.pages import Page, open_pages
from stepline.manuals.pdf.pictorial import cut_pictorial, cut_whole_pages
from stepline.manuals.pdf.written import cut_written

# Digits of about 14 points on A4. Smaller ones belong to running text.
_LARGE_NUMBER_PX = 19


class PdfStep(NamedTuple):
    """A step with its box as fractions of the page, and its picture as a PNG file's bytes."""

    text: str
    page: int
    box: tuple[float, ...]
    png: bytes | None


def cut_pdf(path: Path) -> tuple[list[PdfStep], list[str]]:
    """The steps of a PDF, and warnings about what may have gone wrong."""
    with open_pages(path) as pages:
        cutting = _best_cutting(pages)
        if not cutting.cuts:
            raise InputError(
                path, "found no numbered steps in the PDF; give them as a text list or as pictures"
            )
        render = lru_cache(maxsize=2)(Page.render)
        steps = []
        for cut in cutting.cuts:
            png = None
            if cut.figure:
                page = pages[cut.figure.page - 1]
                png = _png(render(page).crop(cut.figure.box.clipped(page.box)))
            steps.append(PdfStep(cut.text, cut.page, _fractions(cut.box, pages[cut.page - 1]), png))
    return steps, cutting.warnings


def _best_cutting(pages: Sequence[Page]) -> Cutting:
    written = cut_written(pages)
    if _is_illustrated(written):
        return written
    # A numbered list without figures may be the warnings in front of a drawn manual.
    pictorial = cut_pictorial(pages)
    is_drawn = pictorial.number_height_px >= max(_LARGE_NUMBER_PX, written.number_height_px)
    # Gaps in the count may mean a scan whose small numbers only OCR can read.
    is_doubtful = pictorial.warnings and pictorial.number_height_px < 1.5 * _LARGE_NUMBER_PX
    if is_drawn and (written.cuts or not is_doubtful):
        return pictorial
    if not written.cuts and (scans := [page for page in pages if not page.lines]):
        with progress_bar("Reading the scanned pages", len(scans)) as report:
            for done, page in enumerate(scans, 1):
                page.lines = read_lines(page.render())
                report(done)
        written = cut_written(pages)
    if written.cuts and not (is_drawn and len(pictorial.cuts) >= len(written.cuts)):
        return written
    return pictorial if pictorial.cuts else cut_whole_pages(pages)


def _is_illustrated(cutting: Cutting) -> bool:
    both = [cut for cut in cutting.cuts if cut.figure and cut.text]
    return len(both) > len(cutting.cuts) / 2


def _fractions(box: Box, page: Page) -> tuple[float, ...]:
    sides = (page.box.width, page.box.height) * 2
    return tuple(round(px / side, 4) for px, side in zip(box.clipped(page.box), sides, strict=True))


def _png(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()
