"""Leaving out tools, parts, safety rules and closing notes, but not the steps that follow them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from stepline.manual.structure.blocks import (
    LEAD_IN_LEVEL,
    Block,
    Kind,
    split_into_runs,
    until_steps_resume,
)
from stepline.manual.structure.headings import Topic, names_steps, topic_of
from stepline.manual.structure.labels import parse_label
from stepline.manual.structure.phrasing import are_instructions, are_rules, is_name

_THINGS = (Topic.HARDWARE, Topic.SUPPLIES)


def without_other_sections(blocks: Sequence[Block]) -> list[Block]:
    """The blocks among which the steps are to be found."""
    sections = list(_other_sections(blocks))
    left_out = {block for section in sections for block in section}
    left_out |= set(filter(_lists_supplies, takewhile(_is_opening, blocks)))
    kept = [block for block in blocks if block not in left_out]
    left_out -= set(_only_steps(sections, kept))
    left_out |= set(_opening_list_of_names([block for block in blocks if block not in left_out]))
    kept = [block for block in blocks if block not in left_out]
    return kept if any(map(_is_content, kept)) else list(blocks)


def _is_content(block: Block) -> bool:
    return block.kind not in (Kind.HEADING, Kind.TITLE, Kind.CAUTION)


def _is_opening(block: Block) -> bool:
    is_step = block.is_item or parse_label(block.text)
    return not (is_step or _are_instructions([block], Topic.SUPPLIES))


def _lists_supplies(block: Block) -> bool:
    """A line such as "Tools: a saw and a square"."""
    name, _, things = block.text.partition(":")
    return block.kind is Kind.PARAGRAPH and bool(things) and topic_of(name) is Topic.SUPPLIES


def _other_sections(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Each heading that announces something other than steps, with the blocks that it covers."""
    starts = [index for index, block in enumerate(blocks) if block.level or index == 0]
    inner_chapters = _inner_chapters(blocks)
    step_level, last_number, has_steps = 0, 0, False
    for start, end in pairwise([*starts, len(blocks)]):
        heading, body = blocks[start], blocks[start + 1 : end]
        if heading.says_step:
            step_level = heading.level
        elif heading.kind is Kind.HEADING and heading.level <= step_level:
            step_level = 0
        # Under a step's heading, "Tips" are part of the step.
        topic = topic_of(heading.text) if heading.kind is Kind.HEADING and not step_level else None
        if (
            heading in inner_chapters
            and topic not in _THINGS
            and not any(block.number for block in body)
        ):
            topic = None
        kept = [heading, *body]
        if topic and not _is_counted_with_steps(body, blocks[end:], topic):
            following = blocks[end] if end < len(blocks) else None
            count = _covered_count(heading, topic, body, following, last_number, has_steps)
            if count or not body:
                yield kept[: count + 1]
                kept = kept[count + 1 :]
        last_number = next((block.number for block in reversed(kept) if block.number), last_number)
        has_steps = (
            has_steps or any(block.is_item for block in kept) or sum(map(_is_content, kept)) > 1
        )


def _is_counted_with_steps(body: Sequence[Block], later: Sequence[Block], topic: Topic) -> bool:
    """Whether it holds numbered instructions, from which the next section counts on."""
    items = [block for block in body if block.kind is Kind.NUMBERED]
    following = next((block for block in later if block.kind is Kind.NUMBERED), None)
    counts_on = bool(items and following and following.number == items[-1].number + 1)
    return counts_on and _are_instructions(items, topic)


def _inner_chapters(blocks: Sequence[Block]) -> set[Block]:
    """Numbered headings between two that may be steps. Their numbering makes them steps too."""
    chapters = [block for block in blocks if block.kind is Kind.HEADING and parse_label(block.text)]
    plain = [index for index, chapter in enumerate(chapters) if topic_of(chapter.text) is None]
    return set(chapters[plain[0] : plain[-1]]) if plain else set()


