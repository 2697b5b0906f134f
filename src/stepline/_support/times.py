"""Times as people type them, and as a player shows them."""

import re

_NUMBER = r"\d+(?:[.,]\d+)?"
_CLOCK = re.compile(rf"(?:(?:(\d+):)?(\d+):)?({_NUMBER})")
_WITH_UNITS = re.compile(
    rf"(?=.)(?:({_NUMBER}) ?h ?)?(?:({_NUMBER}) ?m(?:in)? ?)?(?:({_NUMBER}) ?(?:s|sec)?)?"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3} ?(?:s|sec)?$", re.IGNORECASE)


def parse_seconds(text: str) -> float | None:
    """Parse `83`, `1:23`, `01:23,5`, `1:02:03` or `1m23s`. None for anything else."""
    text = text.strip().lower()
    match = _CLOCK.fullmatch(text) or _WITH_UNITS.fullmatch(text)
    if match is None or len(text) > 40:
        return None
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    if ":" in text and (seconds >= 60 or (match[1] and minutes >= 60)):
        return None
    return 3600 * hours + 60 * minutes + seconds


def may_be_thousands(text: str) -> bool:
    """Whether the separator could mark thousands instead of decimals, as in `1,020`."""
    return _THOUSANDS.match(text.strip()) is not None


def ambiguity(text: str) -> str:
    """The error message for a time that `may_be_thousands`."""
    text = text.strip()
    whole, fraction = re.findall(r"\d+", text)
    minutes, seconds = divmod(int(whole), 60)
    choices = f"{whole}{fraction} or {minutes}:{seconds:02d}.{fraction}"
    return f'the time "{text}" is ambiguous; write either {choices}'


def format_clock(seconds: float) -> str:
    """`1:23.4`, or `1:02:03.4` from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    lead = f"{hours}:{minutes:02d}" if hours else str(minutes)
    return f"{lead}:{tenths / 10:04.1f}"
