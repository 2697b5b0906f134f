"""Many videos of one manual side by side, with what stands out."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from filelock import FileLock
from pydantic import BaseModel

from stepline._support import documents
from stepline._support.files import write_text
from stepline._support.outputs import write_output
from stepline._support.spreadsheets import csv_text
from stepline.auditing.auditor import audit_sources
from stepline.auditing.figures import Figures
from stepline.auditing.results import Audit, AuditedCycle, AuditedStep, Mark, Verdict
from stepline.auditing.sources import Source
from stepline.errors import InputError
from stepline.export.pages import render_page
from stepline.export.report import REPORT_FILE_NAME
from stepline.manual import Step
from stepline.timeline import TIMELINE_FILE_NAME, Status, Timeline
from stepline.timeline.origins import with_origins

SUMMARY_FILE_NAMES = ("summary.csv", "summary.html")

_CONTENTS_FILE_NAME, _CONTENTS_FORMAT = ".stepline-summary.json", "stepline.summary/1"
_STATUSES = {
    Verdict.DONE: Status.FOUND,
    Verdict.SKIPPED: Status.ABSENT,
    Verdict.UNSURE: Status.UNCERTAIN,
}
_HEADER = "video step text status start end seconds confidence skipped out_of_order slow link"


class _Row(NamedTuple):
    video: str
    timeline: Timeline
    cycle: AuditedCycle
    report: str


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
        sources = []
        for subfolder in map(_decoded, contents.subfolders):
            try:
                sources.append(Source(_of_manual(folder / subfolder, contents), None, subfolder))
            except InputError as error:
                failures[subfolder] = f"{TIMELINE_FILE_NAME}: {error.cause}"
        if sources:
            texts = enumerate(contents.steps.items(), 1)
            steps = {origin: Step(number=number, text=text) for number, (origin, text) in texts}
            pages = _render(audit_sources(sources, steps), sources, failures)
            for name, text in zip(SUMMARY_FILE_NAMES, pages, strict=True):
                write_output(folder / name, text)


def _of_manual(result_folder: Path, contents: _Contents) -> Timeline:
    timeline = with_origins(Timeline.load(result_folder / TIMELINE_FILE_NAME))
    placed = {origin for step in timeline.steps for origin in step.origins}
    if contents.steps.keys() - placed - set(timeline.dropped):
        raise InputError(result_folder, "its steps are another manual's; align the folder again")
    return timeline


def _encoded(name: Path) -> str:
    return quote(os.fsencode(name.as_posix()))


def _decoded(name: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(name)))


def _render(
    audit: Audit, sources: Sequence[Source], failures: Mapping[Path, str]
) -> tuple[str, str]:
    """The table and the page. Each source's name is the subfolder that holds its report."""
    by_name, rows = {source.name.as_posix(): source for source in sources}, []
    for cycle in audit.cycles:
        timeline, _, subfolder = by_name[cycle.name]
        video = subfolder.with_name((cycle.video or subfolder).name).as_posix()
        rows.append(_Row(video, timeline, cycle, _encoded(subfolder / REPORT_FILE_NAME)))
    has_shifts = any(cycle.cycle > 1 for cycle in audit.cycles)
    records = (
        [row.video, step.number, printed.text or "", *_cells(step, row.report)]
        + [row.cycle.cycle] * has_shifts
        for row in rows
        for step, printed in zip(row.cycle.steps, audit.steps, strict=True)
    )
    page = render_page(
        "summary.html.jinja",
        ["theme.css", "summary.css"],
        steps=list(zip(audit.steps, Figures.of(audit).steps, strict=True)),
        video_count=len(sources),
        rows=rows,
        failures=failures,
        seconds_of=_seconds,
    )
    return csv_text(_HEADER.split() + ["cycle"] * has_shifts, records), page


def _seconds(step: AuditedStep) -> float:
    """For a step that is unsure, this is only a guess."""
    return step.seconds or sum(end - start for start, end in step.spans)


def _cells(step: AuditedStep, report: str) -> list[object]:
    figures = (step.start, step.end, _seconds(step), step.confidence or 0)
    times = [round(figure, 3) if step.spans else "" for figure in figures]
    marks = (
        step.verdict is Verdict.SKIPPED,
        Mark.OUT_OF_ORDER in step.marks,
        Mark.SLOW in step.marks,
    )
    link = f"{report}#t={step.start:.3f}"
    return [_STATUSES[step.verdict].value, *times, *("yes" * mark for mark in marks), link]
