"""The plain document that every kind of file is read into: a list of blocks in reading order."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from stepline.manual.structure.labels import parse_label, says_step

# Below the six levels of real headings come a line in bold, and then one such as "Tools:".
BOLD_LEVEL, LEAD_IN_LEVEL = 7, 8
# Starts the marker of an item that a word processor numbers itself.
AUTOMATIC_MARKER = "automatic"
# The markers of a table's rows, and of those in a table of parts.
ROW_MARKER, PARTS_MARKER = "row", "parts"
# The markers of a slide's heading, and of what is known to be a step.
SLIDE_MARKER, DECLARED_MARKER = "slide", "declared"
# The marker of text that is no prose, such as program code or the labels in a figure.
VERBATIM_MARKER = "verbatim"
# The markers of asides, which are also their names in a warning.
CAPTION_MARKER, CONTENTS_MARKER, COLUMN_MARKER = "caption", "table of contents", "column"


class Kind(Enum):
    """What a block is. A figure is a paragraph that has pictures and no text."""

    HEADING = auto()
    NUMBERED = auto()
    BULLET = auto()
    PARAGRAPH = auto()
    CAUTION = auto()
    TITLE = auto()
    # Text that is never part of a step, such as a table of contents. Its marker says what it is.
    ASIDE = auto()


class Picture(NamedTuple):
    """A picture that is opened only if a step has it. `load` may raise `InputError`."""

    load: Callable[[], Path | Image.Image]


class Place(NamedTuple):
    """A page or slide from 1, and on a page the left, top, right and bottom as fractions."""

    page: int
    box: tuple[float, ...] | None = None


@dataclass(eq=False)
class Block:
    """A heading, a list item without its marker, a table's row, a paragraph or a figure.

    Attributes:
        level: The level of a heading, or of the heading that opened a caution.
        number: What a numbered item counts as. For 2.3 that is 3.
        label: Its number as printed, if that is not just `number`.
        marker: How that number is written, or one of the markers above. A list's items share it.
        title: The words that open an item as its name. They are in `text` too.
        cautions: Those among its text.
        supply: What a table's row lists, if it is a tool or a part and the header tells.
        indent: In characters.
        after_blank: Whether an empty line stands above it.
        type_size: In any unit that the whole document shares, or 0 if it is not known.
    """

    kind: Kind
    text: str = ""
    pictures: list[Picture] = field(default_factory=list)
    level: int = 0
    number: int = 0
    label: str = ""
    marker: str = ""
    title: str = ""
    cautions: list[str] = field(default_factory=list)
    supply: str = ""
    indent: int = 0
    after_blank: bool = False
    type_size: float = 0
    is_bold: bool = False
    places: list[Place] = field(default_factory=list)

    @property
    def is_item(self) -> bool:
        return self.kind in (Kind.NUMBERED, Kind.BULLET)

    @property
    def is_figure(self) -> bool:
        return self.kind is Kind.PARAGRAPH and not self.text and bool(self.pictures)

    @property
    def says_step(self) -> bool:
        """Whether it starts like "Step 3"."""
        return self.kind is not Kind.ASIDE and says_step(self.text)

    @property
    def mentions_step(self) -> bool:
        """Whether it starts like "Step 3 takes an hour", which may be a remark."""
        label = parse_label(self.text) if self.says_step and not self.level else None
        return label is not None and label.rest[:1].islower()

    @property
    def count(self) -> int | None:
        """The number of an item, of a numbered heading, or of anything that says "Step 3"."""
        is_labelled = self.kind is Kind.HEADING or self.says_step
        if is_labelled and (label := parse_label(self.text)):
            return label.value
        return self.number if self.kind is Kind.NUMBERED else None

    def absorb(self, parts: Sequence["Block"]) -> None:
        """Append the text, pictures and places of `parts`."""
        parts = [part for part in parts if part.kind is not Kind.ASIDE]
        self.text = join_sentences([self.text, *(part.text for part in parts)])
        self.pictures = [picture for part in (self, *parts) for picture in part.pictures]
        self.places = [place for part in (self, *parts) for place in part.places]
        self.cautions = [caution for part in (self, *parts) for caution in part.cautions]


# The blocks of one step. The first is the one that starts it.
Group = list[Block]


def has_figure(blocks: Sequence[Block]) -> bool:
    """Whether any of them has a picture."""
    return any(block.pictures for block in blocks)


def text_first(blocks: Sequence[Block]) -> Group:
    """The blocks with text, and then the figures."""
    return sorted(blocks, key=lambda block: not block.text)


def split_into_runs(blocks: Sequence[Block]) -> list[list[Block]]:
    """Group neighbouring blocks of one kind, up to a blank line or to where a count restarts."""
    runs: list[list[Block]] = []
    for block in blocks:
        if runs and (not block.text or _goes_on(runs[-1], block)):
            runs[-1].append(block)
        else:
            runs.append([block])
    return runs


def _goes_on(run: list[Block], block: Block) -> bool:
    if block.kind is not run[0].kind:
        return False
    if block.kind is Kind.NUMBERED:
        previous = next((other for other in reversed(run) if other.text), run[0])
        # Some writers number every item 1.
        return block.number > previous.number or (
            block.number == previous.number and not block.after_blank
        )
    return not block.after_blank


def until_steps_resume(section: Sequence[Block], last_number: int) -> Sequence[Block]:
    """The blocks before the step that follows `last_number`. They may be numbered too."""
    inner: Block | None = None
    for index, block in enumerate(section):
        is_next = last_number > 0 and block.number == last_number + 1
        if inner and inner.number == last_number:
            is_next = is_next and block.after_blank and not inner.after_blank
        if is_next or block.says_step:
            return section[:index]
        inner = block if block.number else inner
    return section


def join_sentences(texts: Sequence[str]) -> str:
    """One line of text. A title or an item that ends in a word gets a full stop before the next."""
    parts = [" ".join(text.split()) for text in texts if text.strip()]
    closed = [f"{part}." if part[-1].isalnum() else part for part in parts[:-1]]
    return unicodedata.normalize("NFC", " ".join(closed + parts[-1:]))
