"""A plain text file as blocks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from stepline._support.files import read_prose, without_invisibles
from stepline.errors import InputError
from stepline.manual.structure.blocks import LEAD_IN_LEVEL, Block, Kind, Picture, join_sentences
from stepline.manual.structure.caution_words import caution_word, opens_caution_in_item
from stepline.manual.structure.instructions import starts_with_verb
from stepline.manual.structure.labels import (
    MAX_NUMBER_GAP,
    counts_in_tens,
    parse_label,
    parse_letter_label,
    parse_outline_label,
)
from stepline.manual.structure.phrasing import CLAUSE_ENDS, SENTENCE_ENDS
from stepline.manual.structure.roles import counted_bare_numbers
from stepline.manual.structure.topics import topic_of

BULLET = re.compile(r"\s*(?:[-*+\u2013]\s+|[\u2022\u25a0-\u25ff\u2610\u27a2\u30fb\u00b7]\s*)")
_TIGHT_BULLET = re.compile(r"^(\s*-)(?=[^\W\d_]{2})")
# Copied out of Word, a bullet is its letter in Symbol, Courier or Wingdings, and a tab.
_COPIED_BULLET = re.compile(r"^(\s*)[o\u00a7\uf020-\uf0ff] *\t")
_HASHES = re.compile(r"(#{1,6})(?: |(?<=##)(?=\w))")
_MIN_WRAP_WIDTH = 50
_MAX_BYTES, _MAX_LINES = 5_000_000, 20_000
_RULE = re.compile(r"\s*[-=_*~:]{3,}\s*")


def text_blocks(path: Path) -> list[Block]:
    """A list's items with their wrapped lines joined; with no markers, a block for each line."""
    return blocks_from_lines(read_manual_text(path).split("\n"))


def read_manual_text(path: Path) -> str:
    """Read a text manual, within size limits that keep the search for steps quick."""
    text = read_prose(path, _MAX_BYTES)
    if text.count("\n") > _MAX_LINES:
        raise InputError(path, f"a manual may have {_MAX_LINES:,} lines at most")
    return text


def typed_blocks(text: str, pictures: Sequence[Picture] = (), indent: int = 0) -> list[Block]:
    """A paragraph, whose numbers and bullets may have been typed."""
    text = without_invisibles(text).replace("\v", "\n").replace("\r", "\n")
    blocks = blocks_from_lines(text.split("\n")) if text.strip() else []
    if pictures:
        blocks = blocks or [Block(Kind.PARAGRAPH)]
        blocks[-1].pictures = list(pictures)
    return [replace(block, indent=block.indent + indent) for block in blocks]


def blocks_from_lines(lines: list[str]) -> list[Block]:
    """See `text_blocks`."""
    lines = [_COPIED_BULLET.sub("\\1\u2022 ", line) for line in lines]
    lines = ["" if _RULE.fullmatch(line) else line.rstrip().expandtabs(4) for line in lines]
    if sum(bool(_TIGHT_BULLET.match(line)) for line in lines) > 1:
        lines = [_TIGHT_BULLET.sub(r"\1 ", line) for line in lines]
    counted = counted_bare_numbers(lines)
    items = [_list_item(line, index in counted) for index, line in enumerate(lines)]
    sub_steps = sub_step_lines(lines)
    if not any(items) and not any(parse_outline_label(lines[index]) for index in sub_steps):
        return _unmarked_blocks(lines)

    blocks: list[Block] = []
    open_block: Block | None = None
    next_numbers, wrapped = _next_numbers(items), _wrapped_lines(lines)
    for index, (line, item) in enumerate(zip(lines, items, strict=True)):
        if not line:
            continue
        above = lines[index - 1] if index else "-"
        indent = len(line) - len(line.lstrip())
        if item and open_block and _is_wrapped(item, open_block, above, next_numbers[index]):
            item = None
        elif not item and index in sub_steps:
            item = Block(Kind.PARAGRAPH, line.strip())
        is_inside = open_block is not None and indent > open_block.indent
        if item:
            open_block = replace(item, indent=indent, after_blank=not above)
            blocks.append(open_block)
        elif open_block and (is_inside or (above and not is_heading(line))):
            open_block.text = (
                join_sentences([open_block.text, line])
                if opens_caution_in_item(line)
                else f"{open_block.text} {line.strip()}"
            )
        elif index in wrapped and blocks and blocks[-1].kind is Kind.PARAGRAPH:
            blocks[-1].text += f" {line}"
        else:
            blocks.append(_unmarked_block(line, after_blank=not above))
            open_block = None
    return blocks


def sub_step_lines(lines: Sequence[str]) -> set[int]:
    """The indices of lines like "b. Glue it" or "2.2 Glue it", whose count has begun above."""
    indices = set()
    outline_numbers: set[tuple[int, ...]] = set()
    has_letters = False
    for index, line in enumerate(lines):
        starts_paragraph = not (index and lines[index - 1])
        if outline := parse_outline_label(line):
            if starts_paragraph or outline.counts_on(outline_numbers):
                outline_numbers.add(outline.numbers)
                indices.add(index)
        elif letter := parse_letter_label(line):
            has_letters = has_letters or letter.is_first or starts_paragraph
            if has_letters:
                indices.add(index)
    return indices


