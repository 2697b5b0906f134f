"""The `audit` command."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import stepline
from stepline._support.files import require_output_folder
from stepline.cli.options import JsonOption, output_option

_RESULT_STYLES = {"pass": "green", "fail": "red", "review": "yellow"}


def audit(
    results: Annotated[
        list[Path],
        typer.Argument(
            help="A timeline, or a folder of them.", metavar="RESULT...", readable=False
        ),
    ],
    output: Annotated[Path | None, output_option("RESULT-audit")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say for each cycle what was done, skipped or rushed, and write a time study."""
    from stepline._support.documents import to_json
    from stepline.cli import output as show

    first = results[0].resolve()
    first = first.parent if first.name == "timeline.json" else first
    folder = output or Path(f"{first.name if first.is_dir() else first.stem}-audit")
    require_output_folder(folder)
    found = stepline.audit(results)
    paths = stepline.write_audit(found, folder)
    if as_json:
        show.json_text(to_json(found.as_dict(folder)))
    else:
        _show(found)
    doubts = (step.doubt for cycle in found.cycles for step in cycle.steps)
    if any(doubt not in (None, stepline.Doubt.CUT_OFF) for doubt in doubts):
        print("`stepline view RESULT --review` goes through the unsure steps.", file=sys.stderr)
    show.written(folder, *(path.name for path in paths))


def _show(found: "stepline.Audit") -> None:
    from rich.console import Console
    from rich.text import Text

    from stepline._support.progress import counted
    from stepline._support.times import format_clock
    from stepline.cli.output import new_table, printable

    headers = ("Video", "Cycle", "Start", "Time", "Result", "Findings")
    table = new_table(*headers, left=("Video", "Result", "Findings"))
    for cycle in found.cycles:
        numbers: dict[str, list[str]] = {}
        for step in cycle.steps:
            for finding in step.marks if step.verdict is stepline.Verdict.DONE else [step.verdict]:
                numbers.setdefault(finding, []).append(str(step.number))
        table.add_row(
            Text(printable(cycle.name)),
            str(cycle.cycle),
            format_clock(cycle.start),
            format_clock(cycle.seconds) if cycle.seconds else "?",
            Text(cycle.result, _RESULT_STYLES[cycle.result]),
            "; ".join(f"{finding} {', '.join(some)}" for finding, some in numbers.items()),
        )
    counts, console = Counter(cycle.result for cycle in found.cycles), Console(highlight=False)
    results = ", ".join(f"{counts[result]} {result}" for result in stepline.Result)
    console.print(table, f"{counted(len(found.cycles), 'cycle')}: {results}.", sep="\n")
