"""Choosing whether a PDF is read as text, as a scan of text or as numbered drawings."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low

from stepline._support.progress import progress_bar
from stepline.errors import InputError
from stepline.manual import Manual
from stepline.manual.readers.pdf.cover import cover_title
from stepline.manual.readers.pdf.lines import reads_leftwards
from stepline.manual.readers.pdf.ocr import read_lines
from stepline.manual.readers.pdf.pages import Page, open_pages
from stepline.manual.readers.pdf.pictorial import drawn_document
from stepline.manual.readers.pdf.selection import Ranges
from stepline.manual.readers.pdf.written import written_blocks
from stepline.manual.structure.assembly import assemble_manual
from stepline.manual.structure.blocks import has_figure
from stepline.manual.structure.candidates import Unit
from stepline.manual.structure.procedure import Procedure, find_procedure
from stepline.manual.structure.weights import has_instruction
from stepline.media.ocr import READABLE_SCRIPTS

# Digits of about 14 points on A4. Smaller ones belong to running text.
_LARGE_NUMBER_PX = 19
# In line heights. This is a few words, and more than OCR finds in a drawing's hatching.
_MIN_PRINT_LENGTH = 8
_WORD = re.compile(r"[^\W\d]{3,}|[\u3040-\u9fff]")


def cut_pdf(path: Path, ranges: Ranges, sections: Sequence[str], password: str | None) -> Manual:
    """The manual in the chosen pages and sections of a PDF."""
    with open_pages(path, ranges, password) as pages:
        procedure = _Cutter(path, pages, sections).best_procedure()
        unread = [page.number_in_file for page in pages if page.unread]
        if unread and not _has_text_or_figures(pages, procedure):
            cause = f"the scan is in a script that cannot be read ({READABLE_SCRIPTS})"
            raise InputError(path, f"{cause}; give its steps as text, or add a text layer to it")
        if unread:
            procedure.doubts.append(
                f"left out print in a script that cannot be read, first on page {unread[0]} "
                f"({READABLE_SCRIPTS})"
            )
        if any(reads_leftwards(block.text) for group in procedure.groups for block in group):
            procedure.doubts.append(
                "text from right to left is often misread in a PDF; use the file it was made from"
            )
        is_prose = procedure.unit is Unit.PARAGRAPH and not procedure.instruction_count
        if not procedure.groups or is_prose:
            raise InputError(
                path, "found no numbered steps in the PDF; give them as a text list or as pictures"
            )
        procedure.title = procedure.title or cover_title(pages[0], procedure)
        return assemble_manual(procedure, path)


class _Cutter:
    def __init__(self, path: Path, pages: Sequence[Page], sections: Sequence[str]) -> None:
        self._path, self._pages, self._sections = path, pages, sections
        self._is_whole = pages[0].number_in_file == 1

    def best_procedure(self) -> Procedure:
        scans = [page for page in self._pages if not page.lines]
        is_scan = len(scans) > len(self._pages) / 2
        if self._sections:
            _read_scans(scans if is_scan else [])
            return self._written()
        written = self._written() if len(scans) < len(self._pages) else Procedure()
        is_counted = written.unit.is_numbered and not written.has_gaps
        if is_counted and written.figure_count > len(written.groups) / 2:
            return written
        # A numbered list without figures may be the warnings in front of a drawn manual.
        drawn, number_height_px = self._drawn()
        heights = [line.box.height for page in self._pages for line in page.lines]
        is_large = number_height_px >= max(_LARGE_NUMBER_PX, median_low(heights or [0]))
        is_drawn = is_large and _outweighs(drawn, written)
        # Gaps in the count may mean a scan whose small numbers only OCR can read.
        is_doubtful = drawn.has_gaps and number_height_px < 1.5 * _LARGE_NUMBER_PX
        if is_drawn and not (is_doubtful and is_scan):
            # The drawings may have captions, and large print must not pass for drawings unnoticed.
            if not _has_hidden_print(self._page_of(drawn)):
                return drawn
            _read_scans(scans)
            return self._drawn()[0]
        if scans and (is_scan or not written.groups):
            _read_scans(scans)
            written = self._written()
        is_empty = not (written.unit.is_numbered or written.instruction_count)
        # Small numbers count if they head instructions that seemed to have none.
        are_many = drawn.instruction_count > max(3, len(written.groups))
        is_finer = are_many and not (written.unit.is_numbered or drawn.has_gaps)
        is_drawn = is_large or is_empty or is_finer
        return drawn if is_drawn and _outweighs(drawn, written) else written

    def _written(self) -> Procedure:
        blocks = written_blocks(self._pages)
        return find_procedure(blocks, self._path, self._sections, self._is_whole)

    def _drawn(self) -> tuple[Procedure, float]:
        """With the height of its numbers in pixels."""
        blocks, number_height_px = drawn_document(self._pages)
        return find_procedure(blocks, self._path, is_whole=self._is_whole), number_height_px

    def _page_of(self, procedure: Procedure) -> Page:
        number = procedure.groups[0][0].places[0].page
        return next(page for page in self._pages if page.number_in_file == number)


def _outweighs(drawn: Procedure, written: Procedure) -> bool:
    """Whether the large numbers count the steps, and not the chapters or the parts of a drawing."""
    if written.figure_count and not drawn.figure_count:
        return False
    if written.unit.is_numbered or written.unit is Unit.NUMBERED_SECTION:
        is_longer = len(drawn.groups) > len(written.groups)
        return bool(drawn.groups) and (is_longer or drawn.figure_count > written.figure_count)
    pages = {group[0].places[0].page for group in written.groups if has_instruction(group)}
    # Digits that happen to be in photographs count up with gaps.
    needed = len(pages) * (2 if drawn.has_gaps else 0.5)
    return len(drawn.groups) >= max(needed, 2)


def _read_scans(scans: Sequence[Page]) -> None:
    if scans:
        with progress_bar("Reading the scanned pages", len(scans)) as report:
            for done, page in enumerate(scans, 1):
                page.lines, page.unread = read_lines(page.render())
                report(done)


def _has_hidden_print(page: Page) -> bool:
    """Whether a page has sentences, in any script, although it has no text layer."""
    if page.lines:
        return False
    lines, unread = read_lines(page.render())
    boxes = [*unread, *(line.box for line in lines if len(_WORD.findall(line.text)) > 1)]
    return sum(box.width / max(box.height, 1) for box in boxes) > _MIN_PRINT_LENGTH


def _has_text_or_figures(pages: Sequence[Page], procedure: Procedure) -> bool:
    """If not, the steps would be pictures of text, which match nothing in a video."""
    read_width = sum(line.box.width for page in pages for line in page.lines)
    unread_width = sum(box.width for page in pages for box in page.unread)
    if procedure.groups and read_width > unread_width / 4:
        return True
    return bool(procedure.groups) and has_figure(written_blocks(pages))
