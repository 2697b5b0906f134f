"""Telling an instruction, such as "Seat the fan", from a name, such as "Case fan"."""

import re
from collections.abc import Sequence

from stepline.manual.structure.headings import Topic

SENTENCE_ENDS = (".", "!", "?", "\u3002")

# Verbs that seldom start the name of a tool or a part, as "drill" and "glue" do.
_VERBS = re.compile(
    r"add|adjust|align|apply|assemble|attach|bake|bend|boil|bring|calibrate|choose|chop|click|close"
    r"|configure|confirm|connect|detach|disconnect|download|enable|fasten|fill|fit|fix|flip|fold"
    r"|hang|hold|insert|inspect|install|join|lay|load|locate|loosen|lower|lubricate|measure|mix"
    r"|mount|open|peel|place|plug|position|pour|preheat|prepare|press|pull|push|put|raise|reattach"
    r"|reconnect|refit|release|remove|repeat|replace|rinse|rotate|route|run|seat|secure|select"
    r"|slide|sort|stir|take|tighten|turn|unbox|undo|unfold|unpack|unplug|unscrew|verify|wait|wash"
    r"|weigh|wipe|wrap"
)
# What follows a verb: "Glue the sides", "Setzen Sie", "Fixez les pieds".
_AFTER_A_VERB = re.compile(
    r"the|an?|all|both|each|every|it|them|your|Sie|die|den|das|le|la|les|el|los|las|il|gli|het"
)
# What starts a name or a description, and no instruction.
_BEFORE_A_NOUN = re.compile(
    r"\d.*|the|an?|one|two|three|four|some|all|any|this|these|it|you|we|i|there|no|none|see"
)
_RULE = re.compile(r"(never|always|do not|don.t|avoid|keep|wear|use only|make sure|ensure)\b", re.I)
_MAX_NAME_WORDS = 3


def is_instruction(text: str) -> bool:
    """Whether it starts with a verb, as far as its first two words show."""
    first, second, *_ = [*text.split(maxsplit=2), "", ""]
    # Otherwise a capital starts the sentence below a title, as in "Scope The whole line".
    first, second = first.casefold(), second.casefold() if text.isupper() else second
    if not first.isalpha() or _BEFORE_A_NOUN.fullmatch(first):
        return False
    return bool(second and (_VERBS.fullmatch(first) or _AFTER_A_VERB.fullmatch(second)))


def may_be_instruction(text: str) -> bool:
    """An instruction, or a sentence in any language that does not start like a description."""
    first, *others = text.casefold().split(maxsplit=1) or [""]
    is_sentence = text.endswith("\u3002") or (bool(others) and text.endswith(SENTENCE_ENDS))
    return is_instruction(text) or (is_sentence and not _BEFORE_A_NOUN.fullmatch(first))


def is_name(text: str) -> bool:
    """Whether it is a few words that tell nobody to do anything."""
    is_short = len(text.split()) <= _MAX_NAME_WORDS and len(text) < 30
    return is_short and not may_be_instruction(text)


def are_rules(texts: Sequence[str]) -> bool:
    """Whether many start like safety rules, with "Never" or "Always"."""
    return 3 * sum(bool(_RULE.match(text)) for text in texts) >= len(texts)


def are_instructions(texts: Sequence[str], topic: Topic | None = None) -> bool:
    """Whether at least half are instructions. Under "Tools", they must start with a verb."""
    test = is_instruction if topic is Topic.SUPPLIES else may_be_instruction
    votes = [test(text) for text in texts if text]
    return any(votes) and 2 * sum(votes) >= len(votes)
