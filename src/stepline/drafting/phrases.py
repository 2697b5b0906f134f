"""A drafted step's text: one phrase of what is said during it, without its filler words.

Words are only ever left out, so a text never says what the video does not.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from stepline._support.arrays import Floats
from stepline.manual.shortening import shortened
from stepline.media.captions import Passage

_MAX_WORDS, _MAX_LETTERS, _MIN_WORDS = 18, 120, 3
_USUAL_WORDS, _COST_A_WORD = 10, 0.1
# People say what they do just before they do it.
_LEAD_SECONDS = 2.0
# Without a comma, "um" may be German or Portuguese.
_FILLER = re.compile(
    r"\b(?:u+h+m*|umm+|um(?=,)|erm|hmm+|you know,|i mean,|go ahead and)(?!\w),? ?", re.I
)
_STUTTER = re.compile(r"\b([^\W\d]+)(?: \1\b)+", re.I)
# "Next to the wall" and "first coat" are no openers.
_OPENER = (
    r"(?:and|so|now|then|ok(?:ay)?|all ?right|finally|firstly|next(?! to)"
    r"|(?:well|first)(?=,| (?:i|we|you|let)\b)|just(?! (?:\d|one|two|a|enough|before|after)\b))"
)
_SPEAKER = (
    r"(?:(?:what|all) (?:i|we|you)\S* (?:\w+ ){0,3}do (?:now |next )?is(?: to)?|let's|let us"
    r"|(?:i|we|you)(?:'m|'re| am| are)?(?: (?:just|also|now|then))? (?:going to|gonna)"
    r"(?: (?:want|need) to)?|(?:i|we|you)(?:'ll| will)(?: (?:want|need) to)?"
    r"|(?:we|you)(?: just)? (?:want|need) to)"
)
_LEAD_IN = re.compile(rf"^(?:(?:{_OPENER}|{_SPEAKER}) ?,? )+", re.I)
_ANNOUNCEMENT = re.compile(r"^step (?:number )?\w+ ?[,:.] ", re.I)
_CLAUSE_BREAK = re.compile(
    r"(?<=[,;]) |(?<=[\u3001\uff0c])"
    rf"| (?=(?:and then|and now|(?<!and )now|so|because|but|{_SPEAKER}) )",
    re.I,
)
_LOOSE_END = re.compile(
    r"(?:(?: (?:and|and then|but|because|until|the))?[ ,;.\u3001\uff0c])*$", re.I
)
# Cutting these off would turn a warning into an instruction.
_NEGATION_REACH_WORDS = 8
_NEGATION = re.compile(r"\b(?:not|never|no|avoid|without|if|unless)\b|n't\b", re.I)


def tidied(text: str) -> str:
    """Without hesitations, and without a lead-in such as "so now we're going to"."""
    text = _STUTTER.sub(r"\1", _FILLER.sub("", " ".join(text.split()).replace(" ,", ",")))
    text = _LOOSE_END.sub("", _LEAD_IN.sub("", _ANNOUNCEMENT.sub("", text)) + ".")
    return text[:1].upper() + text[1:]


def phrases_of(sentence: str) -> list[str]:
    """The tidied runs of its clauses that are short enough, or else its beginning."""
    breaks = [0, *(match.end() for match in _CLAUSE_BREAK.finditer(sentence)), len(sentence)]
    phrases = []
    for index, start in enumerate(breaks[:-1]):
        if _NEGATION.search(" ".join(sentence[:start].split()[-_NEGATION_REACH_WORDS:])):
            continue
        for end in breaks[index + 1 :]:
            phrase = tidied(sentence[start:end])
            if len(phrase) > _MAX_LETTERS or len(phrase.split()) > _MAX_WORDS:
                break
            phrases += [phrase] * (len(phrase.split()) >= _MIN_WORDS)
    if phrases:
        return list(dict.fromkeys(phrases))
    whole = tidied(sentence)
    beginning = shortened(" ".join(whole.split()[:_MAX_WORDS]), _MAX_LETTERS + 1).removesuffix("…")
    return [beginning + "…" * (beginning != whole)] * any(map(str.isalnum, whole))


def said_during(said: Sequence[Passage], start: float, end: float) -> list[str]:
    """The sentences that are mostly said in or just before a span, or that fill most of it."""
    return [
        text
        for first, last, text in said
        if min(last, end) - max(first, start - _LEAD_SECONDS) > min(last - first, end - start) / 2
    ]


def best_phrases(
    said: Sequence[Passage],
    spans: Sequence[tuple[float, float]],
    likeness: Callable[[Sequence[str]], Floats],
) -> list[str | None]:
    """For each span, the phrase with the highest `likeness` to a written step, if any."""
    options = [
        [phrase for text in said_during(said, *span) for phrase in phrases_of(text)]
        for span in spans
    ]
    phrases = sorted({phrase for some in options for phrase in some})
    scores = dict(zip(phrases, likeness(phrases) if phrases else np.zeros(0), strict=True))
    chosen: list[str | None] = []
    for some in options:
        new = [one for one in some if not any(_overlaps(one, last) for last in chosen[-2:] if last)]
        chosen.append(max(new or some, key=lambda one: scores[one] - _cost(one), default=None))
    return chosen


def _overlaps(one: str, other: str) -> bool:
    return one.casefold() in other.casefold() or other.casefold() in one.casefold()


def _cost(phrase: str) -> float:
    """A long phrase names more of a step's words, but is seldom about that step alone."""
    return _COST_A_WORD * max(len(phrase.split()) - _USUAL_WORDS, 0)
