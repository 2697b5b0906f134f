"""CSV with a row for each span, and one for each absent step."""

import csv
import io
import re
from pathlib import Path

from stepline._support.documents import require_format, validate
from stepline._support.files import read_text
from stepline._support.spreadsheets import csv_text, unguarded
from stepline._support.times import ambiguity, may_be_thousands, parse_seconds
from stepline.errors import InputError
from stepline.manual import MAX_STEPS, Step
from stepline.manual.wording import Standard
from stepline.timeline import Timeline
from stepline.timeline.cycles import split_cycles
from stepline.timeline.formats.labels import Legend, Mark
from stepline.timeline.step_words import one_line

_FORMAT = "stepline.table/1"
_NO_TIMES: list[tuple[object, ...]] = [("", "", "")]
_HEADER = [
    "step",
    "text",
    "status",
    "start",
    "end",
    "confidence",
    "image",
    "video",
    "video_seconds",
    "format",
    "video_sha256",
]
_CYCLE_COLUMNS = ["cycle", "cycle_start", "cycle_end"]
_TIME_COLUMNS = ("start", "end", "video_seconds", *_CYCLE_COLUMNS[1:], *Standard._fields[2:])
_STEP_COLUMNS = ("text", "image", *Standard._fields)
# In other programs' tables, "label" and "title" are names for the text.
_FIELD_OF_COLUMN = {"step_label": "label", "step_title": "title", "section": "section"}
# Their cells have a line for each item.
_LIST_COLUMNS = ("cautions", "more_images")
# Only the first row fills these. The last two have a line for each item.
_MANUAL_COLUMNS = ("manual_title", "manual_tools", "manual_parts")
_OTHER_NAMES = {"number": "step", "title": "text", "label": "text", "begin": "start", "stop": "end"}


def text(timeline: Timeline, legend: Legend) -> str:
    """The CSV file, with times in seconds."""
    rows, shared = (
        list[dict[str, object]](),
        [legend.video, legend.duration, _FORMAT, legend.sha256],
    )
    for number, part in enumerate(split_cycles(timeline), 1):
        in_cycle = [number, part.cycles[0].start, part.cycles[0].end] if legend.cycles else []
        for step, named in zip(part.steps, legend.steps, strict=True):
            image, extras = (
                named.image and named.image.as_posix(),
                step.model_dump(include=set(Standard._fields)),
            )
            extras |= {"unsure": "yes"} if step.unsure_cycles else {}
            extras |= _optional_cells(named)
            for times in [
                (span.start, span.end, span.confidence) for span in step.spans
            ] or _NO_TIMES:
                cells = [step.number, step.text or "", step.status.value, *times, image, *shared]
                rows.append(
                    dict(zip(_HEADER + _CYCLE_COLUMNS, cells + in_cycle, strict=False)) | extras
                )
    rows[0] |= _manual_cells(legend)
    # A column beyond the usual ones is there only if some row needs it.
    header = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text(header, ([row.get(key) for key in header] for row in rows))


def read(path: Path) -> tuple[list[Mark], Legend]:
    """Read the columns `start`, `end`, and `step` or `text`, split by comma, semicolon or tab."""
    rows = _rows(path)
    marks = [_mark(row, f"{path}, line {line}") for line, row in rows.items()]
    exported = [
        (mark, row) for mark, row in zip(marks, rows.values(), strict=True) if row.get("format")
    ]
    steps: list[dict[str, object]] = []
    if exported:
        require_format(path, exported[0][1]["format"], _FORMAT)
        described = {mark.number: row for mark, row in reversed(exported)}
        if len({(mark.number, row.get("text")) for mark, row in exported}) > len(described):
            raise InputError(path, "two rows give one step different texts; change both or neither")
        last = min(max(mark.number or 0 for mark in marks), MAX_STEPS)
        steps = [
            _step_fields(described.get(number, {})) | {"number": number}
            for number in range(1, last + 1)
        ]
    video, seconds, sha256, title, tools, parts = (
        next((row[key] for row in rows.values() if row.get(key)), None)
        for key in ("video", "video_seconds", "video_sha256", *_MANUAL_COLUMNS)
    )
    duration = parse_seconds(seconds or "") or None
    legend = {
        "video": video,
        "duration": duration,
        "sha256": sha256,
        "steps": steps,
        "title": title,
        "tools": (tools or "").splitlines(),
        "parts": (parts or "").splitlines(),
    }
    for row in rows.values():
        start, end = (parse_seconds(row.get(key, "")) for key in _CYCLE_COLUMNS[1:])
        marks += [] if start is None or end is None else [Mark(None, "", (start, end), cycle=1)]
    return marks, validate(Legend, legend, path)


def _optional_cells(step: Step) -> dict[str, str]:
    cells = {column: getattr(step, field) for column, field in _FIELD_OF_COLUMN.items()}
    cells["cautions"] = "\n".join(map(one_line, step.cautions))
    cells["more_images"] = "\n".join(image.as_posix() for image in step.more_images)
    return {column: cell for column, cell in cells.items() if cell}


