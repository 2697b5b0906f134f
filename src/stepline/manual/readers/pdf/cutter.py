"""Choosing between the ways of cutting a PDF, and cropping the result."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from stepline._support.progress import progress_bar
from stepline.errors import InputError
from stepline.manual.readers.pdf.blocks import PageBlocks
from stepline.manual.readers.pdf.cuts import Cutting
from stepline.manual.readers.pdf.layout import content_ink
from stepline.manual.readers.pdf.ocr import read_lines
from stepline.manual.readers.pdf.pages import Page, open_pages
from stepline.manual.readers.pdf.pictorial import cut_pictorial, cut_whole_pages
from stepline.manual.readers.pdf.selection import Ranges
from stepline.manual.readers.pdf.written import cut_written
from stepline.manual.structure.left_out import summary
from stepline.media.ocr import READABLE_SCRIPTS
from stepline.media.pictures import png_bytes

# Digits of about 14 points on A4. Smaller ones belong to running text.
_LARGE_NUMBER_PX = 19
# In line heights. This is a few words, and more than OCR finds in a drawing's hatching.
_MIN_UNREAD_LENGTH = 8
_PROBED_SHEETS, _MAX_GUTTER_INK, _MIN_KEPT_SHARE = 8, 0.01, 0.85


class PdfStep(NamedTuple):
    """A step with its box as fractions of the page, and its picture as a PNG file's bytes."""

    text: str
    page: int
    box: tuple[float, ...]
    png: bytes | None


def cut_pdf(path: Path, ranges: Ranges, password: str | None) -> tuple[list[PdfStep], list[str]]:
    """The steps of a PDF, and warnings about what may have gone wrong."""
    with open_pages(path, ranges, password) as pages:
        cutting = _best_cutting(pages)
        if _may_be_spreads(pages):
            halves = [half for page in pages for half in page.halves()]
            if _is_as_good(halved := _best_cutting(halves), cutting):
                pages, cutting = halves, halved
        unread = sorted({page.number_in_file for page in pages if page.unread})
        if unread and not (cutting.cuts and _has_text_or_figures(pages)):
            cause = f"the scan is in a script that cannot be read ({READABLE_SCRIPTS})"
            raise InputError(path, f"{cause}; give its steps as text, or add a text layer to it")
        if unread:
            cutting.warnings.append(
                f"left out print in a script that cannot be read, first on page {unread[0]} "
                f"({READABLE_SCRIPTS})"
            )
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
                png = png_bytes(render(page).crop(cut.figure.box.clipped(page.box)))
            page = pages[cut.page - 1]
            steps.append(PdfStep(cut.text, page.number_in_file, page.fractions(cut.box), png))
    return steps, cutting.warnings + [summary(cutting.left_out)] * bool(cutting.left_out)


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
        # Large print has large numbers too, and must not pass for drawings unnoticed.
        if pictorial.cuts and _is_scan_in_other_script(pages[pictorial.cuts[0].page - 1]):
            _read_scans([page for page in pages if not page.lines])
        return pictorial
    if not written.cuts and (scans := [page for page in pages if not page.lines]):
        _read_scans(scans)
        written = cut_written(pages)
    if written.cuts and not (is_drawn and len(pictorial.cuts) >= len(written.cuts)):
        return written
    return pictorial if pictorial.cuts else cut_whole_pages(pages)


def _read_scans(scans: Sequence[Page]) -> None:
    with progress_bar("Reading the scanned pages", len(scans)) as report:
        for done, page in enumerate(scans, 1):
            page.lines, page.unread = read_lines(page.render())
            report(done)


def _is_scan_in_other_script(page: Page) -> bool:
    unread = [] if page.lines else read_lines(page.render()).unread
    return sum(box.width / max(box.height, 1) for box in unread) > _MIN_UNREAD_LENGTH


def _has_text_or_figures(pages: Sequence[Page]) -> bool:
    """If not, the steps would be pictures of text, which match nothing in a video."""
    read_width = sum(line.box.width for page in pages for line in page.lines)
    unread_width = sum(box.width for page in pages for box in page.unread)
    return read_width > unread_width / 4 or any(PageBlocks(page, []).figures for page in pages)


def _is_illustrated(cutting: Cutting) -> bool:
    both = [cut for cut in cutting.cuts if cut.figure and cut.text]
    return len(both) > len(cutting.cuts) / 2


def _may_be_spreads(pages: Sequence[Page]) -> bool:
    """Whether each sheet may hold two pages: it is wide, and its middle is nearly blank."""
    wide = [page for page in pages if page.box.width > 1.2 * page.box.height]
    if len(wide) < len(pages):
        return False
    for page in wide[:: len(wide) // _PROBED_SHEETS + 1]:
        ink = content_ink(page)
        if ink[:, ink.shape[1] // 2].mean() > _MAX_GUTTER_INK:
            return False
    return True


def _is_as_good(halved: Cutting, whole: Cutting) -> bool:
    """Whether cutting the half pages finds about as much as cutting the whole sheets.

    Halving a page that is merely wide separates steps from their figures, or breaks their count.
    """
    halved_score, whole_score = (
        len(cutting.cuts) + sum(bool(cut.figure) for cut in cutting.cuts)
        for cutting in (halved, whole)
    )
    is_clean = len(halved.warnings) <= len(whole.warnings) or not whole.cuts
    return bool(halved.cuts) and is_clean and halved_score >= _MIN_KEPT_SHARE * whole_score
