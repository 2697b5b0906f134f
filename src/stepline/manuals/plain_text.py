"""A plain text file as blocks."""

import re
from itertools import pairwise
from pathlib import Path

from stepline._files import read_prose
from stepline.errors import InputError
from stepline.manuals.labels import Label, names_front_matter, names_steps, parse_label
from stepline.manuals.lists import LEAD_IN_LEVEL, Block, Kind, join_sentences

_BULLET = re.compile(r"\s*(?:[-*+\u2013]\s+|[\u2022\u25cf\u25aa\u25e6\u30fb\u00b7]\s*)")
_MAX_NUMBER_GAP = 10
_MAX_BYTES, _MAX_LINES = 5_000_000, 20_000
_RULE = re.compile(r"\s*[-=_*~]{3,}\s*")
_SENTENCE_ENDS = (".", "!", "?", "\u3002")


def text_blocks(path: Path) -> list[Block]:
    """A list's items with their wrapped lines joined; with no markers, a block for each line."""
    return blocks_from_lines(read_manual_text(path).split("\n"))


def read_manual_text(path: Path) -> str:
    """Within limits that keep the search for steps quick."""
    text = read_prose(path, _MAX_BYTES)
    if text.count("\n") > _MAX_LINES:
        raise InputError(path, f"a manual may have {_MAX_LINES:,} lines at most")
    return text


def blocks_from_lines(lines: list[str]) -> list[Block]:
    """See `text_blocks`."""
    lines = ["" if _RULE.fullmatch(line) else line.rstrip() for line in lines]
    # "2 screws" and "2.5 Amps" start lines too, so such numbers count only if they count up.
    labels = [label for line in lines if (label := parse_label(line))]
    doubtful = {style for style in ("bare", "decimal") if not _counts_up(labels, style)}
    items = [_list_item(line, doubtful) for line in lines]
    if "decimal" not in doubtful:
        items = _with_parents_as_headings(lines, items)
    if not any(items):
        return _unmarked_blocks(lines)

    blocks: list[Block] = []
    open_item, open_indent, after_blank = None, 0, False
    for line, item in zip(lines, items, strict=True):
        indent = len(line) - len(line.lstrip())
        is_inside = open_item is not None and indent > open_indent
        if not line:
            after_blank = True
            continue
        # A wrapped line may start with a number, as in "heat to / 180. Then".
        if item and open_item and 0 < open_item.number < item.number - _MAX_NUMBER_GAP:
            item = item if after_blank else None
        if item and open_item and is_inside and item.kind is Kind.BULLET:
            open_item.text = join_sentences([open_item.text, item.text])
        elif item:
            blocks.append(item)
            open_item, open_indent = item, indent
        elif open_item and (is_inside or not (after_blank or _is_heading(line))):
            open_item.text += f" {line.strip()}"
        else:
            blocks.append(_unmarked_block(line))
            open_item = None
        after_blank = False
    return blocks


def _counts_up(labels: list[Label], style: str) -> bool:
    values = [label.value for label in labels if label.style == style]
    may_restart = style == "decimal"
    follows = (b == a + 1 or (b == 1 and may_restart) for a, b in pairwise([0, *values]))
    return len(values) > 1 and all(follows)


def _with_parents_as_headings(lines: list[str], items: list[Block | None]) -> list[Block | None]:
    """Above 2.1 and 2.2, the item 2 is a heading."""
    parents = {line.split(".")[0].strip() for line in lines if _style(line) == "decimal"}
    return [
        Block(Kind.HEADING, item.text, level=1)
        if item and _style(line) != "decimal" and str(item.number) in parents
        else item
        for line, item in zip(lines, items, strict=True)
    ]


def _style(line: str) -> str | None:
    label = parse_label(line)
    return label.style if label else None


def _list_item(line: str, doubtful_styles: set[str]) -> Block | None:
    if bullet := _BULLET.match(line):
        return Block(Kind.BULLET, line[bullet.end() :])
    label = parse_label(line)
    if label is None or label.style in doubtful_styles:
        return None
    return Block(
        Kind.NUMBERED, line.strip() if label.style == "word" else label.rest, number=label.value
    )


def _is_heading(line: str) -> bool:
    is_lead_in = line.endswith(":") and len(line) < 40
    return line.startswith("# ") or (
        not line[0].islower() and (is_lead_in or names_front_matter(line) or names_steps(line))
    )


def _unmarked_block(line: str) -> Block:
    if not _is_heading(line):
        return Block(Kind.PARAGRAPH, line)
    return Block(Kind.HEADING, line.lstrip("# "), level=1 if line[0] == "#" else LEAD_IN_LEVEL)


def _unmarked_blocks(lines: list[str]) -> list[Block]:
    groups = [text.split("\n") for text in re.split(r"\n{2,}", "\n".join(lines).strip()) if text]
    # A lone line with no full stop, set apart above lines or sentences, is the title.
    if len(groups) > 1 and len(groups[0]) == 1 and not groups[0][0].endswith(_SENTENCE_ENDS):
        rest = groups[1:]
        if all(len(group) > 1 or group[0].endswith(_SENTENCE_ENDS) for group in rest):
            groups = rest
    blocks: list[Block] = []
    for group in groups:
        for previous, line in zip(["", *group], group, strict=False):
            is_wrapped = line.lstrip()[0].islower() and len(previous) >= 50
            if is_wrapped and not previous.endswith(_SENTENCE_ENDS):
                blocks[-1].text += f" {line}"
            else:
                blocks.append(_unmarked_block(line))
    return blocks
