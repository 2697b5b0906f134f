"""Many videos of one manual side by side, with what stands out."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from filelock import FileLock
from pydantic import BaseModel

from stepline._support import documents
from stepline._support.files import write_text
from stepline._support.outputs import write_output
from stepline._support.spreadsheets import csv_text
from stepline.errors import InputError
from stepline.export.pages import render_page
from stepline.export.report import REPORT_FILE_NAME
from stepline.manual import Step
from stepline.timeline import TIMELINE_FILE_NAME, AlignedStep, Timeline, aligned_step
from stepline.timeline.origins import with_origins

SUMMARY_FILE_NAMES = ("summary.csv", "summary.html")

_CONTENTS_FILE_NAME, _CONTENTS_FORMAT = ".stepline-summary.json", "stepline.summary/1"
_SLOW_FACTOR = 1.5
_HEADER = "video step text status start end seconds confidence skipped out_of_order slow link"


class Cell(NamedTuple):
    """One step in one video. `seconds` counts all its spans."""

    step: AlignedStep
    seconds: float
    is_out_of_order: bool
    is_slow: bool
    link: str


class _Contents(BaseModel):
    """What a summary is made of, so that it can be made again without the manual.

    Attributes:
        steps: The text of each of the manual's steps, by its origin.
        subfolders: Those that hold its timelines, percent-encoded.
        failures: Why a video was not aligned, by its percent-encoded name.
    """

    steps: dict[str, str | None]
    subfolders: list[str]
    failures: dict[str, str]


def summarise_subfolders(
    texts: Mapping[str, str | None],
    subfolders: Sequence[Path],
    failures: Mapping[Path, str],
    folder: Path,
) -> None:
    """Of the timelines in these `subfolders` of `folder`, as they are on disk now.

    `texts` are those of the manual's steps, by their origin.
    """
    contents = _Contents(
        steps=dict(texts),
        subfolders=[_encoded(subfolder) for subfolder in subfolders],
        failures={_encoded(video): cause for video, cause in failures.items()},
    )
    document = {"format": _CONTENTS_FORMAT, **contents.model_dump()}
    write_text(folder / _CONTENTS_FILE_NAME, json.dumps(document))
    _write_pages(contents, folder)


def refresh_summary(result_folder: Path) -> None:
    """Write again any summary that has a row for the timeline in `result_folder`."""
    result_folder = result_folder.resolve()
    for folder in result_folder.parents:
        if (path := folder / _CONTENTS_FILE_NAME).is_file():
            contents = documents.read_versioned(_Contents, path, _CONTENTS_FORMAT)
            if _encoded(result_folder.relative_to(folder)) in contents.subfolders:
                _write_pages(contents, folder)


def _write_pages(contents: _Contents, folder: Path) -> None:
    failures = {_decoded(video): cause for video, cause in contents.failures.items()}
    with FileLock(folder / ".summary.lock"):
        timelines = {}
        for subfolder in map(_decoded, contents.subfolders):
            try:
                timelines[subfolder] = _as_printed(folder / subfolder, contents.steps)
            except InputError as error:
                failures[subfolder] = f"{TIMELINE_FILE_NAME}: {error.cause}"
        if timelines:
            for name, text in zip(SUMMARY_FILE_NAMES, _render(timelines, failures), strict=True):
                write_output(folder / name, text)


def _as_printed(result_folder: Path, texts: Mapping[str, str | None]) -> Timeline:
    """With the manual's steps, even those that a person merged or dropped for this video."""
    timeline = with_origins(Timeline.load(result_folder / TIMELINE_FILE_NAME))
    placed = {origin: step for step in timeline.steps for origin in step.origins}
    if texts.keys() - placed.keys() - set(timeline.dropped):
        raise InputError(result_folder, "its steps are another manual's; align the folder again")
    steps = []
    for number, (origin, text) in enumerate(texts.items(), 1):
        step = placed.get(origin)
        spans, cues = (step.spans, step.cues) if step else ([], [])
        steps.append(aligned_step(Step(number=number, text=text), spans, cues))
    return timeline.model_copy(update={"steps": steps})


def _encoded(name: Path) -> str:
    return quote(os.fsencode(name.as_posix()))


def _decoded(name: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(name)))


def _render(timelines: Mapping[Path, Timeline], failures: Mapping[Path, str]) -> tuple[str, str]:
    """The table and the page. `timelines` are by the subfolder that holds each one's report."""
    lengths = {
        name: [_seconds(step) for step in timeline.steps] for name, timeline in timelines.items()
    }
    medians = [
        median([seconds for seconds in column if seconds] or [0])
        for column in zip(*lengths.values(), strict=True)
    ]
    rows = [
        (
            name.with_name(Path(timeline.video.path or name).name).as_posix(),
            timeline,
            _cells(timeline, medians, name),
        )
        for name, timeline in timelines.items()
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
    return table, page


def out_of_order(timeline: Timeline) -> set[int]:
    """The numbers of the fewest steps without which the rest would be in the manual's order."""
    runs: list[list[AlignedStep]] = []
    for step in (step for step in timeline.steps if step.spans):
        earlier = (run for run in runs if run[-1].spans[0].start <= step.spans[0].start)
        runs.append([*max(earlier, key=len, default=[]), step])
    kept = {step.number for step in max(runs, key=len, default=[])}
    return {step.number for step in timeline.steps if step.spans} - kept


def _seconds(step: AlignedStep) -> float:
    return sum(span.end - span.start for span in step.spans)


def _cells(timeline: Timeline, medians: list[float], subfolder: Path) -> list[Cell]:
    moved = out_of_order(timeline)
    report = _encoded(subfolder / REPORT_FILE_NAME)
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
        [round(figure, 3) for figure in (best.start, best.end, cell.seconds, best.confidence)]
        if best
        else [""] * 4
    )
    marks = ["yes" if mark else "" for mark in (not best, cell.is_out_of_order, cell.is_slow)]
    return [video, step.number, step.text or "", step.status.value, *times, *marks, cell.link]
