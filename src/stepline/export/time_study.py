"""Writing an audit as a time study: a page, CSV files and a workbook."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stepline._support.files import StrPath, require_output_folder
from stepline._support.outputs import write_output
from stepline._support.progress import counted
from stepline._support.spreadsheets import csv_text, xlsx_bytes
from stepline.auditing.figures import Figures, by_group
from stepline.auditing.results import Audit, AuditedCycle, Mark, Verdict
from stepline.export.pages import render_page, video_url
from stepline.export.study_tables import study_tables
from stepline.manual.standard import described, standard_of
from stepline.timeline.display.lanes import tick_interval, tick_label

_PAGE_NAME, _WORKBOOK_NAME = "audit.html", "audit.xlsx"
_MAX_TICKS = 5
_FINDINGS: tuple[Verdict | Mark, ...] = (Verdict.SKIPPED, *Mark, Verdict.UNSURE)


class _Row(NamedTuple):
    """A cycle with its index in the audit, and its `place` from 0 to 1 in its group's time."""

    cycle: AuditedCycle
    audit_index: int
    place: float
    is_alone: bool


def write_audit(audit: Audit, folder: StrPath) -> list[Path]:
    """Write the time study of an audit, as `stepline audit` does.

    Args:
        audit: What `stepline.audit` returned.
        folder: Where to write. The page links to the videos by relative paths.

    Returns:
        The paths of `audit.html`, `audit.xlsx`, and then `audit.csv`, `cycles.csv`, `steps.csv` and
        `groups.csv`, which hold the workbook's four sheets.
    """
    require_output_folder(folder := Path(folder))
    tables = study_tables(audit)
    files: dict[str, str | bytes] = {
        _PAGE_NAME: audit_page(audit, lambda video: video_url(video, folder)),
        _WORKBOOK_NAME: xlsx_bytes(tables),
    }
    files |= {f"{name}.csv": csv_text(*table) for name, table in tables.items()}
    for name, content in files.items():
        write_output(folder / name, content)
    return [folder / name for name in files]


def audit_page(
    audit: Audit, url_of: Callable[[Path], str], links: Sequence[tuple[str, str]] = ()
) -> str:
    """`url_of` gives a video's address. `links` stand at the top, each a label and an address."""
    whole = Figures.of(audit)
    longest = max(cycle.end - cycle.start for cycle in audit.cycles)
    interval = tick_interval(longest, _MAX_TICKS)
    ticks = [index * interval for index in range(int(longest / interval) + 2)]
    limits = [step.min_seconds or 0 for step in audit.steps]
    limits += [figures.seconds.most for figures in whole.steps if figures.seconds]
    urls = {video: url_of(video) for video in {one.video for one in audit.cycles} if video}
    return render_page(
        "audit.html.jinja",
        ["theme.css", "audit.css", "dom.js", "stretch-player.js", "clips.js", "audit.js"],
        links=links,
        steps=audit.steps,
        standards=[described(standard_of(step)) for step in audit.steps],
        whole=whole,
        unsure_steps=counted(
            sum(step.counts[Verdict.UNSURE] for step in whole.steps), "unsure step"
        ),
        groups={name: (figures, _rows(audit, name)) for name, figures in by_group(audit).items()},
        ticks=[(seconds, tick_label(seconds)) for seconds in ticks],
        longest_step=max(limits) or 1,
        findings=[
            finding
            for finding in _FINDINGS
            if any(figures.counts[finding] for figures in whole.steps)
        ],
        played={
            "texts": [step.text for step in audit.steps],
            "cycles": [
                _played(cycle, urls[cycle.video] if cycle.video else "") for cycle in audit.cycles
            ],
        },
    )


def _rows(audit: Audit, group: str) -> list[_Row]:
    """The group's videos are taken to follow one another."""
    rows, offset, ended = [], 0.0, 0.0
    counts = Counter(cycle.name for cycle in audit.cycles)
    for index, cycle in enumerate(audit.cycles):
        if cycle.group == group:
            offset = ended - cycle.start if cycle.cycle == 1 else offset
            middle, ended = offset + (cycle.start + cycle.end) / 2, offset + cycle.end
            rows.append(_Row(cycle, index, middle, counts[cycle.name] == 1))
    return [row._replace(place=row.place / ended) for row in rows]


def _played(cycle: AuditedCycle, url: str) -> dict[str, Any]:
    steps = [
        step.model_dump(include={"verdict", "marks", "seconds", "start", "end"})
        for step in cycle.steps
    ]
    return cycle.model_dump(include={"name", "cycle", "start", "end"}) | {
        "url": url,
        "steps": steps,
    }