def _covered_count(
    heading: Block,
    topic: Topic,
    body: Sequence[Block],
    following: Block | None,
    last_number: int,
    has_steps: bool,
) -> int:
    """How many blocks of `body` are what the heading announces. Steps may follow unannounced."""
    section = until_steps_resume(body, last_number)
    steps_come_later = following is not None and names_steps(following.text)
    is_open_ended = heading.level == LEAD_IN_LEVEL or following is None
    if topic in _THINGS and not steps_come_later:
        items = [block for block in section if block.is_item]
        first_list = split_into_runs(items)[0] if items else section
        opening = first_list[: 2 if items else 1]
        if _are_instructions(opening, topic) and _are_instructions(first_list, topic):
            return 0
    is_prose = not any(block.is_item for block in section)
    # Among numbered headings, "1. Safety" with one instruction is a step like the others.
    is_numbered_step = is_prose and parse_label(heading.text) and _are_instructions(section)
    if is_numbered_step and topic in (Topic.SAFETY, Topic.NOTES):
        return 0
    may_hold_steps = not steps_come_later and (topic in _THINGS or not has_steps)
    count = _list_end(section, may_hold_steps and is_open_ended)
    if may_hold_steps and is_open_ended:
        count = min(
            count, _names_end(section) if topic in _THINGS else _first_gap(heading, section)
        )
    # A caution at the end is for the step after it.
    while 1 < count < len(body) and body[count - 1].kind is Kind.CAUTION:
        count -= 1
    return count


def _are_instructions(blocks: Sequence[Block], topic: Topic | None = None) -> bool:
    return are_instructions([block.text for block in blocks if _is_content(block)], topic)


def _list_end(section: Sequence[Block], is_open_ended: bool) -> int:
    """Where a second list starts that is of another kind, or that counts from 1 again."""
    lists = split_into_runs([block for block in section if block.is_item], at_blanks=False)
    for run in lists[1:]:
        is_new = run[0].kind is not lists[0][0].kind
        is_last = run is lists[-1] and is_open_ended
        if is_new or (len(run) > 1 and is_open_ended and (is_last or _are_instructions(run))):
            return section.index(run[0])
    return len(section)


def _names_end(section: Sequence[Block]) -> int:
    """Where the names of tools or parts give way to instructions."""
    runs = split_into_runs(section)
    count = 0
    for run in runs:
        is_alone = len(run) == 1 and any(block.is_item for block in section[count + 1 : count + 3])
        if count and not is_alone and _are_instructions(run[:1]) and _are_instructions(run):
            return count
        # With no empty line between them, only verbs show where the steps begin.
        names = list(takewhile(lambda block: not _are_instructions([block], Topic.SUPPLIES), run))
        if names and len(run) - len(names) > 1 and _are_instructions(run[len(names) :]):
            return count + len(names)
        count += len(run)
    return count


def _first_gap(heading: Block, section: Sequence[Block]) -> int:
    """Where safety rules end. They read like steps, so only a blank line can show it."""
    first, *later = split_into_runs(section) or [[]]
    if not later or len(later[0]) < 2 or are_rules([block.text for block in later[0]]):
        return len(section)
    leads_in = heading.level < LEAD_IN_LEVEL or first[-1].text.endswith(":")
    is_its_list = later[0][0].is_item and not first[0].is_item
    if is_its_list and (leads_in or not _are_instructions(later[0], Topic.SUPPLIES)):
        return len(section)
    return len(first)


def _only_steps(sections: list[list[Block]], kept: Sequence[Block]) -> list[Block]:
    """A list under "Safety" and its paragraph is the steps, if the rest of the file has none."""
    headings = [block for block in kept if block.kind is Kind.HEADING]
    paragraphs = [block for block in kept if _is_content(block)]
    has_numbers = any(block.kind is Kind.NUMBERED or parse_label(block.text) for block in kept)
    if has_numbers or any(names_steps(heading.text) for heading in headings):
        return []
    has_steps = any(block.is_item for block in kept) or (
        len(paragraphs) > 1 and _are_instructions(paragraphs)
    )
    for heading, *body in sections:
        items = [block for block in body if block.is_item]
        may_precede_steps = topic_of(heading.text) in (Topic.SAFETY, Topic.NOTES, *_THINGS)
        if items and may_precede_steps and not has_steps and _are_instructions(items):
            return body[body.index(items[0]) :]
    return []


def _opening_list_of_names(blocks: Sequence[Block]) -> list[Block]:
    """Numbered tools or contents in front of the steps, whatever heading they have."""
    numbered = [block for block in blocks if block.kind is Kind.NUMBERED]
    first, *later = split_into_runs(numbered) or [[]]
    are_names = len(first) > 1 and all(
        is_name(block.text) and not block.pictures for block in first
    )
    has_steps = any(len(run) > 1 and _are_instructions(run) for run in later)
    return first if are_names and has_steps and not first[0].says_step else []
