"""How writers mark steps and sections, in text files and PDFs alike."""

import re
import unicodedata
from typing import NamedTuple

_STEP_WORDS = (
    "step|schritt|étape|etape|paso|passo|fase|stap|steg|trin|trinn|vaihe|krok|ad\u0131m|шаг|крок|βήμα"
    "|ステップ|手順|步骤|步驟|第|단계"
)
_NUMBER_WORDS = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen"
    "|sixteen|seventeen|eighteen|nineteen|twenty"
)
_SEPARATOR = r"[.):\uff0e\uff09\uff1a\u3001]"
_DASH = r"[-\u2013\u2014]"
_LABELS = {
    "word": rf"(?:{_STEP_WORDS})\s*#?(\d{{1,3}}(?!\d)|(?:{_NUMBER_WORDS})\b)步?"
    rf"(?:\s*(?:/|of)\s*\d+)?\s*(?:{_SEPARATOR}|{_DASH})?",
    "brackets": r"[(\[\uff08](\d{1,3})[)\]\uff09]",
    # The 3 of "2.3 Close the lid", but not of "2.3 mm".
    "decimal": r"\d{1,2}\.(\d{1,2})\.?\s+(?=(?-i:[A-Z]))",
    # Otherwise a digit right after the mark makes it a measure such as 1.5.
    "mark": rf"#?(\d{{1,3}})(?:\s?{_SEPARATOR}+(?!\d)|\s+{_DASH}\s)",
    "circle": r"([\u2460-\u2473\u2776-\u277f])",
    "bare": r"(\d{1,3})(?=\s|$)",
}
_PATTERNS = {style: re.compile(rf"\s*{label}\s*", re.I) for style, label in _LABELS.items()}

_FRONT_MATTER = re.compile(
    r"(?:(?:table|list|bill) of |(?:important|general|required|package|box|kit) )*"
    r"(?:contents?|warnings?|cautions?|safety|precautions|parts?|tools?|materials?|hardware"
    r"|ingredients|supplies|equipment|requirements|prerequisites|notes|tips|references"
    r"|troubleshooting|warranty|faq|(?:what )?you(?: will|'ll)? need|what'?s in the box"
    r"|features|credits|contributing|licen[cs]e|acknowledge?ments|changelog"
    r"|inhalt|warnung(?:en)?|sicherheit\w*|werkzeuge?|zutaten|lieferumfang"
    r"|sommaire|avertissements?|sécurité|outils|pièces|ingrédients"
    r"|índice|advertencias?|seguridad|herramientas|piezas|ingredientes)"
    r"(?: (?:list|needed|required|included|instructions|information|precautions|warnings"
    r"|(?:and|&) \w+))*"
)
_STEPS_HEADING = re.compile(r"\W*(steps|instructions|directions|method|procedure)\W*", re.I)
_ADMONITION = re.compile(r"\W*(warning|caution|danger|note|notice|important|tip)\s*([:!]|$)", re.I)


class Label(NamedTuple):
    """The number at the start of a line, how it is written, and the words after it."""

    value: int
    style: str
    rest: str


def parse_label(line: str) -> Label | None:
    """Read `3.`, `3)`, `(3)`, `Step 3:`, a circled 3 or a bare 3 from the start of a line."""
    for style, pattern in _PATTERNS.items():
        if match := pattern.match(line):
            return Label(_value(match[1]), style, line[match.end() :])
    return None


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    if number.isnumeric():
        return int(unicodedata.numeric(number))
    return next(
        at
        for at, word in enumerate(_NUMBER_WORDS.split("|"), 1)
        if re.fullmatch(word, number, re.I)
    )


def is_admonition(line: str) -> bool:
    """Whether a line opens a remark inside a step, such as "Caution" or "Note: ..."."""
    return _ADMONITION.match(line) is not None


def names_steps(heading: str) -> bool:
    """Whether a heading announces the steps."""
    return _STEPS_HEADING.fullmatch(heading) is not None


def names_front_matter(heading: str) -> bool:
    """Whether a heading announces a list of something other than steps, such as parts."""
    label = parse_label(heading)
    words = (label.rest if label else heading).casefold().replace("\u2019", "'")
    words = re.sub(r"\(.*?\)|[^\w&' ]", " ", words)
    return _FRONT_MATTER.fullmatch(" ".join(words.split())) is not None
