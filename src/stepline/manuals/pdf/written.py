"""Cutting a manual of numbered paragraphs and their figures."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from stepline.manuals.labels import is_admonition, names_front_matter, parse_label
from stepline.manuals.lists import join_sentences
from stepline.manuals.pdf.blocks import PageBlocks
from stepline.manuals.pdf.cuts import Cut, Cutting, Figure, running_text
from stepline.manuals.pdf.geometry import Box, union
from stepline.manuals.pdf.layout import is_in_margin
from stepline.manuals.pdf.numbering import Mark, counting_runs, missing_numbers
from stepline.manuals.pdf.pages import Line, Page

# Type this much taller than the body's is a heading.
_HEADING_SIZE = 1.18
_WORD = re.compile(r"[^\W\d_]{2,}")
_CONTENTS_ENTRY = re.compile(r"(\. ?){4,}\s*\d+$")
_CAPTION = re.compile(r"(fig(ure|ura)?|abb(ildung)?|photo|image|picture|bild)\.? ?\d", re.I)


def cut_written(pages: Sequence[Page]) -> Cutting:
    """Find the numbered list that is the steps, and give each item its text and its figure."""
    body_height = _body_height(pages)
    styles = [
        _cut_runs(pages, runs, body_height)
        for marks in _marks_by_style(pages)
        if (runs := [run for run in counting_runs(marks) if _may_be_steps(run, pages, body_height)])
    ]
    return max(styles, key=_likeness_to_steps, default=Cutting())


def _body_height(pages: Sequence[Page]) -> int:
    letters: Counter[int] = Counter()
    for page in pages:
        for line in page.lines:
            letters[line.box.height] += len(line.text)
    return letters.most_common(1)[0][0] if letters else 0


def _marks_by_style(pages: Sequence[Page]) -> list[list[Mark]]:
    """The lines that start with a number, grouped by how it is written and by type size."""
    by_label: dict[str, list[Mark]] = defaultdict(list)
    for page in pages:
        for line in page.lines:
            label = parse_label(line.text)
            if label is None or _CONTENTS_ENTRY.search(line.text):
                continue
            has_words = _WORD.search(label.rest) and not is_in_margin(line.box, page)
            if label.style == "word" or has_words:
                # Only the number's own place, so that a long line does not span two columns.
                box = line.box._replace(right=line.box.left + line.box.height)
                by_label[label.style].append(Mark(label.value, page.number, box))
    groups: list[list[Mark]] = []
    for marks in by_label.values():
        previous_height = 0
        for mark in sorted(marks, key=lambda mark: mark.box.height):
            if mark.box.height > 1.12 * previous_height:
                groups.append([])
            groups[-1].append(mark)
            previous_height = mark.box.height
    return groups


def _may_be_steps(run: list[Mark], pages: Sequence[Page], body_height: int) -> bool:
    """Whether a run is a list, and stands under no heading such as "Warnings" or "Parts"."""
    first = run[0]
    above = [
        line
        for line in pages[first.page - 1].lines
        if line.box.top < first.box.top
        and line.box.left < first.box.right + 15 * body_height
        and first.box.left < line.box.right + 15 * body_height
    ]
    for line in reversed(above):
        if names_front_matter(line.text) and line.box.height >= 0.9 * first.box.height:
            return False
        if line.box.height > _HEADING_SIZE * body_height or parse_label(line.text):
            break
    return len(run) > 1


def _likeness_to_steps(cutting: Cutting) -> float:
    # Chapters are numbered too, but are few; a legend's entries have few words and no figures.
    return sum(min(len(cut.text) / 40, 1) + 2 * bool(cut.figure) for cut in cutting.cuts)


def _cut_runs(pages: Sequence[Page], runs: list[list[Mark]], body_height: int) -> Cutting:
    marks = [mark for run in runs for mark in run]
    cuts = _cut_marks(pages, marks, body_height)
    cutting = Cutting(number_height_px=median(mark.box.height for mark in marks))
    is_illustrated = sum(bool(cut.figure) for cut in cuts.values()) > len(cuts) / 4
    has_sentences = any(map(_is_sentence, cuts.values()))
    for run in runs:
        page = pages[run[0].page - 1].number_in_file
        # Beside illustrated lists, a list with no figure at all holds warnings or parts.
        if is_illustrated and not any(cuts[mark].figure for mark in run):
            cutting.warnings.append(f"left out a list without figures on page {page}")
        elif has_sentences and not any(_is_sentence(cuts[m]) or cuts[m].figure for m in run):
            cutting.warnings.append(f"left out a list of names on page {page}")
        else:
            cutting.add_run([cuts[mark] for mark in run], page)
            cutting.warn_of_missing(missing_numbers(run))
    return cutting


def _is_sentence(cut: Cut) -> bool:
    return len(cut.text) > 25 or cut.text.endswith((".", "!", "\u3002"))


def _cut_marks(pages: Sequence[Page], marks: list[Mark], body_height: int) -> dict[Mark, Cut]:
    by_page = {number: list(group) for number, group in groupby(marks, lambda mark: mark.page)}
    layouts = {
        number: PageBlocks(pages[number - 1], by_page.get(number, []))
        for number in sorted({*by_page, *(number + 1 for number in by_page)})
        if number <= len(pages)
    }
    figures_above = _figures_stand_above(by_page, layouts)
    drafts: dict[Mark, _Draft] = {}
    draft = None
    for number, layout in layouts.items():
        on_page = by_page.get(number, [])
        if not on_page:
            if draft and draft.is_unfinished:
                draft.take(layout, layout.page.box)
            draft = None
            continue
        for mark, (own, above) in zip(on_page, layout.regions(on_page, figures_above), strict=True):
            if draft and mark.value > 1:
                draft.take(layout, above)
            draft = drafts[mark] = _Draft(mark, body_height)
            draft.take(layout, own)
    return {mark: draft.finish() for mark, draft in drafts.items()}


def _figures_stand_above(by_page: dict[int, list[Mark]], layouts: dict[int, PageBlocks]) -> bool:
    """Whether the steps are captions: even the first has a figure right above, like all others."""
    marks = [mark for on_page in by_page.values() for mark in on_page]
    if not all(layouts[mark.page].figure_above(mark.box) for mark in marks):
        return False
    return all(figure.top < marks[-1].box.top for figure in layouts[marks[-1].page].figures)


def _column_by_column(lines: list[Line], first_column_x: int) -> list[Line]:
    """Lines in reading order. Past `first_column_x`, a column ends where no line reaches across."""
    columns: list[list[Line]] = []
    right = first_column_x
    for line in sorted(lines, key=lambda line: line.box.left):
        if line.box.left > right + line.box.height / 2 or not columns:
            columns.append([])
        columns[-1].append(line)
        right = max(right, line.box.right)
    return [line for column in columns for line in sorted(column, key=lambda line: line.box.top)]


class _Draft:
    """A step while its parts are gathered, which may run on into the next column or page."""

    def __init__(self, mark: Mark, body_height: int) -> None:
        self._mark = mark
        self._heading_height = _HEADING_SIZE * body_height
        self._lines: list[Line] = []
        self._boxes = [mark.box]
        self._figure: Figure | None = None
        self._ended = False

    @property
    def is_unfinished(self) -> bool:
        return self._figure is None or not self._lines or self._lines[-1].text[-1].isalnum()

    def take(self, layout: PageBlocks, region: Box) -> None:
        """Add the lines and figures in `region`, down to the next heading."""
        if self._ended:
            return
        figures = [box for box in layout.figures if region.holds_centre_of(box)]
        lines: list[Line] = []
        inside = [line for line in layout.lines if region.holds_centre_of(line.box)]
        prose = [line for line in inside if self._is_prose(line, figures)]
        for line in _column_by_column(prose, region.left if self._lines else self._mark.box.right):
            if self._starts_section(line, self._lines + lines):
                figures = [
                    box for box in figures if box.top < line.box.top or box.right < line.box.left
                ]
                self._ended = True
                break
            lines.append(line)
        self._lines += lines
        if figures and self._figure is None:
            self._figure = Figure(layout.page.number, union(figures).grown(6))
        if layout.page.number == self._mark.page and len(self._boxes) == 1:
            self._boxes += [*figures, *(line.box for line in lines)]

    def finish(self) -> Cut:
        by_size = groupby(self._lines, lambda line: line.box.height > self._heading_height)
        parts = [running_text(lines) for _, lines in by_size]
        if parts and (label := parse_label(parts[0])):
            parts[0] = label.rest
        box = union(self._boxes).grown(6)
        return Cut(self._mark.page, box, join_sentences(parts), self._figure)

    def _is_prose(self, line: Line, figures: list[Box]) -> bool:
        if line.box[:2] == self._mark.box[:2]:
            return True
        # Short lines inside a drawing name its parts.
        is_inside = any(box.holds_centre_of(line.box) for box in figures) and len(line.text) < 25
        has_words = _WORD.search(line.text) or line.text.endswith(".")
        return bool(has_words) and not is_inside and not _CAPTION.match(line.text)

    def _starts_section(self, line: Line, earlier: list[Line]) -> bool:
        if not earlier or is_admonition(line.text):
            return False
        is_title_going_on = earlier[-1].box.height > self._heading_height and (
            0 <= line.box.top - earlier[-1].box.top < 1.6 * line.box.height
        )
        is_large = line.box.height > self._heading_height and not is_title_going_on
        return is_large or (line.text[0].isupper() and names_front_matter(line.text))
