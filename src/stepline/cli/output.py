"""What the commands print. Users' text goes in as `Text`, so it is never read as markup."""

import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from stepline._progress import counted
from stepline.export.clock import format_clock
from stepline.grounding.metrics import Score
from stepline.manual import Manual, Step
from stepline.timeline import Status, Timeline

if TYPE_CHECKING:
    from stepline.datasets.check import Report
    from stepline.training.evaluation import Evaluation

_STATUS_STYLES = {Status.FOUND: "green", Status.UNCERTAIN: "yellow", Status.ABSENT: "dim"}
_MAX_TEXT_LETTERS = 120
_MAX_FINDINGS_SHOWN = 5
_FIGURE_NAMES = {
    "miou": "mIoU",
    "overlap_seconds": "Mean overlap (s)",
    "kendall_tau": "Kendall's tau",
    "absent_recall": "Absent steps called absent",
    "absent_precision": "Right when calling a step absent",
}


def json_text(document: str) -> None:
    """Print JSON as UTF-8, whatever the console's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(document.encode("utf-8"))
    sys.stdout.buffer.flush()


def written(folder: Path, *names: str) -> None:
    """Say where the results are."""
    if len(names) > 2:
        print(f"Wrote {', '.join(names)} in {folder}", file=sys.stderr)
    else:
        print("Wrote", " and ".join(str(folder / name) for name in names), file=sys.stderr)


def timeline_table(timeline: Timeline) -> None:
    """A row for each step, with a line for each of its spans."""
    table = _table("#", "Step", "Start", "End", "Confidence", "Status", left=("Step", "Status"))
    for step in timeline.steps:
        table.add_row(
            str(step.number),
            _description(step),
            "\n".join(format_clock(span.start) for span in step.spans),
            "\n".join(format_clock(span.end) for span in step.spans),
            "\n".join(f"{span.confidence:.0%}" for span in step.spans),
            Text(step.status, _STATUS_STYLES[step.status]),
        )
    Console().print(table)


def manual_table(manual: Manual) -> None:
    """A row for each step."""
    table = _table("#", "Step", "Page", "Picture", left=("Step", "Picture"))
    for step in manual.steps:
        picture = "yes" if step.image else "no"
        table.add_row(str(step.number), _description(step), str(step.page or ""), picture)
    Console().print(table)


def score_table(score: Score) -> None:
    """The figures in one row."""
    table = _table("R@1 IoU 0.3", "R@1 IoU 0.5", "R@1 IoU 0.7", "mIoU", "True spans")
    percentages = (score.r1_at_03, score.r1_at_05, score.r1_at_07, score.miou)
    table.add_row(*(f"{value:.1f}" for value in percentages), str(score.true_span_count))
    Console().print(table)


def evaluation_table(evaluation: "Evaluation") -> None:
    """A row for each figure."""
    table = _table("Figure", "Value", "95% interval", left=("Figure",))
    table.caption = (
        f"{evaluation.split}: {counted(len(evaluation.timelines), 'video')}, "
        f"{counted(evaluation.true_span_count, 'true span')}"
    )
    for key, value in evaluation.figures.items():
        name = _FIGURE_NAMES.get(key) or f"R@{key[1:].replace('@', ' IoU ')}"
        digits, ends = 2 if key == "kendall_tau" else 1, evaluation.intervals.get(key, ())
        table.add_row(name, f"{value:.{digits}f}", " to ".join(f"{e:.{digits}f}" for e in ends))
    Console().print(table)


def data_report(report: "Report") -> None:
    """A row for each split, and then each kind of problem with its first cases."""
    table = _table(
        "Split", "Videos", "With features", "Spans", "Absent steps", "Repeated", left=("Split",)
    )
    for split, counts in report.splits.items():
        table.add_row(split, *map(str, counts))
    console = Console(highlight=False, soft_wrap=True)
    console.print(table)
    for split, ids in report.video_ids.items():
        if ids:
            more = ", ..." if len(ids) > _MAX_FINDINGS_SHOWN else ""
            console.print(
                Text(_printable(f"{split}: {', '.join(ids[:_MAX_FINDINGS_SHOWN])}{more}"))
            )
    for problem, findings in report.findings.items():
        console.print(Text(problem.heading(len(findings)), "yellow" if findings else "green"))
        for finding in findings[:_MAX_FINDINGS_SHOWN]:
            console.print(Text(_printable(f"  {finding.video}: {finding.detail}")))
        if len(findings) > _MAX_FINDINGS_SHOWN:
            console.print(f"  and {len(findings) - _MAX_FINDINGS_SHOWN} more, which --json lists")


def _table(*headers: str, left: tuple[str, ...] = ()) -> Table:
    columns = (
        Column(
            name,
            justify="left" if name in left else "right",
            no_wrap=name != "Step",
            overflow="fold",
        )
        for name in headers
    )
    return Table(*columns, box=box.SIMPLE_HEAD)


def _description(step: Step) -> Text:
    if step.text is None:
        name = step.image.name if step.image else ""
        text, style = f"picture on page {step.page}" if step.page else name, "dim"
    else:
        text, style = step.text, ""
    text = _printable(text)
    if len(text) > _MAX_TEXT_LETTERS:
        text = f"{text[: _MAX_TEXT_LETTERS - 3].rstrip()}..."
    return Text(text, style)


def _printable(text: str) -> str:
    """Control characters would be obeyed by the terminal."""
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)
