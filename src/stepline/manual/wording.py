"""What a step's own words say about its time, its order and whether it may be left out."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_ONES = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: number for number, word in enumerate(_ONES.split(), 1)}
_NUMBER_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}

# English, German, French, Spanish, Portuguese, Italian and Dutch.
_UNITS = {
    1: r"se[ck][ou]nd(?:s|en?|es|[io])?|segundos?|se[ck]s?|seg|s",
    60: r"minu(?:tes?|ten|tos?|ti|ut)|mins?",
    3600: r"hours?|hrs?|h|stunden?|heures?|horas?|or[ae]|uur",
}
_AT_LEAST = (
    r"at least|min(?:imum|\.)?(?: of| time)?|≥|>=|mindestens|mind\.|wenigstens|au moins|al menos|"
    r"por lo menos|pelo menos|(?:como |no )?m[ií]nimo|almeno|minstens|minimaal|ten minste"
)
_AT_MOST = (
    r"at most|up to|within|max(?:imum|\.)?(?: of| time)?|≤|<=|höchstens|maximal|bis zu|au plus|"
    r"au maximum|(?:como |no )?m[áa]ximo|al massimo|hoogstens|maximaal"
)
_MORE = r"(?:more|longer) than|exceed(?:ing)?|(?:for|take) over|(?:länger|mehr) als|plus de|más de"
_LESS = r"(?:less|fewer|shorter) than|under|(?:weniger|kürzer) als|moins de|menos de"
_ABOUT = (
    r"for|about|around|approx(?:imately|\.)?|takes?|für|etwa|ca\.|pendant|durante|per|por|gedurende"
)

_NEGATION = re.compile(r"\b(?:no|not|never|cannot|avoid|without|nicht|nie|pas|jamais|nunca)\b|n't")
_EACH = re.compile(r"\b(?:each|per|at a time|je|pro|chaque|cada)\b")
_NUMBER = rf"(?:\d{{1,5}}(?:[.,]\d{{1,2}})?(?!\d)|\b(?:{'|'.join(_NUMBER_WORDS)})\b)"
_UNIT = "|".join(_UNITS.values())
_PART = rf"({_NUMBER})[ -]?({_UNIT})\b"
_TIME = re.compile(
    rf"(?:(?<!\w)(?:(?P<least>{_AT_LEAST})|(?P<most>{_AT_MOST})|(?P<more>{_MORE})|(?P<less>{_LESS})"
    rf"|(?P<between>between|zwischen|entre)|(?P<about>{_ABOUT}|\())[: ]*(?:a full |another )?)?"
    rf"(?<![\d.,/:])(?:(?P<low>{_NUMBER}) ?(?P<low_unit>(?:{_UNIT})\b)?"
    rf" ?(?:[-\u2013\u2014]|to|bis|à|a|(?(between)(?:and|und|et|y|e)|(?!))) ?)?"
    rf"(?P<time>{_PART}(?:(?:,| and)? {_PART}){{0,2}})"
    r"(?:\.? (?:(?P<or_more>or (?:more|longer)|min(?:imum)?\b|at least(?! \d))"
    r"|(?P<or_less>or less|max(?:imum)?\b|at (?:the )?most(?! \d))|(?P<long>lang)\b))?"
)
# A sentence that begins like this goes on about the action of the one before.
_GOING_ON = rf"(?:but|do not|don't|never|no|not|it|this|takes?|{_AT_LEAST}|{_AT_MOST})(?!\w)"
_NEXT_ACTION = re.compile(
    rf"(?:(?<!\bmin)(?<!\bmax)(?<!\bmind)(?<!\bapprox)(?<!\bca)[.;!] (?!{_GOING_ON}))"
    r"|\b(?:then|dann|puis|luego|depois|poi)\b"
)
_IF_WANTED = r"if (?:needed|necessary|desired|required|applicable|you (?:like|wish|want))"
_OPTIONAL_WORD = (
    r"optional(?:ly| step)?|optionnel(?:le)?|facultati(?:f|ve)|opcional|facoltativo|optioneel"
)
_OPTIONAL = re.compile(
    rf"^\W*(?:{_OPTIONAL_WORD}|{_IF_WANTED})\s*[:,)\]\u2013-]|^optionally\b|this step is optional"
    rf"|(?:[(\[]|[.\u2013-] )(?:{_OPTIONAL_WORD})[)\]. ]*$"
    # After "and" or "with", the condition may be that of only a part of the step.
    rf"|^(?:(?!\b(?:and|with|using|then)\b)[^,.;])*,? \(?{_IF_WANTED}[). ]*$"
)
_ANY_ORDER = re.compile(
    r"\bin (?:any|either) order\W*$|^\W*(?:in )?any order\b|\(any order\)"
    r"|\bat any (?:time|point)\W*$|^at any (?:time|point),"
    r"|beliebiger reihenfolge|n'importe quel ordre|cualquier orden|qualquer ordem|qualsiasi ordine"
)


class Standard(NamedTuple):
    """How a step is meant to be done. The fields are those of `Step`."""

    optional: bool = False
    any_order: bool = False
    min_seconds: float | None = None
    target_seconds: float | None = None
    max_seconds: float | None = None


@lru_cache(2000)
def worded_standard(text: str) -> Standard:
    """From words such as "for at least 20 seconds". The least time may be above the greatest."""
    text = _plain(text)
    actions = [times for action in _NEXT_ACTION.split(text) if (times := _times(action))]
    times = actions[0] if len(actions) == 1 else {}
    # A limit on one of several actions is none on the whole step, but their least times add up.
    if len(actions) > 1 and (least := sum(action.get("min_seconds", 0) for action in actions)):
        times = {"min_seconds": least}
    return Standard(bool(_OPTIONAL.search(text)), bool(_ANY_ORDER.search(text)), **times)


def _plain(text: str) -> str:
    """In lower case and on one line, with "twenty-five" and "half a minute" in digits."""
    text = re.sub(r"(\d*) ?(?:½|\b1/2\b)", lambda match: f" {match[1] or 0}.5", text)
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").split())
    text = re.sub(
        rf"\b({_TENS.replace(' ', '|')})[- ]({'|'.join(_ONES.split()[:9])})\b",
        lambda match: str(_number(match[1]) + _number(match[2])),
        text,
    )
    text = re.sub(r"\bhalf an? (?=minute|hour)", "0.5 ", text)
    text = re.sub(r"\b(?:an? (?:full )?(?=minute|hour)|(?:eine|une|una?) (?=minut))", "1 ", text)
    # In "at least 20 and at most 40 seconds", the unit holds for both.
    text = re.sub(
        rf"({_NUMBER})(,? (?:and|but) (?:[a-z]+ ){{1,3}}{_NUMBER} ?({_UNIT})\b)", r"\1 \3\2", text
    )
    return re.sub(
        rf"({_NUMBER}) (?:(\w+) and a half|and a half (\w+))",
        lambda match: f"{_number(match[1]) + 0.5} {match[2] or match[3]}",
        text,
    )


def _times(action: str) -> dict[str, float]:
    times: dict[str, float] = {}
    for match in _TIME.finditer(action):
        parts = re.findall(_PART, match["time"])
        seconds = sum(_number(number) * _unit_seconds(unit) for number, unit in parts)
        is_negated = bool(_NEGATION.search(re.split("[.,;]", action[: match.start()])[-1]))
        kinds = {name for name, words in match.groupdict().items() if words}
        # "After 2 to 3 minutes" and "every 30 seconds" do not say how long the step takes.
        if re.search(r"\b(?:after|every|nach|alle|après|cada) $", action[: match.start()]):
            continue
        if match["low"]:
            low = _number(match["low"]) * _unit_seconds(match["low_unit"] or parts[0][1])
            key = "max_seconds" if "most" in kinds else "min_seconds"
            times |= {"min_seconds": low} if key == "min_seconds" else {}
            times |= {} if "least" in kinds else {"max_seconds": seconds}
        elif kinds & {"least", "or_more", "less" if is_negated else "more"}:
            times["min_seconds"] = seconds
        elif kinds & {"most", "or_less", "more" if is_negated else "less"}:
            times["max_seconds"] = seconds
        elif kinds & {"about", "long"} and not is_negated:
            times["target_seconds"] = seconds
    # The step takes a multiple of a time that is for each hand or side.
    if _EACH.search(action):
        times.pop("max_seconds", None)
    return {name: seconds for name, seconds in times.items() if seconds}


def _number(written: str) -> float:
    return _NUMBER_WORDS.get(written) or float(written.replace(",", "."))


def _unit_seconds(unit: str) -> int:
    return next(seconds for seconds, pattern in _UNITS.items() if re.fullmatch(pattern, unit))
