"""Cutting a manual of numbered paragraphs and their figures."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from stepline.manual.readers.pdf.blocks import PageBlocks
from stepline.manual.readers.pdf.cuts import Cut, Cutting, Figure, running_text
from stepline.manual.readers.pdf.geometry import Box, union
from stepline.manual.readers.pdf.lists import (
    HEADING_SIZE,
    WORD,
    NumberedList,
    numbered_lists,
    section_name,
)
from stepline.manual.readers.pdf.numbering import Mark, missing_numbers
from stepline.manual.readers.pdf.pages import Line, Page
from stepline.manual.readers.pdf.run_on import run_on_cuttings
from stepline.manual.structure.blocks import join_sentences
from stepline.manual.structure.headings import opens_caution, topic_of
from stepline.manual.structure.labels import parse_label

_MAX_CAUTION_LINES = 5
_CAPTION = re.compile(r"(fig(ure|ura)?|abb(ildung)?|photo|image|picture|bild)\.? ?\d", re.I)


def cut_written(pages: Sequence[Page]) -> Cutting:
    """Find the numbered list that is the steps, and give each item its text and its figure."""
    body_height = _body_height(pages)
    styles = [
        _cut_lists(pages, lists, body_height)
        for lists in numbered_lists(pages, body_height)
        if any(found.is_steps for found in lists)
    ]
    return max([*styles, *run_on_cuttings(pages)], key=_likeness_to_steps, default=Cutting())


def _body_height(pages: Sequence[Page]) -> int:
    letters: Counter[int] = Counter()
    for page in pages:
        for line in page.lines:
            letters[line.box.height] += len(line.text)
    return letters.most_common(1)[0][0] if letters else 0


def _likeness_to_steps(cutting: Cutting) -> float:
    # Chapters are numbered too, but are few; a legend's entries have few words and no figures.
    return sum(min(len(cut.text) / 40, 1) + 2 * bool(cut.figure) for cut in cutting.cuts)


def _cut_lists(pages: Sequence[Page], lists: list[NumberedList], body_height: int) -> Cutting:
    steps = [found for found in lists if found.is_steps]
    cutting = _cut_runs(pages, [found.marks for found in steps], body_height)
    skipped = [
        section_name(found.lead_in[0], pages[found.marks[0].page - 1])
        for found in lists
        if not found.is_steps
    ]
    cutting.left_out = list(dict.fromkeys([*skipped, *cutting.left_out]))
    # A caution with no step above it is for the step below.
    lead_in = steps[0].lead_in
    if 0 < len(lead_in) <= _MAX_CAUTION_LINES and opens_caution(lead_in[0].text):
        for cut in cutting.cuts[:1]:
            cut.text = join_sentences([cut.text, running_text(lead_in)])
    return cutting


def _cut_runs(pages: Sequence[Page], runs: list[list[Mark]], body_height: int) -> Cutting:
    marks = [mark for run in runs for mark in run]
    drafts = _draft_steps(pages, marks, body_height)
    cuts = {mark: draft.finish() for mark, draft in drafts.items()}
    cutting = Cutting(number_height_px=median(mark.box.height for mark in marks))
    cutting.left_out = [draft.next_section for draft in drafts.values() if draft.next_section]
    is_illustrated = sum(bool(cut.figure) for cut in cuts.values()) > len(cuts) / 4
    has_sentences = any(map(_is_sentence, cuts.values()))
    for run in runs:
        page = pages[run[0].page - 1].number_in_file
        # Beside illustrated lists, a list with no figure at all holds warnings or parts.
        if is_illustrated and not any(cuts[mark].figure for mark in run):
            cutting.warnings.append(f"left out a list without figures on page {page}")
        elif has_sentences and not any(
            _is_sentence(cuts[mark]) or cuts[mark].figure for mark in run
        ):
            cutting.warnings.append(f"left out a list of names on page {page}")
        else:
            cutting.add_run([cuts[mark] for mark in run], page)
            cutting.warn_of_missing(missing_numbers(run))
    return cutting


def _is_sentence(cut: Cut) -> bool:
    return len(cut.text) > 25 or cut.text.endswith((".", "!", "\u3002"))


def _draft_steps(
    pages: Sequence[Page], marks: list[Mark], body_height: int
) -> dict[Mark, "_Draft"]:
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
        for mark, (body, above) in zip(
            on_page, layout.regions(on_page, figures_above), strict=True
        ):
            if draft and mark.value > 1:
                draft.take(layout, above)
            draft = drafts[mark] = _Draft(mark, body_height)
            draft.take(layout, body)
    return drafts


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
        self._heading_height = HEADING_SIZE * body_height
        self._lines: list[Line] = []
        self._boxes = [mark.box]
        self._figure: Figure | None = None
        self._ended = False
        self.next_section: str | None = None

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
        ordered = _column_by_column(prose, region.left if self._lines else self._mark.box.right)
        for line in ordered:
            if self._starts_section(line, self._lines + lines):
                figures = [
                    box for box in figures if box.top < line.box.top or box.right < line.box.left
                ]
                self._ended = True
                # A heading with nothing below it is that of the next steps.
                if line is not ordered[-1]:
                    self.next_section = section_name(line, layout.page)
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
        has_words = WORD.search(line.text) or line.text.endswith(".")
        return bool(has_words) and not is_inside and not _CAPTION.match(line.text)

    def _starts_section(self, line: Line, earlier: list[Line]) -> bool:
        if not earlier or opens_caution(line.text):
            return False
        is_title_going_on = earlier[-1].box.height > self._heading_height and (
            0 <= line.box.top - earlier[-1].box.top < 1.6 * line.box.height
        )
        is_large = line.box.height > self._heading_height and not is_title_going_on
        return is_large or (line.text[0].isupper() and topic_of(line.text) is not None)
