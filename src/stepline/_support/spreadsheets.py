"""CSV that a spreadsheet opens as text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Spreadsheets run such a cell as a formula, unless an apostrophe stands before it.
_FORMULA = re.compile(r"'*[\s]*[=+\-@]|'*[\t\r]")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV with formulas escaped, and a byte order mark, without which Excel misreads UTF-8."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row
        )
    return f"\ufeff{file.getvalue()}"


def unguarded(cell: str) -> str:
    """A cell's text without the apostrophe that `csv_text` put before it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
