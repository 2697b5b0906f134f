"""A plain text file as blocks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stepline._support.files import read_prose
from stepline.errors import InputError
from stepline.manual.structure.blocks import LEAD_IN_LEVEL, Block, Kind, join_sentences
from stepline.manual.structure.headings import (
    caution_word,
    names_steps,
    opens_caution_in_item,
    topic_of,
)
from stepline.manual.structure.labels import (
    counts_in_tens,
    parse_label,
    parse_letter_label,
    parse_outline_label,
)
from stepline.manual.structure.phrasing import SENTENCE_ENDS, may_be_instruction

_BULLET = re.compile(r"\s*(?:[-*+\u2013]\s+|[\u2022\u25cf\u25aa\u25e6\u30fb\u00b7]\s*)")
_HASHES = re.compile(r"(#{1,6}) ")
_MAX_NUMBER_GAP = 10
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


def blocks_from_lines(lines: list[str]) -> list[Block]:
    """See `text_blocks`."""
    lines = ["" if _RULE.fullmatch(line) else line.rstrip().expandtabs(4) for line in lines]
    counted = counted_bare_numbers(lines)
    items = [_list_item(line, index in counted) for index, line in enumerate(lines)]
    sub_steps = sub_step_lines(lines)
    if not any(items) and not any(parse_outline_label(lines[index]) for index in sub_steps):
        return _unmarked_blocks(lines)

    blocks: list[Block] = []
    open_block: Block | None = None
    next_numbers = _next_numbers(items)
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
        else:
            blocks.append(_unmarked_block(line, after_blank=not above))
            open_block = None
    return blocks


def counted_bare_numbers(lines: Sequence[str]) -> set[int]:
    """The indices of lines numbered without punctuation, like "2 Glue it".

    A line may also start with a quantity, like "2 screws", so the numbers must count up.
    """
    labels = {index: label for index, line in enumerate(lines) if (label := parse_label(line))}
    bare = {index: label for index, label in labels.items() if label.style == "bare"}
    if len(bare) > 1 and [label.value for label in bare.values()] == [*range(1, len(bare) + 1)]:
        return set(bare)
    if len(bare) < len(labels):
        return set()
    # If not all such lines count up, try only those that read as instructions.
    values = {index: label.value for index, label in bare.items() if may_be_instruction(label.rest)}
    if counts_in_tens([label.value for label in bare.values()]) and len(values) > len(bare) / 2:
        return set(bare)
    counts = len(values) > 1 and list(values.values()) == [*range(1, len(values) + 1)]
    return set(values) if counts else set()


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
    if bullet := _BULLET.match(line):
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
    if not 0 < previous.number < item.number - _MAX_NUMBER_GAP:
        return False
    if previous.number < next_number:
        return next_number < item.number
    return not counts_in_tens([previous.number, item.number]) or previous.number < 10


def is_heading(line: str) -> bool:
    """Whether a line that is not empty opens a section or a caution."""
    text = line.strip()
    is_lead_in = text.endswith(":") and len(text) < 40
    is_known = topic_of(text) or names_steps(text) or caution_word(text)
    if text[0].islower():
        return is_lead_in and bool(is_known)
    return bool(_HASHES.match(line)) or is_lead_in or bool(is_known)


def _unmarked_block(line: str, after_blank: bool) -> Block:
    if not is_heading(line):
        return Block(Kind.PARAGRAPH, line, after_blank=after_blank)
    level = len(hashes[1]) if (hashes := _HASHES.match(line)) else LEAD_IN_LEVEL
    return Block(Kind.HEADING, line.lstrip("# "), level=level, after_blank=after_blank)


def _unmarked_blocks(lines: list[str]) -> list[Block]:
    groups = [text.split("\n") for text in re.split(r"\n{2,}", "\n".join(lines).strip()) if text]
    blocks: list[Block] = []
    for group in groups:
        for previous, line in zip(["", *group], group, strict=False):
            is_wrapped = line.lstrip()[0].islower() and len(previous) >= 50
            if is_wrapped and not previous.endswith(SENTENCE_ENDS):
                blocks[-1].text += f" {line}"
            else:
                blocks.append(_unmarked_block(line, after_blank=bool(blocks) and not previous))
    # A lone line with no full stop, set apart above lines or sentences, is the title.
    is_lone = len(groups) > 1 and len(groups[0]) == 1 and blocks[0].kind is Kind.PARAGRAPH
    if is_lone and not blocks[0].text.endswith(SENTENCE_ENDS):
        ends = (*SENTENCE_ENDS, ":")
        if all(len(group) > 1 or group[0].endswith(ends) for group in groups[1:]):
            blocks[0].kind = Kind.TITLE
    return blocks
