"""Finding a phrase in a text, whatever its case, punctuation, articles and inflection."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby
from typing import TypeAlias

import snowballstemmer

# The stems that a word may have: "ground" is itself, and also "grind".
_Stems: TypeAlias = frozenset[str]

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_SPACELESS_LETTER = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
_FILLERS = {"a", "an", "the", "some", "his", "her", "their", "its", "your", "s"}
# A stemmer only strips endings, so irregular forms are listed here.
_IRREGULAR = """
    beat beaten, begin began begun, bend bent, bind bound, bite bit bitten, blow blew blown,
    break broke broken, bring brought, build built, burn burnt, buy bought, catch caught,
    choose chose chosen, come came, dig dug, do did does done, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, find found, fly flew flown,
    freeze froze frozen, get got gotten, give gave given, go goes went gone, grind ground,
    grow grew grown, hang hung, have has had, hide hid hidden, hold held, keep kept, lay laid,
    leave left, lie lay lain, light lit, lose lost, make made, ride rode ridden, rise rose risen,
    run ran, say said, see saw seen, sew sewn, shake shook shaken, shoot shot, show shown,
    sing sang sung, sit sat, sleep slept, slide slid, speak spoke spoken, spin spun, stand stood,
    stick stuck, string strung, sweep swept, swim swam swum, swing swung, take took taken,
    tear tore torn, throw threw thrown, wake woke woken, wear wore worn, weave wove woven,
    wind wound, wring wrung, write wrote written, child children, foot feet, half halves,
    knife knives, leaf leaves, loaf loaves, man men, shelf shelves, tooth teeth, woman women
"""
_BASES = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms[1:]}


def contains_phrase(text: str, phrase: str) -> bool:
    """Whether the words of `phrase` occur consecutively in `text`."""
    words, wanted = _normalised(text), _normalised(phrase)
    return bool(wanted) and any(
        all(words[first + offset] & stems for offset, stems in enumerate(wanted))
        for first in range(len(words) - len(wanted) + 1)
    )


@lru_cache(maxsize=2**16)
def _normalised(text: str) -> list[_Stems]:
    letters = unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", text)).casefold()
    bare = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))
    words = _WORD.findall(_SPACELESS_LETTER.sub(r" \1 ", bare))
    # Labels such as "Peel-Peel the clove" repeat their verb.
    kept = [word for word, _ in groupby(words) if word not in _FILLERS] or words
    return [_stems(word) for word in kept]


@lru_cache(maxsize=2**16)
def _stems(word: str) -> _Stems:
    return frozenset(snowballstemmer.stemmer("english").stemWords([word, _BASES.get(word, word)]))