def _manual_cells(legend: Legend) -> dict[str, str]:
    lists = ("\n".join(map(one_line, names)) for names in (legend.tools, legend.parts))
    cells = zip(_MANUAL_COLUMNS, (legend.title, *lists), strict=True)
    return {column: cell for column, cell in cells if cell}


def _step_fields(row: dict[str, str]) -> dict[str, object]:
    return {
        _FIELD_OF_COLUMN.get(column, column): cell.splitlines() if column in _LIST_COLUMNS else cell
        for column, cell in row.items()
        if cell and column in (*_STEP_COLUMNS, *_FIELD_OF_COLUMN, *_LIST_COLUMNS)
    }


def _rows(path: Path) -> dict[int, dict[str, str]]:
    """Rows by line number. Lines above the header, such as Excel's `sep=;`, are skipped."""
    content = read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True)
        header = None
        rows = {}
        try:
            for cells in reader:
                names = [_column(cell) for cell in cells]
                if header is None:
                    header = names if {"start", "end"} <= set(names) else None
                elif any(names[len(header) :]):
                    raise InputError(path, f"line {reader.line_num} has more cells than the header")
                # A table that was pasted from a chat ends in a Markdown code fence.
                elif any(name.strip("`") for name in names):
                    rows[reader.line_num] = {
                        key: unguarded(cell).strip()
                        for key, cell in zip(header, cells, strict=False)
                    }
        except csv.Error as error:
            raise InputError(path, f"this is no CSV that can be read ({error})") from error
        if header and {"step", "text"} & set(header):
            return _with_plain_times(rows, delimiter, path)
    raise InputError(path, "expected a header with the columns start, end, and step or text")


def _with_plain_times(
    rows: dict[int, dict[str, str]], delimiter: str, path: Path
) -> dict[int, dict[str, str]]:
    """Decide whether `1,020` is 1.02 or 1020, from the other times or else from the delimiter."""
    cells = [(line, key) for line, row in rows.items() for key in _TIME_COLUMNS if key in row]
    clear = (rows[line][key] for line, key in cells if not may_be_thousands(rows[line][key]))
    decimal_marks = {mark for time in clear for mark in re.findall("[.,]", time)[-1:]}
    for line, key in cells:
        time = rows[line][key]
        if may_be_thousands(time):
            mark = "," if "," in time else "."
            # Spreadsheets divide cells by semicolons where the comma is the decimal mark.
            usual_mark = "," if delimiter == ";" else "."
            if mark not in (decimal_marks or {usual_mark}):
                if not decimal_marks or mark == usual_mark:
                    raise InputError(f"{path}, line {line}", ambiguity(time))
                rows[line][key] = time.replace(mark, "")
        else:
            rows[line][key] = _plain_number(time)
    return rows


def _plain_number(time: str) -> str:
    """Undo a spreadsheet's unambiguous number formats: `1,020.5`, `1 020` and `1.02E+03`."""
    if re.fullmatch(r"\d([.,]\d+)?[eE][-+]?\d{1,2}", time):
        return f"{float(time.replace(',', '.')):f}"
    time = re.sub(r"^(\d{1,3})[\s'](?=\d{3}\b)", r"\1", time)
    return re.sub(r"^(\d{1,3})([.,])(?=\d{3}(?!\2)[.,]\d)", r"\1", time)


def _column(cell: str) -> str:
    """The usual name for a header cell, such as `start` for `Start time (s)`."""
    name = re.sub(r"[ _]time$", "", re.sub(r"\s*\((?:s|sec|seconds)\)$", "", cell.strip().lower()))
    return _OTHER_NAMES.get(name, re.sub(r"[ -]", "_", name))


def _mark(row: dict[str, str], place: str) -> Mark:
    step, words = row.get("step", ""), row.get("text", "")
    mark = Mark.titled(step or words, 0, 0)
    if step and words:
        mark = mark._replace(text=words)
    if (
        cycle := re.fullmatch(r"(?:cycle\s*)?(\d{1,9})(?:[.,]0)?|", row.get("cycle", "").lower())
    ) is None:
        raise InputError(place, f'expected a cycle\'s number, got "{row["cycle"]}"')
    is_unsure = row.get("unsure", "").lower() in ("yes", "true", "1")
    mark = mark._replace(cycle=int(cycle[1]) if cycle[1] else mark.cycle, is_unsure=is_unsure)
    if not (step or words):
        raise InputError(place, "the row names no step")
    if not (row.get("start") or row.get("end")):
        return mark._replace(times=None)
    start, end = (parse_seconds(row.get(key, "")) for key in ("start", "end"))
    if start is None or end is None:
        got = f'"{row.get("start", "")}" and "{row.get("end", "")}"'
        raise InputError(place, f"expected two times such as 83.5 or 1:23, got {got}")
    confidence = parse_seconds(row.get("confidence", ""))
    return mark._replace(
        times=(start, end), confidence=1.0 if confidence is None else min(confidence, 1)
    )
