"""The leakage gate. A query that may give its answer away is held until a person clears it."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, TypeAlias

from stepline.research.cvspp.episodes import Query, Window
from stepline.research.cvspp.words import contains_phrase

LeakKind: TypeAlias = Literal["label", "id", "time"]

_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen)"
_THING = r"(?:video|clip|candidate|recording|step|cell|index|id)"
_ID = re.compile(
    rf"\b{_THING}[\s_-]*(?:no\.?|number|#|:)?\s*{_NUMBER}\b|\b\d+(?:st|nd|rd|th)\s+{_THING}\b"
    r"|https?://\S+",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"\b\d+:\d\d\b|\b\d+m\d+s?\b|\b(?:frame|second|minute|time|t)\s*[=:#]?\s*\d+"
    r"|\b(?:\d+(?:[.,]\d+)?[\s-]*(?:m?s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?))\b"
    rf"|\b(?:{_NUMBER}|\w{{3,5}}ty|hundred)[\s-]+(?:seconds?|minutes?|hours?)\b"
    r"|\ban?\s+(?:minute|hour)\b",
    re.IGNORECASE,
)
# CaptainCook4D's labels are a verb, a dash and then the instruction, which is a leak by itself.
_VERB_PREFIX = re.compile(r"^[^\W\d_]+(?: [^\W\d_]+){0,2} ?-(?=.+ .+ .)")


class Leak(NamedTuple):
    kind: LeakKind
    found: str


class Case(NamedTuple):
    """A query and the leaks found in it. Windows with the same case share one decision."""

    query: Query
    leaks: tuple[Leak, ...]

    @property
    def key(self) -> str:
        """A hash of the query and its leaks, so that a reworded query must be cleared again."""
        # The letter stops a spreadsheet from reading it as a number.
        return "q" + hashlib.sha256(json.dumps(self).encode()).hexdigest()[:12]


class Audit(NamedTuple):
    """The windows that may be used, those that may not, and how many windows each case has."""

    legal: list[Window]
    quarantined: list[Window]
    cases: Counter[Case]


def find_leaks(query: Query, labels: Sequence[str], ids: Sequence[str]) -> tuple[Leak, ...]:
    """The target labels, ids and times that occur in a query."""
    text = " ".join(query)
    leaks = [
        Leak("label", label)
        for label in labels
        if contains_phrase(text, _VERB_PREFIX.sub("", label))
    ]
    leaks += [Leak("id", name) for name in ids if _contains_id(text, name)]
    leaks += [Leak("id", found) for found in _ID.findall(text)]
    leaks += [Leak("time", found) for found in _TIME.findall(text)]
    return tuple(sorted(set(leaks)))


def audit(windows: Sequence[Window], cleared_keys: Collection[str]) -> Audit:
    """Quarantine each window whose query has a leak, unless its key is in `cleared_keys`."""
    result = Audit([], [], Counter())
    for window in windows:
        leaks = find_leaks(window.query, window.plan, [window.video.id, window.video.video_id])
        case = Case(window.query, leaks)
        if leaks:
            result.cases[case] += 1
        is_legal = not leaks or case.key in cleared_keys
        (result.legal if is_legal else result.quarantined).append(window)
    return result


def _contains_id(text: str, name: str) -> bool:
    text, name = text.casefold(), name.casefold()
    return name in text and bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text))
