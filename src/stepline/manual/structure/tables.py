"""A table as blocks: an item for each row, or its cells in turn if it only lays out the page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from stepline.manual.structure.blocks import (
    BOLD_LEVEL,
    COLUMN_MARKER,
    LEAD_IN_LEVEL,
    PARTS_MARKER,
    ROW_MARKER,
    Block,
    Kind,
    has_figure,
    text_first,
)
from stepline.manual.structure.caution_words import opens_caution
from stepline.manual.structure.columns import (
    Cell,
    Columns,
    Row,
    cell_label,
    cell_text,
    find_columns,
    find_header,
    supply_in,
)
from stepline.manual.structure.instructions import instructs
from stepline.manual.structure.phrasing import is_name

_TOTAL = re.compile(r"(?:total|sum|summe|gesamt|итого|合計)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\W*(?:n/?a|none)?\W*", re.IGNORECASE)


def table_blocks(rows: Sequence[Row]) -> list[Block]:
    """The blocks of a table whose cells have been read like the rest of the document."""
    rows = [
        row for row in rows if any(block.text or block.pictures for cell in row for block in cell)
    ]
    width = max(map(len, rows), default=0)
    rows = [[*row, *[[]] * (width - len(row))] for row in rows]
    header = find_header(rows)
    above, body = ([], rows) if header is None else (rows[:header], rows[header + 1 :])
    titles = [""] * width if header is None else list(map(cell_text, rows[header]))
    columns = find_columns(titles, body)
    if _is_grid(rows):
        blocks = list(_grid_blocks(rows))
    elif columns.number is None and (len(rows) == 1 or _is_layout(body)):
        blocks = [block for row in rows for block in _layout_blocks(row)]
    else:
        blocks = [block for row in above for block in _layout_blocks(row)]
        end = _end_of_steps(body, columns.number)
        items = [block for row in body[:end] for block in _row_blocks(row, titles, columns)]
        _mend_unnumbered_rows(items)
        blocks += items
        blocks += [Block(Kind.ASIDE, name, marker=COLUMN_MARKER) for name in columns.left_out]
        below = (" ".join(filter(None, map(cell_text, row))) for row in body[end:])
        blocks += [Block(Kind.ASIDE, text, marker=ROW_MARKER) for text in below]
    for block in blocks[:1]:
        block.after_blank = True
    return blocks


def _end_of_steps(rows: Sequence[Row], column: int | None) -> int:
    """A form goes on below its steps, with words such as "Approved by" in the column of numbers."""
    if column is None:
        return len(rows)
    last = max(at for at, row in enumerate(rows) if cell_label(row[column]))
    texts = ((at, cell_text(rows[at][column])) for at in range(last + 1, len(rows)))
    ends = (at for at, text in texts if text and is_name(text) and not opens_caution(text))
    return next(ends, len(rows))


def _mend_unnumbered_rows(items: Sequence[Block]) -> None:
    """A row without a number goes on with the one above, unless it is a step or a signature."""
    numbered = [at for at, block in enumerate(items) if block.kind is Kind.NUMBERED]
    if not numbered:
        return
    # The first step's number may have been left blank.
    first = items[numbered[0]]
    if numbered[0] == 1 and first.number == 2 and items[0].kind is Kind.PARAGRAPH:
        items[0].kind, items[0].number = Kind.NUMBERED, 1
    for block in items[numbered[-1] + 1 :]:
        if block.kind is Kind.PARAGRAPH and not block.pictures and is_name(block.text):
            block.kind, block.marker = Kind.ASIDE, ROW_MARKER


def _is_grid(rows: Sequence[Row]) -> bool:
    """Whether steps stand side by side: a row has several numbered cells, or several pictures."""

    def has_several_steps(row: Row) -> bool:
        numbers = [cell[0].count for cell in map(_texts, row) if cell and cell[0].count is not None]
        return len(set(numbers)) == len(numbers) > 1 and all(cell_text(cell) for cell in row[:2])

    def is_pictures(row: Row) -> bool:
        return sum(map(has_figure, row)) > 1 and not any(map(cell_text, row))

    def is_captioned(row: Row) -> bool:
        return sum(has_figure(cell) and bool(cell_text(cell)) for cell in row) > 1

    several = sum(has_several_steps(row) or is_pictures(row) or is_captioned(row) for row in rows)
    # In a table of steps, the cells beside a step may have numbered lists of their own.
    numbers = [block.count for row in rows for cell in row for block in _items(cell)[:1]]
    return 3 * several >= len(rows) > 0 and len(set(numbers)) == len(numbers)


def _texts(cell: Cell) -> list[Block]:
    return [block for block in cell if block.text]


def _grid_blocks(rows: Sequence[Row]) -> Iterator[Block]:
    """A row of pictures pairs up with the row of words above or below it."""
    pending = list(rows)
    while pending:
        band = [pending.pop(0)]
        if pending and any(map(cell_text, band[0])) != any(map(cell_text, pending[0])):
            band.append(pending.pop(0))
        for cells in zip(*band, strict=True):
            yield from text_first([block for cell in cells for block in cell])


def _is_layout(rows: Sequence[Row]) -> bool:
    """Whether it is a frame around a list or around sections, and its rows are no steps."""
    cells = [cell for row in rows for cell in row]
    has_structure = any(
        any(block.kind is Kind.HEADING and block.level < BOLD_LEVEL for block in cell)
        or any(b.count == (a.count or 0) + 1 > 1 for a, b in pairwise(_items(cell)))
        for cell in cells
    )
    lists = [cell for cell in cells if sum(block.kind is Kind.BULLET for block in cell) > 1]
    is_one_list = 0 < len(lists) < len(rows) / 2 and sum(map(len, lists)) > len(rows)
    return has_structure or is_one_list


def _items(cell: Cell) -> list[Block]:
    return [block for block in cell if block.count is not None]


def _layout_blocks(row: Row) -> list[Block]:
    """A short first cell, such as "Procedure", heads the others."""
    first, *others = [cell for cell in row if cell] or [[]]
    is_label = len(first) == 1 and not first[0].is_item and is_name(first[0].text)
    if is_label and first[0].text and any(map(cell_text, others)):
        first = [replace(first[0], kind=Kind.HEADING, level=LEAD_IN_LEVEL)]
    return [block for cell in (first, *others) for block in cell]


def _row_blocks(row: Row, titles: Sequence[str], columns: Columns) -> list[Block]:
    item = Block(Kind.BULLET, marker=PARTS_MARKER if columns.are_parts else ROW_MARKER)
    texts = list(map(cell_text, row))
    item.supply = supply_in(texts, titles)
    label = None if columns.number is None else cell_label(row[columns.number])
    for index in columns.words:
        text = label.rest if label and index == columns.number else texts[index]
        if _PLACEHOLDER.fullmatch(text):
            continue
        if index in columns.cautions:
            text = text if opens_caution(text) else f"{titles[index].rstrip(':')}: {text}"
            item.cautions.append(text)
        item.title = text if index == columns.title else item.title
        item.absorb([Block(Kind.PARAGRAPH, text)])
    blocks = [block for cell in row for block in cell]
    item.pictures = [picture for block in blocks for picture in block.pictures]
    item.places = [place for block in blocks for place in block.places]
    filled = [index for index, text in enumerate(texts) if text]
    if columns.are_parts:
        item.text = " ".join(texts[index] for index in filled if index != columns.number)
    elif label:
        item.kind, item.number, item.label = Kind.NUMBERED, label.value, label.printed
    elif (
        filled == [columns.first] and columns.first not in columns.words[-1:] and not item.pictures
    ):
        text = texts[columns.first]
        is_heading = len(text) < 60 and not opens_caution(text) and not text.endswith(".")
        if is_heading and (columns.number is not None or not instructs(text)):
            return [Block(Kind.HEADING, text, level=BOLD_LEVEL - 1, places=item.places)]
        return [Block(Kind.PARAGRAPH, text, marker=ROW_MARKER, places=item.places)]
    elif _TOTAL.match(" ".join(filter(None, texts))):
        return []
    elif columns.number is not None or not item.text:
        # It goes on with the row above.
        item.kind = Kind.PARAGRAPH
    return [item] if item.text or item.pictures else []
