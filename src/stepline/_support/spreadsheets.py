"""CSV files and workbooks in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

# Spreadsheets run such a cell as a formula, unless an apostrophe stands before it.
_FORMULA = re.compile(r"'*[\s]*[=+\-@]|'*[\t\r]")
_MAX_COLUMN_PX, _MAX_CELL_LETTERS = 400, 32_767


class Table(NamedTuple):
    """A cell is a text, a number or None."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def xlsx_bytes(sheets: Mapping[str, Table]) -> bytes:
    """An Excel workbook. No text becomes a formula, a link or a number."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        # A fixed date, so that the same tables give the same file.
        workbook.set_properties({"created": datetime(2000, 1, 1)})
        bold = workbook.add_format({"bold": True})
        for name, (header, rows) in sheets.items():
            sheet = workbook.add_worksheet(name)
            # `write` would take "{=...}" for a formula whatever its options say.
            sheet.add_write_handler(str, _write_text)
            sheet.write_row(0, 0, header, bold)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 0, row)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(header) - 1)
            sheet.autofit(_MAX_COLUMN_PX)
    return file.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, style: object = None) -> int:
    # A file's name need not be valid Unicode.
    text = text.encode(errors="replace").decode()
    if text.startswith("<r>"):
        # Such a text would be written as markup, unless it is given as rich text itself.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:_MAX_CELL_LETTERS])
    elif text:
        sheet.write_string(row, column, text, style)
    # A text that was cut to fit must not end the row.
    return 0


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
