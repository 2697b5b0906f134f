"""Naming the parts of a document that are in no step."""

from collections.abc import Collection, Sequence

from stepline.manual.structure.blocks import LEAD_IN_LEVEL, PARTS_MARKER, ROW_MARKER, Block, Kind
from stepline.manual.structure.headings import topic_of
from stepline.manual.structure.phrasing import SENTENCE_ENDS, is_instruction

_MAX_NAMES, _MAX_QUOTE_LENGTH = 12, 40
_NOUNS = {Kind.HEADING: "the section", Kind.CAUTION: "the caution", Kind.TITLE: "the title"}


def name_left_out(blocks: Sequence[Block], used: Collection[Block]) -> list[str]:
    """A name for each section, list or passage that is left out. Titles need none."""
    passages: list[list[Block]] = []
    is_open = False
    for block in blocks:
        if block in used:
            is_open = False
        elif block.text:
            opener = passages[-1][0] if is_open and block.kind is not Kind.HEADING else None
            if opener and (_noun(opener) == _noun(block) or _is_section(opener, blocks)):
                passages[-1].append(block)
            else:
                passages.append([block])
            is_open = True
    firsts = [first for first, *rest in passages if rest or not _is_title(first, blocks)]
    names = [f"{_noun(block)} {quoted(block.text)}" for block in firsts]
    return list(dict.fromkeys(names))


def summary(names: Sequence[str]) -> str:
    """The names as one line of a warning."""
    more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    return f"left out {', '.join(names[:_MAX_NAMES])}{more}"


def quoted(text: str) -> str:
    """The start of a text, in quotation marks."""
    text = " ".join(text.split()).rstrip(":")
    return repr(text if len(text) <= _MAX_QUOTE_LENGTH else f"{text[:_MAX_QUOTE_LENGTH]}...")


def _noun(block: Block) -> str:
    if block.marker in (ROW_MARKER, PARTS_MARKER):
        return "the table with"
    return "the list with" if block.is_item else _NOUNS.get(block.kind, "the text")


def _is_section(block: Block, blocks: Sequence[Block]) -> bool:
    """Whether a block heads a section. The document's title does not."""
    is_title = block is blocks[0] and block.level == 1 and topic_of(block.text) is None
    return block.kind is Kind.HEADING and not is_title


def _is_title(block: Block, blocks: Sequence[Block]) -> bool:
    if block.kind is Kind.HEADING:
        # "Open the menu:" may have been meant as a step.
        return block.level < LEAD_IN_LEVEL or not is_instruction(block.text)
    is_first_line = block is blocks[0] and block.kind is Kind.PARAGRAPH and not block.marker
    return is_first_line and not block.text.endswith(SENTENCE_ENDS) and ":" not in block.text
