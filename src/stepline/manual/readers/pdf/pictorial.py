"""Cutting a manual of drawings, each headed by a large number."""

import re
from collections.abc import Sequence
from statistics import median

from stepline._support.arrays import Mask
from stepline._support.progress import progress_bar
from stepline.manual.readers.pdf.cuts import Cut, Cutting, Figure, running_text
from stepline.manual.readers.pdf.geometry import Box, ink_bounds
from stepline.manual.readers.pdf.layout import content_ink, is_in_margin, partition, without_text
from stepline.manual.readers.pdf.numbering import Mark, counting_runs, missing_numbers, run_score
from stepline.manual.readers.pdf.numerals import find_numerals
from stepline.manual.readers.pdf.pages import Page
from stepline.manual.structure.labels import parse_label

_SIZE_TOLERANCE = 1.15
# As fractions of the page's shorter side.
_PADDING = 0.02
_MIN_DRAWING = 0.08
_MANY_QUANTITIES = 6
_WORD = re.compile(r"[^\W\d_]{3,}")


def cut_pictorial(pages: Sequence[Page]) -> Cutting:
    """Find the numbers that count the steps, and give each the drawing that it heads."""
    marks, quantity_counts = [], {}
    with progress_bar("Finding the step numbers", len(pages)) as report:
        for page in pages:
            numerals = find_numerals(page)
            marks += [mark for mark in numerals.marks if not _is_page_number(mark, page)]
            quantity_counts[page.number] = numerals.quantity_count
            report(page.number)
    runs = _without_parts_list(_step_runs(marks), quantity_counts)
    if not runs:
        return Cutting()
    marks = [mark for run in runs for mark in run]
    numbers: dict[Page, list[Box]] = {}
    for mark in marks:
        numbers.setdefault(pages[mark.page - 1], []).append(mark.box)
    cutting = Cutting(number_height_px=median(mark.box.height for mark in marks))
    cutting.warn_of_missing([number for run in runs for number in missing_numbers(run)])
    numbers_below = _numbers_stand_below(numbers)
    cuts = {}
    for page, boxes in numbers.items():
        ink = content_ink(page)
        for number, region in zip(boxes, partition(ink, boxes, numbers_below), strict=True):
            cuts[page.number, number] = _cut(page, ink, ink_bounds(ink, region.body) or number)
    for run in runs:
        first_page = pages[run[0].page - 1].number_in_file
        cutting.add_run([cuts[mark.page, mark.box] for mark in run], first_page)
    return cutting


def cut_whole_pages(pages: Sequence[Page]) -> Cutting:
    """The last resort, for slides and photo sheets: each page that has a figure is a step."""
    cutting = Cutting(warnings=["found no step numbers, so each page with a picture is one step"])
    for page in pages:
        ink = content_ink(page)
        if (content := ink_bounds(ink, page.box)) and _has_drawing(page, ink, content):
            cutting.cuts.append(_cut(page, ink, content))
    return cutting if len(cutting.cuts) > 1 else Cutting()


def _has_drawing(page: Page, ink: Mask, region: Box) -> bool:
    drawing = ink_bounds(without_text(ink, page), region)
    return bool(drawing and max(drawing.width, drawing.height) > _MIN_DRAWING * min(ink.shape))


def _is_page_number(mark: Mark, page: Page) -> bool:
    is_small = mark.box.height < 0.022 * min(page.box.width, page.box.height)
    return is_small and is_in_margin(mark.box, page)


def _step_runs(marks: list[Mark]) -> list[list[Mark]]:
    """The runs of step numbers. They share one size, and a larger size is more likely."""
    best_score, best_runs = 0.0, []
    for height in sorted({mark.box.height for mark in marks}):
        alike = [
            mark
            for mark in marks
            if 1 / _SIZE_TOLERANCE <= mark.box.height / height <= _SIZE_TOLERANCE
        ]
        runs = counting_runs(alike)
        # One number alone may be anything.
        score = (
            sum(run_score(run) - 1 for run in runs) * median(mark.box.height for mark in alike) ** 2
        )
        if score > best_score:
            best_score, best_runs = score, runs
    return best_runs


def _without_parts_list(runs: list[list[Mark]], quantities: dict[int, int]) -> list[list[Mark]]:
    """Drop numbered bags and parts, which come first and stand among quantities."""
    while len(runs) > 1 and len(pages := {mark.page for mark in runs[0]}) <= 2:
        # A step shows a quantity or two. A bag has several, and a page of parts one for each.
        needed = min(2 * len(runs[0]), max(len(runs[0]), _MANY_QUANTITIES) * len(pages))
        if sum(quantities[page] for page in pages) < needed:
            break
        runs = runs[1:]
    return runs


def _numbers_stand_below(numbers: dict[Page, list[Box]]) -> bool:
    """Whether the numbers are captions below their drawings.

    Then a page has much content above its first number, and little below its last.
    """
    above = below = 0
    for page, boxes in list(numbers.items())[:4]:
        if content := ink_bounds(content_ink(page), page.box):
            # On one very long page, the cover stands above the first number too.
            above += min(max(min(box.top for box in boxes) - content.top, 0), page.box.width)
            below += max(content.bottom - max(box.bottom for box in boxes), 0)
    return above > 3 * below


def _cut(page: Page, ink: Mask, content: Box) -> Cut:
    box = content.grown(_PADDING * min(ink.shape))
    text = running_text(
        line for line in page.lines if content.holds_centre_of(line.box) and _WORD.search(line.text)
    )
    label = parse_label(text)
    figure = Figure(page.number, box) if _has_drawing(page, ink, content) or not text else None
    return Cut(page.number, box, label.rest if label else text, figure)
