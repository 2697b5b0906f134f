"""The tools and parts that a document lists outside its steps."""

import re
from collections.abc import Collection

from stepline.manual.structure.blocks import PARTS_MARKER, Block, Kind
from stepline.manual.structure.instructions import instructs
from stepline.manual.structure.outline import Outline, lists_supplies
from stepline.manual.structure.phrasing import CLAUSE_ENDS, is_quantity
from stepline.manual.structure.topics import Topic

# A comma inside brackets or in a number divides nothing.
_DIVIDER = re.compile(r"[,;](?!\d|[^(]{0,80}\))|[\u3001\uff0c]")
_MAX_NAME_LETTERS = 80


def find_supplies(outline: Outline, used: Collection[Block]) -> dict[Topic, list[str]]:
    """The names under `Topic.TOOLS` and under `Topic.PARTS`."""
    supplies: dict[Topic, list[str]] = {Topic.TOOLS: [], Topic.PARTS: []}
    for block in outline.blocks:
        if block in used or not (block.is_item or block.kind is Kind.PARAGRAPH):
            continue
        if topic := lists_supplies(block):
            names = _DIVIDER.split(re.split("[:\uff1a]", block.text, maxsplit=1)[1])
            supplies[topic] += [name.strip(" .") for name in names]
            continue
        topic = outline.topics[block]
        if topic not in supplies and (
            block.marker == PARTS_MARKER or (block.is_item and is_quantity(block.text))
        ):
            topic = Topic.PARTS
        if topic in supplies and (block.is_item or _is_name(block.text)):
            supplies[topic].append(block.supply or block.text)
    return {topic: list(dict.fromkeys(filter(None, names))) for topic, names in supplies.items()}


def _is_name(text: str) -> bool:
    is_sentence = text.endswith(CLAUSE_ENDS) or instructs(text)
    return len(text) < _MAX_NAME_LETTERS and not is_sentence and any(map(str.isalpha, text))
