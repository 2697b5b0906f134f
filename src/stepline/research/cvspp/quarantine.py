"""The table in which a person clears queries that the gate held back."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from stepline._support.files import read_prose
from stepline.errors import InputError
from stepline.research.cvspp.gate import Case

QUARANTINE_FILE_NAME = "quarantine.csv"

_DECISIONS = ("", "clear", "reject")
_COLUMNS = ["key", "decision", "found", "start", "goal", "windows"]


def quarantine_csv(cases: Counter[Case], decisions: Mapping[str, str]) -> str:
    """A row for each case, most frequent first. Earlier decisions on other cases are kept."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    others = dict(decisions)
    for case, count in cases.most_common():
        found = "; ".join(f"{leak.kind}: {leak.found}" for leak in case.leaks)
        decision = others.pop(case.key, "")
        writer.writerow([case.key, decision, found, *map(_as_text, case.query), count])
    writer.writerows([key, decision, "", "", "", 0] for key, decision in others.items())
    # The byte order mark makes Excel read the file as UTF-8.
    return "\ufeff" + text.getvalue()


def cleared_keys(path: Path) -> set[str]:
    """The keys of the queries that a person has cleared."""
    return {key for key, decision in read_decisions(path).items() if decision == "clear"}


def read_decisions(path: Path) -> dict[str, str]:
    """What a person decided, by key. Only the first two columns matter."""
    if not path.exists():
        return {}
    lines = [line for line in read_prose(path).split("\n") if line.strip()]
    lines = [line for line in lines if not line.lower().startswith(("sep=", "#"))]
    delimiter = max(",;\t", key="".join(lines[:1]).count)
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(path, f"this is not valid CSV ({error})") from error
    header = [name.strip().lower() for name in rows[0]] if rows else []
    if not {"key", "decision"} <= set(header):
        raise InputError(path, 'the first line must name the columns "key" and "decision"')
    decisions: dict[str, str] = {}
    for row in rows[1:]:
        fields = dict(zip(header, (field.strip().lower() for field in row), strict=False))
        key, decision = fields.get("key", ""), fields.get("decision", "")
        if decision not in _DECISIONS:
            cause = f'the decision on {key} is "{decision}"; expected clear, reject or nothing'
            raise InputError(path, cause)
        if decision and decisions.setdefault(key, decision) != decision:
            raise InputError(path, f"{key} is both cleared and rejected")
    return decisions


def _as_text(field: str) -> str:
    """Escape text that a spreadsheet would run as a formula."""
    field = " ".join(field.split())
    return f"'{field}" if field.startswith(("=", "+", "-", "@")) else field
