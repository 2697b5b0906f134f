"""Finding the steps among the headings, list items and paragraphs of a text."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from stepline.manual import Step
from stepline.manuals.labels import names_front_matter, parse_label

_logger = logging.getLogger(__name__)

# A line such as "Tools:" opens a section, below the six levels of Markdown's headings.
LEAD_IN_LEVEL = 7


class Kind(Enum):
    """What a block of text is."""

    HEADING = auto()
    NUMBERED = auto()
    BULLET = auto()
    PARAGRAPH = auto()


_ITEMS = (Kind.NUMBERED, Kind.BULLET)


@dataclass
class Block:
    """A heading with its level, a list item with its number but no marker, or a paragraph."""

    kind: Kind
    text: str = ""
    pictures: list[Path] = field(default_factory=list)
    level: int = 0
    number: int = 0


def steps_from_blocks(blocks: Sequence[Block], source: Path) -> list[Step]:
    """The most explicit kind of list is the steps, unless another has most of the pictures."""
    blocks = _without_front_matter(blocks)
    readings = [_grouped(blocks, starts) for starts in _possible_starts(blocks) if starts]
    if not readings:
        return []
    pictured = [sum(any(b.pictures for b in group) for group in groups) for groups in readings]
    enough = max(pictured) // 2 + 1 if max(pictured) > 1 else 0
    groups = next(
        groups for groups, count in zip(readings, pictured, strict=True) if count >= enough
    )

    used = {id(block) for group in groups for block in group}
    unused = [block for block in blocks if block.kind in _ITEMS and id(block) not in used]
    if unused:
        _logger.warning("%s: not taken as steps: the list with %.40r", source, unused[0].text)
    if len(groups) == 1:
        _logger.warning("%s: found only one step; start each step on a new line", source)
    contents = [content for content in map(_text_and_picture, groups) if any(content)]
    return [
        Step(number=number, text=text, image=image)
        for number, (text, image) in enumerate(contents, 1)
    ]


def _grouped(blocks: Sequence[Block], starts: list[int]) -> list[list[Block]]:
    """For each start, the blocks of its step: those after it, and pictures that head the steps."""
    groups = []
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        first = blocks[start]
        groups.append([first])
        label = parse_label(first.text)
        has_words = bool(label.rest if label else first.text)
        for block in blocks[start + 1 : end]:
            if 0 < block.level <= (first.level or LEAD_IN_LEVEL - 1):
                break
            # Words after the last item of a list close it, or open the next.
            is_last = end is None or blocks[end].number == 1
            if block.text and is_last and not first.level and has_words:
                break
            groups[-1].append(block)
    above = [blocks[start - 1] for start in starts if start and not blocks[start - 1].text]
    if len(above) == len(starts) and not any(block.pictures for block in groups[-1]):
        return [
            [group[0], picture, *group[1:]] for group, picture in zip(groups, above, strict=True)
        ]
    return groups


def _text_and_picture(group: list[Block]) -> tuple[str, Path | None]:
    first, *rest = group
    label = parse_label(first.text)
    is_labelled = label and (label.style == "word" or (first.level and label.style != "bare"))
    texts = [label.rest if label and is_labelled else first.text, *(block.text for block in rest)]
    return join_sentences(texts), next((path for block in group for path in block.pictures), None)


def join_sentences(texts: Sequence[str]) -> str:
    """One line of text. A title or an item that ends in a word gets a full stop before the next."""
    parts = [" ".join(text.split()) for text in texts if text.strip()]
    closed = [f"{part}." if part[-1].isalnum() else part for part in parts[:-1]]
    return unicodedata.normalize("NFC", " ".join(closed + parts[-1:]))


def _without_front_matter(blocks: Sequence[Block]) -> Sequence[Block]:
    kept, skipping, listed, last_number = [], False, None, 0
    step_level = 0
    for block in blocks:
        if _says_step(block):
            step_level = block.level
        elif 0 < block.level <= step_level:
            step_level = 0
        # Under a step's own heading, "Tips" are part of the step.
        if step_level or _says_step(block) or (last_number and block.number == last_number + 1):
            skipping = False
        elif block.kind is Kind.HEADING:
            skipping, listed = names_front_matter(block.text), None
        elif block.kind is not Kind.PARAGRAPH:
            # Steps may follow a list of parts with no heading of their own.
            skipping = skipping and listed in (None, block.kind)
            listed = block.kind
        if not skipping:
            kept.append(block)
            last_number = block.number or last_number
    return kept if any(block.kind is not Kind.HEADING for block in kept) else blocks


def _says_step(block: Block) -> bool:
    label = parse_label(block.text)
    return label is not None and label.style == "word"


def _possible_starts(blocks: Sequence[Block]) -> list[list[int]]:
    """The indices of the blocks that would start the steps, for each kind of list, best first."""

    def of_kind(kind: Kind) -> list[int]:
        return [index for index, block in enumerate(blocks) if block.kind is kind and block.text]

    worded = [index for index, block in enumerate(blocks) if _says_step(block)]
    numbered = [index for index in of_kind(Kind.NUMBERED) if index not in worded]
    if numbered:
        # Beside numbered items, "Step 2 takes an hour" is a remark.
        worded = [index for index in worded if not _reads_on(blocks[index])]
    worded = [index for index in worded if blocks[index].level] or worded
    headings = [index for index in of_kind(Kind.HEADING) if blocks[index].level < LEAD_IN_LEVEL]
    numbered_headings = [index for index in headings if parse_label(blocks[index].text)]
    deepest = max((blocks[index].level for index in headings), default=0)
    sections = [index for index in headings if blocks[index].level == deepest]
    structured = [
        worded if len(worded) > 1 or not numbered else [],
        numbered_headings if len(numbered_headings) > max(len(numbered), 1) else [],
        numbered,
        of_kind(Kind.BULLET),
        sections if len(sections) > 1 else [],
    ]
    if any(structured):
        return structured
    return [
        of_kind(Kind.PARAGRAPH),
        [index for index, block in enumerate(blocks) if block.pictures],
    ]


def _reads_on(block: Block) -> bool:
    label = parse_label(block.text)
    return label is not None and label.rest[:1].islower()
