"""A manual's tools or parts, as a guide lists them."""

import re
from collections.abc import Iterable

from stepline.timeline.step_words import one_line

# Fewer could be different things, such as "Washer" and "Washer, large".
_MIN_REPEATS = 3
_AMOUNT_OR_NOTE = re.compile(r" \d| ?[(\uff08\uff0c\uff1a]|[.,:] ")


def listed_once(names: Iterable[str]) -> list[str]:
    """Where a manual gives its list twice, the entries with the amounts or the notes stay."""
    entries = list(dict.fromkeys(map(one_line, names)))
    folded = [entry.casefold() for entry in entries]
    repeated = {
        short
        for short in folded
        if any(
            long.startswith(short) and _AMOUNT_OR_NOTE.match(long, len(short)) for long in folded
        )
    }
    if len(repeated) < _MIN_REPEATS:
        return entries
    return [entry for entry in entries if entry.casefold() not in repeated]
