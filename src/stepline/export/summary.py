"""Many videos of one manual side by side, with what stands out."""

import os
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import quote

from stepline._files import write_text
from stepline._spreadsheets import csv_text
from stepline.export.folders import REPORT_FILE_NAME
from stepline.export.pages import render_page
from stepline.timeline import AlignedStep, Timeline

SUMMARY_FILE_NAMES = ("summary.csv", "summary.html")

_SLOW_FACTOR = 1.5
_HEADER = "video step text status start end seconds confidence skipped out_of_order slow link"


class Cell(NamedTuple):
    """One step in one video. `seconds` counts all its spans."""

    step: AlignedStep
    seconds: float
    is_out_of_order: bool
    is_slow: bool
    link: str


def write_summary(
    timelines: Mapping[Path, Timeline], failures: Mapping[Path, str], folder: Path
) -> None:
    """`timelines` are by the subfolder of `folder` that holds each one's report."""
    lengths = {name: [_seconds(step) for step in own.steps] for name, own in timelines.items()}
    medians = [
        median([at for at in own if at] or [0]) for own in zip(*lengths.values(), strict=True)
    ]
    rows = [
        (
            name.with_name(Path(own.video.path or name).name).as_posix(),
            own,
            _cells(own, medians, name),
        )
        for name, own in timelines.items()
    ]
    table = csv_text(
        _HEADER.split(), (_record(name, cell) for name, _, cells in rows for cell in cells)
    )
    steps = zip(next(iter(timelines.values())).steps, medians, strict=True)
    page = render_page(
        "summary.html.jinja",
        ["theme.css", "summary.css"],
        steps=list(steps),
        rows=rows,
        failures=failures,
        slow_factor=_SLOW_FACTOR,
    )
    for name, text in zip(SUMMARY_FILE_NAMES, (table, page), strict=True):
        write_text(folder / name, text)


def out_of_order(timeline: Timeline) -> set[int]:
    """The numbers of the fewest steps without which the rest would be in the manual's order."""
    runs: list[list[AlignedStep]] = []
    for step in (own for own in timeline.steps if own.spans):
        earlier = (run for run in runs if run[-1].spans[0].start <= step.spans[0].start)
        runs.append([*max(earlier, key=len, default=[]), step])
    kept = {step.number for step in max(runs, key=len, default=[])}
    return {step.number for step in timeline.steps if step.spans} - kept


def _seconds(step: AlignedStep) -> float:
    return sum(span.end - span.start for span in step.spans)


def _cells(timeline: Timeline, medians: list[float], subfolder: Path) -> list[Cell]:
    moved = out_of_order(timeline)
    report = quote(os.fsencode((subfolder / REPORT_FILE_NAME).as_posix()))
    return [
        Cell(
            step,
            _seconds(step),
            step.number in moved,
            _seconds(step) > _SLOW_FACTOR * usual,
            report + (f"#t={step.spans[0].start:.3f}" if step.spans else ""),
        )
        for step, usual in zip(timeline.steps, medians, strict=True)
    ]


def _record(video: str, cell: Cell) -> list[object]:
    step = cell.step
    best = step.spans[0] if step.spans else None
    times = (
        [round(own, 3) for own in (best.start, best.end, cell.seconds, best.confidence)]
        if best
        else [""] * 4
    )
    marks = ["yes" if own else "" for own in (not best, cell.is_out_of_order, cell.is_slow)]
    return [video, step.number, step.text or "", step.status.value, *times, *marks, cell.link]
