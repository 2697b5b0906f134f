"""A time study's tables, for CSV files and for the sheets of a workbook."""

from collections.abc import Iterator

from stepline._support.spreadsheets import Table
from stepline.auditing.figures import Figures, Spread, by_group
from stepline.auditing.results import Audit, AuditedCycle, Mark, Result, Verdict

_ALL = "(all)"
_SPREAD_COLUMNS = ["least", "lower_quartile", "median", "upper_quartile", "greatest"]
_STANDARD_COLUMNS = ["optional", "any_order", "min_seconds", "target_seconds", "max_seconds"]


def study_tables(audit: Audit) -> dict[str, Table]:
    """By name. Times are in seconds, and a cell is empty where its value is in doubt."""
    groups = {_ALL: Figures.of(audit)}
    groups |= parts if len(parts := by_group(audit)) > 1 else {}
    records = audit.to_records()
    findings = [*Verdict, *Mark]
    return {
        "audit": Table(list(records[0]), [list(record.values()) for record in records]),
        "cycles": Table(
            ["group", "video", "cycle", "result", "start", "end", "seconds", "idle_before"],
            [_cycle_row(cycle) for cycle in audit.cycles],
        ),
        "steps": Table(
            ["group", "step", "text", *_STANDARD_COLUMNS, *_SPREAD_COLUMNS]
            + [finding.replace(" ", "_") for finding in findings],
            [row for name, figures in groups.items() for row in _step_rows(audit, name, figures)],
        ),
        "groups": Table(
            ["group", "cycles", *map(str, Result), "pass_rate", *_SPREAD_COLUMNS, "idle"],
            [_group_row(name, figures) for name, figures in groups.items()],
        ),
    }


def _cycle_row(cycle: AuditedCycle) -> list[object]:
    times = [round(cycle.start, 3), round(cycle.end, 3), cycle.seconds, cycle.idle_seconds]
    return [cycle.group, cycle.name, cycle.cycle, cycle.result.value, *times]


def _group_row(name: str, figures: Figures) -> list[object]:
    counts = [len(figures.cycles), *(figures.results[result] for result in Result)]
    pass_rate = figures.pass_rate and round(figures.pass_rate, 3)
    return [name, *counts, pass_rate, *_cells(figures.seconds), figures.idle_seconds]


def _step_rows(audit: Audit, group: str, figures: Figures) -> Iterator[list[object]]:
    for step, (seconds, counts) in zip(audit.steps, figures.steps, strict=True):
        standard = (getattr(step, name) for name in _STANDARD_COLUMNS)
        yield [
            group,
            step.number,
            step.text,
            *("yes" if value is True else value or None for value in standard),
            *_cells(seconds),
            *(counts[finding] for finding in [*Verdict, *Mark]),
        ]


def _cells(spread: Spread | None) -> list[float | None]:
    return list(spread or [None] * len(_SPREAD_COLUMNS))
