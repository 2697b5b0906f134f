"""A step's text taken apart into a heading, a body and cautions, so that each is said once."""

import re
from typing import NamedTuple

from stepline.manual import Step
from stepline.manual.shortening import columns, with_ellipsis

# Control characters, and what else XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

_TITLE_COLUMNS, _MAX_TITLE_LETTERS = 60, 80
_STOP = "[.:!?\u3002\uff01\uff1f\uff1a]"
_SENTENCE_END = re.compile(r"[.!?\u0964\u061f] |[\u3002\uff01\uff1f](?![\u300d\u201d\uff09])")
# The full stop after these may end no sentence: "Fig. A", "z. B. Holz", "am 2. Brett".
_ABBREVIATION = re.compile(
    r"(?:\b(?:\w|\d\d|abb|approx|bzw|ca|etc|evtl|fig|ggf|incl|inkl|max|min|no|nr|pos|ref|vs"
    r"|\u0440\u0438\u0441|\u0441\u043c)|\.)\.$",
    re.IGNORECASE,
)


class StepWords(NamedTuple):
    """The `heading` is the step's title, or else its first sentence if that is short."""

    heading: str
    body: str
    cautions: list[str]


def step_words(step: Step) -> StepWords:
    """Together they hold all the words of the step."""
    text, title = one_line(step.text or ""), one_line(step.title or "")
    cautions = list(dict.fromkeys(filter(None, map(one_line, step.cautions))))
    for caution in sorted(cautions, key=len, reverse=True):
        text = _without_sentences(text, caution)
    if title:
        opening = (
            rf"{re.escape(title)}(?:(?:(?<={_STOP}|\))| ?{_STOP}| [-\u2013\u2014])(?: |$)|$|\u3002)"
        )
        match = re.match(opening, text, re.IGNORECASE)
        return StepWords(title, text[match.end() :] if match else text, cautions)
    sentence = _first_sentence(text)
    if columns(heading := _without_full_stop(sentence)) > _TITLE_COLUMNS:
        return StepWords("", text, cautions)
    return StepWords(heading, text[len(sentence) :].lstrip(), cautions)


def short_title(step: Step) -> str:
    """Its title or first sentence, shortened between words. Empty if it has neither."""
    heading, body, cautions = step_words(step)
    words = heading or _without_full_stop(_first_sentence(body or " ".join(cautions)))
    return with_ellipsis(words, _TITLE_COLUMNS, _MAX_TITLE_LETTERS)


def one_line(text: str) -> str:
    """`text` without line ends and control characters."""
    return " ".join(UNPRINTABLE.sub(" ", text).split())


def _without_sentences(text: str, sentences: str) -> str:
    """The same words inside a longer sentence stay, or that would lose its sense."""
    start = r"(?:^|(?<=[^\w\s,] )|(?<=[\u3002\uff01\uff1f]))"
    end = rf"(?:(?<=\W)|{_STOP}|$)"
    return one_line(re.sub(start + re.escape(sentences) + end, "", text, flags=re.IGNORECASE))


def _first_sentence(text: str) -> str:
    for match in _SENTENCE_END.finditer(text):
        sentence, following = text[: match.end()].rstrip(), text[match.end() :]
        goes_on = match[0].endswith(" ") and following.lstrip("(")[:1].islower()
        is_in_brackets = sentence.count("(") > sentence.count(")")
        if not (goes_on or is_in_brackets or _ABBREVIATION.search(sentence[-10:])):
            return sentence
    return text


def _without_full_stop(sentence: str) -> str:
    return re.sub(r"(?<!\.)[.\u3002]$", "", sentence)
