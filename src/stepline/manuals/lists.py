"""Finding the steps among the headings, list items and paragraphs of a text."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from stepline.manual import Step
from stepline.manuals.labels import names_front_matter, parse_label

# A line such as "Tools:" opens a section, below the six levels of Markdown's headings.
LEAD_IN_LEVEL = 7


class Kind(Enum):
    """What a block of text is."""

    HEADING = auto()
    NUMBERED = auto()
    BULLET = auto()
    PARAGRAPH = auto()


@dataclass
class Block:
    """A heading with its level, a list item with its number but no marker, or a paragraph."""

    kind: Kind
    text: str = ""
    pictures: list[Path] = field(default_factory=list)
    level: int = 0
    number: int = 0


def steps_from_blocks(blocks: Sequence[Block]) -> list[Step]:
    """The most explicit kind of list is the steps; what stands between two belongs to the first."""
    blocks = _without_front_matter(blocks)
    starts = _step_starts(blocks)
    steps: list[Step] = []
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        first = blocks[start]
        label = parse_label(first.text)
        if label and (label.style == "word" or (first.level and label.style != "bare")):
            texts = [label.rest]
        else:
            texts = [first.text]
        pictures = list(first.pictures)
        for block in blocks[start + 1 : end]:
            if 0 < block.level <= (first.level or LEAD_IN_LEVEL - 1):
                break
            # Words after the last item of a list close it, or open the next.
            is_last = end is None or blocks[end].number == 1
            if block.text and is_last and not first.level and texts[0]:
                break
            texts.append(block.text)
            pictures += block.pictures
        text = join_sentences(texts)
        if text or pictures:
            steps.append(Step(number=len(steps) + 1, text=text, image=next(iter(pictures), None)))
    return steps


def join_sentences(texts: Sequence[str]) -> str:
    """One line of text. A title or an item that ends in a word gets a full stop before the next."""
    parts = [" ".join(text.split()) for text in texts if text.strip()]
    closed = [f"{part}." if part[-1].isalnum() else part for part in parts[:-1]]
    return unicodedata.normalize("NFC", " ".join(closed + parts[-1:]))


def _without_front_matter(blocks: Sequence[Block]) -> Sequence[Block]:
    kept, skipping, listed, last_number = [], False, None, 0
    for block in blocks:
        if _says_step(block) or (last_number and block.number == last_number + 1):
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


def _step_starts(blocks: Sequence[Block]) -> list[int]:
    def of_kind(kind: Kind) -> list[int]:
        return [index for index, block in enumerate(blocks) if block.kind is kind and block.text]

    worded = [index for index, block in enumerate(blocks) if _says_step(block)]
    worded = [index for index in worded if blocks[index].level] or worded
    headings, numbered = of_kind(Kind.HEADING), of_kind(Kind.NUMBERED)
    headings = [index for index in headings if blocks[index].level < LEAD_IN_LEVEL]
    numbered_headings = [index for index in headings if parse_label(blocks[index].text)]
    deepest = max((blocks[index].level for index in headings), default=0)
    sections = [index for index in headings if blocks[index].level == deepest]
    # One "Step 2 is optional" among numbered items is a remark, not the list.
    if len(worded) > 1 or (worded and not numbered):
        return worded
    if len(numbered_headings) > max(len(numbered), 1):
        return numbered_headings
    return (
        numbered
        or of_kind(Kind.BULLET)
        or (sections if len(sections) > 1 else [])
        or of_kind(Kind.PARAGRAPH)
        or [index for index, block in enumerate(blocks) if block.pictures]
    )
