"""Steps that a passage names by number: "step 4", "the fourth step", "Schritt vier", "第四步"."""

import re
import unicodedata
from functools import cache

from unicode_rbnf import FormatPurpose, RbnfEngine

_STEP_WORDS = {
    "en": "step|stage",
    "de": "schritt",
    "fr": "étape|etape",
    "es": "paso",
    "pt": "passo|etapa",
    "it": "passo|passaggio|fase",
    "nl": "stap",
    "sv": "steg|steget",
    "da": "trin",
    "pl": "krok|kroku",
    "cs": "krok",
    "tr": "adım",  # noqa: RUF001
    "ru": "шаг|шаге|этап",
    "uk": "крок",
    "ja": "ステップ|手順",
    "zh": "步骤|步驟|步",
    "ko": "단계",
}
_UNSPACED = ("ja", "zh", "ko")
_NUMBER_SIGN = r"(?:number|nummer|numéro|número|numero|номер|nr\.?|no\.?|n°|#)?"
_ORDINAL_DIGITS = r"\d{1,3}(?:st|nd|rd|th|\.|º|e|ème|ª)"


def named_numbers(text: str, step_count: int) -> set[int]:
    """Those from 1 to `step_count`."""
    text, numbers = _plain(text), set()
    for language, words in _STEP_WORDS.items():
        if not re.search(words, text):
            continue
        pattern, spelled = _pattern(language, step_count)
        for match in pattern.finditer(text):
            word = match["after"] or match["before"]
            numbers.add(spelled.get(word) or int(re.sub(r"\D", "", word)))
    return {number for number in numbers if 1 <= number <= step_count}


@cache
def _pattern(language: str, step_count: int) -> tuple[re.Pattern[str], dict[str, int]]:
    engine = RbnfEngine.for_language(language)
    # Past the last step too, lest "twenty-one" be heard as "twenty".
    cardinals, ordinals = (
        _spellings(engine, purpose, step_count + 10)
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL)
    )
    after, before = (
        "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
        for spellings in (cardinals | ordinals, ordinals)
    )
    edge, step = "" if language in _UNSPACED else r"\b", f"(?:{_STEP_WORDS[language]})"
    digits = r"\d{1,3}" if language in _UNSPACED else _ORDINAL_DIGITS
    # "In step two screws go in" cannot be told from "this step, two screws", but a comma can.
    following = rf"{edge}{step} ?:? ?{_NUMBER_SIGN} ?(?P<after>\d{{1,3}}(?!\d)|(?:{after}){edge})"
    preceding = rf"{edge}(?P<before>{digits}|{before}) ?{step}{edge}(?! ?\d)"
    return re.compile(f"{following}|{preceding}"), cardinals | ordinals


def _spellings(engine: RbnfEngine, purpose: FormatPurpose, last: int) -> dict[str, int]:
    try:
        return {
            _plain(text): number
            for number in range(1, last + 1)
            for text in engine.format_number(number, purpose).text_by_ruleset.values()
        }
    except Exception:  # For a language without ordinals, it raises a type that it does not export.
        return {}


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("-", " ").split())
