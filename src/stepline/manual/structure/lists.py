"""Finding the steps among the headings, list items and paragraphs of a text."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stepline.manual import Step
from stepline.manual.structure.blocks import (
    LEAD_IN_LEVEL,
    PARTS_MARKER,
    Block,
    Kind,
    join_sentences,
)
from stepline.manual.structure.cautions import mark_cautions
from stepline.manual.structure.labels import parse_label
from stepline.manual.structure.left_out import name_left_out, summary
from stepline.manual.structure.nesting import join_sub_steps
from stepline.manual.structure.phrasing import SENTENCE_ENDS, is_instruction
from stepline.manual.structure.run_on import split_run_on_steps
from stepline.manual.structure.sections import without_other_sections

_logger = logging.getLogger(__name__)


def steps_from_blocks(blocks: Sequence[Block], source: Path) -> list[Step]:
    """The most explicit kind of list is the steps, unless another has most of the pictures."""
    document = join_sub_steps(mark_cautions(split_run_on_steps(_with_title(blocks))))
    blocks = without_other_sections(document)
    groupings = [_grouped(blocks, starts) for starts in _possible_starts(blocks) if starts]
    if not groupings:
        return []
    pictured = [
        sum(any(block.pictures for block in group) for group in groups) for groups in groupings
    ]
    enough = max(pictured) // 2 + 1 if max(pictured) > 1 else 0
    groups = next(
        groups for groups, count in zip(groupings, pictured, strict=True) if count >= enough
    )

    if names := name_left_out(document, {block for group in groups for block in group}):
        _logger.warning("%s: %s", source, summary(names))
    if len(groups) == 1:
        _logger.warning("%s: found only one step; start each step on a new line", source)
    contents = [content for content in map(_text_and_picture, groups) if any(content)]
    return [
        Step(number=number, text=text, image=image)
        for number, (text, image) in enumerate(contents, 1)
    ]


def _with_title(blocks: Sequence[Block]) -> Sequence[Block]:
    """Mark the first line as the title, if it is the only line that is not a sentence."""
    if len(blocks) < 3 or any(block.is_item or block.says_step for block in blocks):
        return blocks
    first, *rest = blocks
    if first.kind is not Kind.PARAGRAPH or first.pictures or first.text.endswith(SENTENCE_ENDS):
        return blocks
    lines = [block.text for block in rest if block.kind is Kind.PARAGRAPH and block.text]
    is_title = rest[0].after_blank or not is_instruction(first.text)
    if is_title and len(lines) > 1 and all(line.endswith(SENTENCE_ENDS) for line in lines):
        return [replace(first, kind=Kind.TITLE), *rest]
    return blocks


def _grouped(blocks: Sequence[Block], starts: list[int]) -> list[list[Block]]:
    """For each start, the blocks of its step: those after it, and pictures that head the steps."""
    groups: list[list[Block]] = []
    kind_counts: Counter[Kind] = Counter()
    taken_until = 0
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        is_last = end is None or blocks[end].number == 1
        usual = {kind for kind, count in kind_counts.items() if count > len(groups) / 2}
        body = _body(blocks[start], blocks[start + 1 : end], is_last, usual)
        # A caution with no step above it is for the step below.
        lead = start
        while lead > taken_until and blocks[lead - 1].kind is Kind.CAUTION:
            lead -= 1
        groups.append([blocks[start], *body, *blocks[lead:start]])
        kind_counts.update({block.kind for block in body if block.text})
        taken_until = start + 1 + len(body)
    above = [blocks[start - 1] for start in starts if start and not blocks[start - 1].text]
    if len(above) == len(starts) and not any(block.pictures for block in groups[-1]):
        return [
            [group[0], picture, *group[1:]] for group, picture in zip(groups, above, strict=True)
        ]
    return groups


def _body(first: Block, after: Sequence[Block], is_last: bool, usual: set[Kind]) -> list[Block]:
    """The blocks of `after` that are part of the step. Most earlier steps have `usual` kinds."""
    label = parse_label(first.text)
    has_words = bool(label.rest if label else first.text)
    body: list[Block] = []
    for block in after:
        if block.kind is Kind.HEADING and block.level <= (first.level or LEAD_IN_LEVEL - 1):
            break
        # Words after the last item of a list close it, or open the next.
        if block.text and is_last and not first.level and has_words:
            is_attached = block.is_item and not block.after_blank
            is_second_paragraph = not block.is_item and any(
                other.text and other.kind is block.kind for other in body
            )
            is_usual = block.kind in usual - {Kind.HEADING} and not is_second_paragraph
            if not (block.kind is Kind.CAUTION or is_attached or is_usual):
                break
        body.append(block)
    return body


def _text_and_picture(group: list[Block]) -> tuple[str, Path | None]:
    first, *rest = group
    label = parse_label(first.text)
    is_labelled = label and (label.style == "word" or (first.level and label.style != "bare"))
    texts = [label.rest if label and is_labelled else first.text, *(block.text for block in rest)]
    # A warning sign is a poor picture of a step.
    by_use = sorted(group, key=lambda block: block.kind is Kind.CAUTION)
    return join_sentences(texts), next((path for block in by_use for path in block.pictures), None)


def _possible_starts(blocks: Sequence[Block]) -> list[list[int]]:
    """The indices of the blocks that would start the steps, for each kind of list, best first."""

    def of_kind(kind: Kind) -> list[int]:
        return [index for index, block in enumerate(blocks) if block.kind is kind and block.text]

    worded = [index for index, block in enumerate(blocks) if block.says_step]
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
    paragraphs = of_kind(Kind.PARAGRAPH)
    return [
        [index for index in paragraphs if blocks[index].marker != PARTS_MARKER] or paragraphs,
        [index for index, block in enumerate(blocks) if block.pictures],
    ]


def _reads_on(block: Block) -> bool:
    label = parse_label(block.text)
    return label is not None and label.rest[:1].islower()