def _list_item(line: str, is_counted: bool) -> Block | None:
    if bullet := BULLET.match(line):
        return Block(Kind.BULLET, line[bullet.end() :])
    label = parse_label(line)
    if label is None or label.style == "decimal" or (label.style == "bare" and not is_counted):
        return None
    text = line.strip() if label.style == "word" else label.rest
    return Block(Kind.NUMBERED, text, number=label.value, marker=label.marker)


def _next_numbers(items: Sequence[Block | None]) -> list[int]:
    """For each line, the number of the next numbered one, or 0."""
    numbers = [0]
    for item in reversed(items[1:]):
        numbers.append(item.number if item and item.number else numbers[-1])
    return numbers[::-1]


def _is_wrapped(item: Block, previous: Block, line_above: str, next_number: int) -> bool:
    """A wrapped line may start with a number, as in "heat to / 180. Then"."""
    if not line_above or line_above.endswith(SENTENCE_ENDS) or item.marker == "word":
        return False
    if not 0 < previous.number < item.number - MAX_NUMBER_GAP:
        return False
    if previous.number < next_number:
        return next_number < item.number
    return not counts_in_tens([previous.number, item.number]) or previous.number < 10


def is_heading(line: str) -> bool:
    """Whether a line that is not empty opens a section or a caution."""
    text = line.strip()
    is_lead_in = text.endswith(":") and len(text) < 40
    is_known = topic_of(text) or caution_word(text)
    if text[0].islower():
        return is_lead_in and bool(is_known)
    return bool(_HASHES.match(line)) or is_lead_in or bool(is_known)


def _unmarked_block(line: str, after_blank: bool) -> Block:
    if not is_heading(line):
        return Block(Kind.PARAGRAPH, line, after_blank=after_blank)
    level = len(hashes[1]) if (hashes := _HASHES.match(line)) else LEAD_IN_LEVEL
    return Block(Kind.HEADING, line.lstrip("# "), level=level, after_blank=after_blank)


def _wrapped_lines(lines: Sequence[str]) -> set[int]:
    """The indices of the lines that go on with a paragraph, and are no steps of their own."""
    passages = [
        list(indices)
        for has_text, indices in groupby(range(len(lines)), lambda index: bool(lines[index]))
        if has_text
    ]
    wrapped = set()
    for passage in passages:
        width = max(len(lines[index]) for index in passage)
        is_prose = lines[passage[-1]].endswith(CLAUSE_ENDS)
        is_lower_case = not is_prose and all(
            lines[index].lstrip()[0].islower() for index in passage
        )
        full = [
            at
            for at in passage[1:]
            if len(lines[at - 1]) >= _MIN_WRAP_WIDTH and not is_heading(lines[at])
        ]
        unfinished = [
            at
            for at in full
            if not lines[at - 1].endswith(CLAUSE_ENDS)
            and (lines[at].lstrip()[0].islower() or (is_prose and not starts_with_verb(lines[at])))
        ]
        wrapped.update([] if is_lower_case else unfinished)
        # A sentence that starts with a capital may be broken anywhere, as around a link.
        if is_prose and lines[passage[0]].lstrip()[0].isupper():
            wrapped.update(
                at
                for at in passage[1:]
                if lines[at][0].islower()
                and not (lines[at - 1].endswith(CLAUSE_ENDS) or is_heading(lines[at - 1]))
                and not starts_with_verb(lines[at])
            )
        # In a paragraph that is wrapped, a sentence may happen to end where a line does.
        if unfinished and is_prose and len(passages) > 2:
            wrapped.update(at for at in full if len(lines[at - 1]) > 0.8 * width)
    return wrapped


def _unmarked_blocks(lines: list[str]) -> list[Block]:
    groups = [text.split("\n") for text in re.split(r"\n{2,}", "\n".join(lines).strip()) if text]
    blocks: list[Block] = []
    wrapped = _wrapped_lines(lines)
    for index, line in enumerate(lines):
        if index in wrapped:
            blocks[-1].text += f" {line}"
        elif line:
            blocks.append(_unmarked_block(line, after_blank=bool(blocks) and not lines[index - 1]))
    # A lone line with no full stop, set apart above lines or sentences, is the title.
    is_lone = len(groups) > 1 and len(groups[0]) == 1 and blocks[0].kind is Kind.PARAGRAPH
    if (
        is_lone
        and not blocks[0].text.endswith(SENTENCE_ENDS)
        and all(len(group) > 1 or group[0].endswith(CLAUSE_ENDS) for group in groups[1:])
    ):
        blocks[0].kind = Kind.TITLE
    return blocks
