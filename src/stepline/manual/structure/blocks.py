"""The headings, list items and paragraphs that text, Markdown and Word files are read into."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from stepline.manual.structure.labels import parse_label

# A line such as "Tools:" opens a section, below the six levels of Markdown's headings.
LEAD_IN_LEVEL = 7
# Starts the marker of an item that Word numbers itself.
AUTOMATIC_MARKER = "automatic"
# The markers of a table's rows, and of those in a table of parts.
ROW_MARKER, PARTS_MARKER = "row", "parts"


class Kind(Enum):
    """What a block of text is."""

    HEADING = auto()
    NUMBERED = auto()
    BULLET = auto()
    PARAGRAPH = auto()
    CAUTION = auto()
    # A line that has no markup, but looks like the document's title.
    TITLE = auto()


@dataclass(eq=False)
class Block:
    """A heading, a list item without its marker, a paragraph or a caution.

    Attributes:
        level: The level of a heading, or of the heading that opened a caution.
        number: The printed number of a numbered item.
        marker: How that number is written, or that it is a row. A list's items share it.
        indent: The indent of a list item, in characters.
        after_blank: Whether an empty line stands above it.
    """

    kind: Kind
    text: str = ""
    pictures: list[Path] = field(default_factory=list)
    level: int = 0
    number: int = 0
    marker: str = ""
    indent: int = 0
    after_blank: bool = False

    @property
    def is_item(self) -> bool:
        return self.kind in (Kind.NUMBERED, Kind.BULLET)

    @property
    def says_step(self) -> bool:
        """Whether it starts like "Step 3"."""
        label = parse_label(self.text)
        return label is not None and label.style == "word"


def split_into_runs(blocks: Sequence[Block], at_blanks: bool = True) -> list[list[Block]]:
    """Group neighbouring blocks of one kind.

    A numbered run ends where the count restarts. With `at_blanks`, other runs end at a blank line.
    """
    runs: list[list[Block]] = []
    for block in blocks:
        if runs and (not block.text or _goes_on(runs[-1], block, at_blanks)):
            runs[-1].append(block)
        else:
            runs.append([block])
    return runs


def _goes_on(run: list[Block], block: Block, at_blanks: bool) -> bool:
    if block.kind is not run[0].kind:
        return False
    if block.kind is Kind.NUMBERED:
        previous = next((other for other in reversed(run) if other.text), run[0])
        # Some writers number every item 1.
        return block.number > previous.number or (
            block.number == previous.number and not block.after_blank
        )
    return not (at_blanks and block.after_blank)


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
