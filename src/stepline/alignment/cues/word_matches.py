"""Matching what is said with a manual, word by word and by meaning, so in any language."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.constants import WORD_COSINES
from stepline.alignment.evidence import WordMatches
from stepline.media.captions import Passage

# Thai, Lao, Burmese, Khmer, Japanese and Chinese, in which no space ends a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out combining accents and the vowel signs of Indian scripts.
_LETTER, _MARK = rf"[^\W{_UNSPACED}]", "[\u0300-\u036f\u0900-\u0963\u0966-\u0dff]"
_WORD = re.compile(
    # Without spaces, every two neighbours stand for a word, and so does a character on its own.
    rf"(?=([{_UNSPACED}]{{2}}))|(?<![{_UNSPACED}])([{_UNSPACED}])(?![{_UNSPACED}])"
    rf"|({_LETTER}(?:{_LETTER}|{_MARK})*)"
)


def words_of(text: str) -> list[tuple[str, float]]:
    """Each word, with how far through the text its middle lies, from 0 to 1."""
    text = text.casefold()
    found = ((match[match.lastindex or 0], match.start()) for match in _WORD.finditer(text))
    return [(word, (start + len(word) / 2) / len(text)) for word, start in found]


def match_words(
    passages: Sequence[Passage], texts: Sequence[str | None], embed: Callable[[list[str]], Floats]
) -> WordMatches | None:
    """For the steps' `texts`. A passage's words are taken to be spread evenly over its time."""
    timed = [
        (word, start + share * (end - start))
        for start, end, text in passages
        for word, share in words_of(text)
    ]
    step_words = [{word for word, _ in words_of(text or "")} for text in texts]
    written = sorted(set().union(*step_words))
    if not timed or not written:
        return None
    said = [word for word, _ in timed]
    indices = {word: index for index, word in enumerate(dict.fromkeys([*written, *said]))}
    rows = unit_rows(embed(list(indices)))
    # All single words resemble each other. The extra ones keep a tiny vocabulary from vanishing.
    rows = unit_rows(rows - rows.sum(axis=0) / (len(rows) + 2))
    likeness = np.interp(rows @ rows[: len(written)].T, WORD_COSINES, [0, 1]) ** 2
    strengths = likeness[[indices[word] for word in said]]
    moments, words = np.nonzero(strengths > 0.05)
    uses = np.array([[word in used for word in written] for used in step_words], float)
    times = np.array([seconds for _, seconds in timed])
    return WordMatches(times[moments], words, strengths[moments, words], uses)
