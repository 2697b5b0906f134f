"""How writers mark steps and sections, in text files and PDFs alike."""

import re
import unicodedata
from typing import NamedTuple

_STEP_WORDS = (
    "step|schritt|étape|etape|paso|passo|fase|stap|steg|trin|trinn|vaihe|krok|ad\u0131m|шаг|крок|βήμα"
    "|ステップ|手順|步骤|步驟|第|단계"
)
_SEPARATOR = r"[.):\uff0e\uff09\uff1a\u3001]"
_DASH = r"[-\u2013\u2014]"
_LABELS = {
    "word": rf"(?:{_STEP_WORDS})\s*#?(\d{{1,3}})(?!\d)步?(?:\s*(?:/|of)\s*\d+)?"
    rf"\s*(?:{_SEPARATOR}|{_DASH})?",
    "brackets": r"[(\[\uff08](\d{1,3})[)\]\uff09]",
    # A digit right after the mark makes it a measure such as 1.5.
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
    r"|inhalt|warnung(?:en)?|sicherheit\w*|werkzeuge?|zutaten|lieferumfang"
    r"|sommaire|avertissements?|sécurité|outils|pièces|ingrédients"
    r"|índice|advertencias?|seguridad|herramientas|piezas|ingredientes)"
    r"(?: (?:list|needed|required|included|instructions|information|precautions|warnings"
    r"|(?:and|&) \w+))*"
)


class Label(NamedTuple):
    """The number at the start of a line, how it is written, and the words after it."""

    value: int
    style: str
    rest: str


def parse_label(line: str) -> Label | None:
    """Read `3.`, `3)`, `(3)`, `Step 3:`, a circled 3 or a bare 3 from the start of a line."""
    for style, pattern in _PATTERNS.items():
        if match := pattern.match(line):
            value = unicodedata.numeric(match[1]) if style == "circle" else match[1]
            return Label(int(value), style, line[match.end() :])
    return None


def names_front_matter(heading: str) -> bool:
    """Whether a heading announces a list of something other than steps, such as parts."""
    label = parse_label(heading)
    words = (label.rest if label else heading).casefold().replace("\u2019", "'")
    words = re.sub(r"\(.*?\)|[^\w&' ]", " ", words)
    return _FRONT_MATTER.fullmatch(" ".join(words.split())) is not None
