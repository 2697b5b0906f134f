"""Telling a translation from the next part of a manual."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

# Frequent in instructions, and each rare in the other languages.
_SMALL_WORDS = {
    "English": "the and with into onto of until both each it on",
    "German": "und die der das mit sie auf ein eine nicht bis im dem",
    "French": "les et le des du avec sur dans une à au aux puis",
    "Spanish": "el los las y del hasta una por",
    "Italian": "il di gli nel della fino sul sulla nella lo",
    "Portuguese": "os ao com da dos na não uma até",
    "Dutch": "het een van aan op tot niet vast",
    "Swedish": "och att ett inte tills från",
    "Danish": "og af ikke indtil fra",
    "Polish": "się na w z oraz należy aby",
}
_LANGUAGES = {word: name for name, words in _SMALL_WORDS.items() for word in words.split()}
_MIN_VOTES = 2


def are_other_languages(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two texts are in different languages. False if either language is in doubt."""
    languages = {_language(" ".join(texts)) for texts in (first, second)}
    return None not in languages and len(languages) == 2


def _language(text: str) -> str | None:
    """A language of the Latin script, or the name of another script."""
    scripts = Counter(
        unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha()
    )
    if scripts.total() and scripts["LATIN"] < scripts.total() / 2:
        return "JAPANESE" if scripts["HIRAGANA"] else scripts.most_common(1)[0][0]
    words = re.findall(r"\w+", text.casefold())
    votes = Counter(_LANGUAGES[word] for word in words if word in _LANGUAGES)
    for name, count in votes.most_common(1):
        if count >= _MIN_VOTES and count > 0.6 * votes.total():
            return name
    return None
