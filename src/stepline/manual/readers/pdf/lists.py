"""The numbered lists of a written PDF, and which of them may be steps."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from stepline.manual.readers.pdf.layout import is_in_margin
from stepline.manual.readers.pdf.numbering import Mark, counting_runs
from stepline.manual.readers.pdf.pages import Line, Page
from stepline.manual.structure.headings import Topic, caution_word, opens_caution, topic_of
from stepline.manual.structure.labels import Label, parse_label
from stepline.manual.structure.left_out import quoted
from stepline.manual.structure.phrasing import are_instructions, are_rules, may_be_instruction

# Type this much taller than the body's is a heading.
HEADING_SIZE = 1.18
WORD = re.compile(r"[^\W\d_]{2,}")
_CONTENTS_ENTRY = re.compile(r"(\. ?){4,}\s*\d+$")
# In line heights: how far a sub-step is from the item above it, sideways and down.
_MAX_INDENT, _MAX_DROP = 5, 5


class NumberedList(NamedTuple):
    """Numbers that count up. `lead_in` is a heading such as "Parts" and the lines below it."""

    marks: list[Mark]
    lead_in: list[Line]
    is_steps: bool


def numbered_lists(pages: Sequence[Page], body_height: int) -> Iterator[list[NumberedList]]:
    """For each way of writing numbers, the lists that use it."""
    for marks in _marks_by_style(pages):
        runs = [run for run in counting_runs(_without_tens(marks)) if len(run) > 1]
        lead_ins = [_lead_in(run[0], pages[run[0].page - 1], body_height) for run in runs]
        lists: list[NumberedList] = []
        for run, lead_in in zip(runs, lead_ins, strict=True):
            texts = [_first_words(mark, pages[mark.page - 1]) for mark in run]
            is_last_candidate = all(lead_ins) and run is runs[-1]
            is_needed = is_last_candidate and not any(found.is_steps for found in lists)
            lists.append(NumberedList(run, lead_in, _are_steps(texts, lead_in, is_needed)))
        yield lists


def section_name(heading: Line, page: Page) -> str:
    """A section's name, for the warning that it is left out."""
    return f"the section {quoted(heading.text)} on page {page.number_in_file}"


def _are_steps(texts: list[str], lead_in: list[Line], is_needed: bool) -> bool:
    """Whether a list holds steps. `is_needed` says that no other list could."""
    topic = topic_of(lead_in[0].text) if lead_in else None
    if topic in (Topic.HARDWARE, Topic.SUPPLIES):
        return are_instructions(texts, topic)
    if topic is not Topic.SAFETY:
        return topic is None
    # A warning that has a paragraph below its heading ends before the list starts.
    is_over = len(lead_in) > 1 and not lead_in[-1].text.endswith(":")
    is_one_caution = bool(caution_word(lead_in[0].text)) and are_instructions(texts, Topic.SUPPLIES)
    return is_over and (is_needed or is_one_caution) and not are_rules(texts)


def _marks_by_style(pages: Sequence[Page]) -> list[list[Mark]]:
    """The lines that start with a number, grouped by how it is written and by type size."""
    by_label: dict[str, list[Mark]] = defaultdict(list)
    for page in pages:
        labels = {line: label for line in page.lines if (label := parse_label(line.text))}
        sub_steps = _sub_steps(labels)
        for line, label in labels.items():
            if line in sub_steps or _CONTENTS_ENTRY.search(line.text):
                continue
            has_words = WORD.search(label.rest) and not is_in_margin(line.box, page)
            if label.style == "word" or has_words:
                # Keep only the number's box, so that a long line does not span two columns.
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


def _without_tens(marks: list[Mark]) -> list[Mark]:
    """Steps numbered 10, 20, 40 count as 1, 2, 3."""
    values = sorted({mark.value for mark in marks if mark.value and mark.value % 5 == 0})
    tens = [mark for mark in marks if mark.value in values]
    if len(values) < 3 or len(tens) < 0.75 * len(marks):
        return marks
    return [mark._replace(value=values.index(mark.value) + 1) for mark in tens]


def _sub_steps(labels: dict[Line, Label]) -> set[Line]:
    """Numbered lines packed under an instruction. Those with room for figures are steps."""
    found: set[Line] = set()
    lines = list(labels)
    for index, parent in enumerate(lines):
        if labels[parent].style != "mark" or not may_be_instruction(labels[parent].rest):
            continue
        height, children = parent.box.height, []
        for line in lines[index + 1 :]:
            indent = (line.box.left - parent.box.left) / height
            if not -_MAX_INDENT < indent < _MAX_INDENT:
                continue
            is_nested = indent > 0.6 or labels[line].style == "decimal"
            if not is_nested or HEADING_SIZE * line.box.height < height:
                break
            children.append(line)
        drops = [below.box.top - above.box.top for above, below in pairwise([parent, *children])]
        if children and labels[children[0]].value == 1 and max(drops) < _MAX_DROP * height:
            found.update(children)
    return found


def _lead_in(first: Mark, page: Page, body_height: int) -> list[Line]:
    """The lines from a heading such as "Parts", or else from a caution, down to a list."""
    above = [
        line
        for line in page.lines
        if line.box.top < first.box.top
        and line.box.left < first.box.right + 15 * body_height
        and first.box.left < line.box.right + 15 * body_height
    ]
    caution: list[Line] = []
    for index, line in reversed(list(enumerate(above))):
        if topic_of(line.text) and line.box.height >= 0.9 * first.box.height:
            return above[index:]
        if opens_caution(line.text):
            caution = above[index:]
        elif line.box.height > HEADING_SIZE * body_height or parse_label(line.text):
            break
    return caution


def _first_words(mark: Mark, page: Page) -> str:
    lines = (line for line in page.lines if line.box[:2] == mark.box[:2])
    return next((label.rest for line in lines if (label := parse_label(line.text))), "")
