"""Shortening a text without breaking a word, in scripts with spaces and without."""

import re
import unicodedata

# After a mark, or before a bracket or a dash. Japanese "wo" is always a word of its own.
_CLAUSE_END = re.compile(
    r"(?<=[,;:.!?\u060c])(?<!\d\.) | (?=[(\[]|[-/\u2013\u2014] )"
    r"|(?<=[\u3001\u3002\uff0c\uff1b\uff1a\uff01\uff1f\u3092])|(?=\uff08)"
)
_LOOSE_END = re.compile(
    r"(?:[ ,;:.…/\u060c\u2013\u2014\u3001\u3002\uff0c\uff1b\uff1a-]"
    r"| (?:an?|the|of|to|and|or|with|in|into|on|onto|at|for|from|by|as|that|your))+$"
)
# A whole clause reads better than some more words, unless it is much shorter.
_MIN_CLAUSE_SHARE = 0.5


def cut_between_words(text: str, max_columns: int, max_letters: int) -> str:
    """The start of a line of text that fits `max_columns`, where a CJK letter takes two.

    Without a dictionary, words of Chinese, Japanese or Thai are known to end only at a space or a
    mark. If the first such stretch does not fit, it is kept whole up to `max_letters`, and beyond
    that the result is empty.
    """
    if len(text) <= max_letters and columns(text) <= max_columns:
        return text
    near = text[: max_letters + 2]
    clauses = [match.start() for match in _CLAUSE_END.finditer(near)]
    words = sorted({*clauses, *(match.start() for match in re.finditer(" ", near)), len(text)})

    def starts(ends: list[int]) -> list[str]:
        trimmed = (_LOOSE_END.sub("", near[:end]) for end in ends if end <= max_letters)
        return list(filter(None, trimmed))

    for ends, least in ((clauses, _MIN_CLAUSE_SHARE * min(max_columns, max_letters)), (words, 0)):
        if fitting := [start for start in starts(ends) if least <= columns(start) <= max_columns]:
            return fitting[-1]
    return next(iter(starts(words)), "")


def with_ellipsis(text: str, max_columns: int, max_letters: int) -> str:
    """`cut_between_words`, with an ellipsis within `max_letters` if words were left out."""
    start = cut_between_words(text, max_columns, max_letters - 1)
    return f"{start}…" if start and re.search(r"\w", text[len(start) :]) else start


def shortened(text: str, max_letters: int) -> str:
    """`text` on one line of at most `max_letters`. Only a first word that is longer is broken."""
    text = " ".join(text.split())
    if len(text) <= max_letters:
        return text
    return with_ellipsis(text, 2 * max_letters, max_letters) or f"{text[: max_letters - 1]}…"


def columns(text: str) -> int:
    """Its width, in Latin letters."""
    return sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
        if not unicodedata.combining(letter)
    )
