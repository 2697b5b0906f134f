"""A table's rows as blocks: numbered items if they are steps, and paragraphs if they are parts."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from stepline.manual.structure.blocks import PARTS_MARKER, ROW_MARKER, Block, Kind, join_sentences
from stepline.manual.structure.headings import Topic, topic_of
from stepline.manual.structure.labels import counts_in_tens, parse_label, parse_outline_label
from stepline.manual.structure.phrasing import are_instructions

_QUANTITY = re.compile(
    r"\W*(qty|quantity|amount|count|pcs|menge|anzahl|stück|qté|quantité|cantidad|quantità|aantal"
    r"|кол-во|количество|数量|수량)\W*",
    re.IGNORECASE,
)
_STEP_COLUMN = re.compile(r"\b(step|action|instruction|task|operation|procedure)s?\b", re.I)
_MAX_HEADER_LENGTH = 30


class Row(NamedTuple):
    """The texts of a row's cells, its pictures, and the number that Word gives it, or 0."""

    texts: list[str]
    pictures: list[Path]
    number: int = 0


def table_blocks(rows: Sequence[Row]) -> list[Block]:
    """A block for each row. The header of a table of steps is left out."""
    items = [_item(row) for row in rows]
    has_header = len(rows) > 1 and items[0] is None and _may_be_header(rows[0])
    header = rows[0].texts if has_header else []
    if not _are_steps([item for item in items if item], header):
        marker = PARTS_MARKER if _announces_parts(header) else ROW_MARKER
        return [_paragraph(row, marker) for row in rows]
    blocks = [item or _paragraph(row, ROW_MARKER) for item, row in zip(items, rows, strict=True)]
    return blocks[has_header:]


def _announces_parts(header: Sequence[str]) -> bool:
    names_parts = any(
        _QUANTITY.fullmatch(title) or topic_of(title) is Topic.SUPPLIES for title in header
    )
    return names_parts and not any(map(_STEP_COLUMN.search, header))


def _may_be_header(row: Row) -> bool:
    is_short = all(len(text) < _MAX_HEADER_LENGTH for text in row.texts)
    return is_short and not row.pictures and not any(text.endswith(".") for text in row.texts[1:])


def _paragraph(row: Row, marker: str) -> Block:
    return Block(Kind.PARAGRAPH, join_sentences(row.texts), row.pictures, marker=marker)


def _item(row: Row) -> Block | None:
    first, *others = [text for text in row.texts if text] or [""]
    if row.number:
        number, text = row.number, first
    elif outline := parse_outline_label(f"{first} {' '.join(others)}"):
        number, text = outline.numbers[-1], first.partition(" ")[2]
    elif label := parse_label(first):
        number, text = label.value, label.rest
    else:
        return None
    text = join_sentences([text, *others])
    return Block(Kind.NUMBERED, text, row.pictures, number=number, marker=ROW_MARKER)


def _are_steps(items: Sequence[Block], header: Sequence[str]) -> bool:
    if not items or (header and _QUANTITY.fullmatch(header[0])):
        return False
    texts, numbers = [item.text for item in items], [item.number for item in items]
    if any(map(_STEP_COLUMN.search, header)) or are_instructions(texts, Topic.SUPPLIES):
        return True
    if _announces_parts(header):
        return are_instructions(texts)
    is_lone_quantity = len(items) == 1 and texts[0][:1].islower()
    counts_up = (
        all(after == before + 1 or after == 1 < before for before, after in pairwise(numbers))
        and not is_lone_quantity
    )
    return counts_up or (counts_in_tens(numbers) and len(numbers) > 2) or are_instructions(texts)
