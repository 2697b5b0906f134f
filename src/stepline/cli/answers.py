"""What the commands for a library print."""

import sys
from collections.abc import Sequence

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from stepline import Answer, LibraryVideo, Moment
from stepline._support.documents import to_json
from stepline._support.progress import counted
from stepline._support.times import format_clock
from stepline.cli.output import json_text, new_table, printable


def videos(listed: Sequence[LibraryVideo], as_json: bool) -> None:
    """Print a row for each video."""
    if as_json:
        return _json("videos", listed)
    table = new_table("Id", "Video", "Length", "Steps", "From", left=("Id", "Video", "From"))
    for video in listed:
        path = _text(str(video.path)) + Text(" (missing)" * video.missing, "yellow")
        table.add_row(
            video.id, path, format_clock(video.duration), str(video.step_count), video.steps_from
        )
    return Console().print(table)


def answers(found: Sequence[Answer], as_json: bool) -> None:
    """Print the best answer's steps, and a line for each runner-up."""
    if not found:
        print("Nothing in this library leads from that start to that goal.", file=sys.stderr)
    if as_json:
        _json("answers", found)
    elif found:
        console = Console(highlight=False)
        console.print(_headline(found[0]), style="bold", soft_wrap=True)
        table = new_table("#", "Step", "Start", "End", left=("Step",))
        for step in found[0].steps:
            text = _text(step.text) if step.text else Text("unnamed", "dim")
            table.add_row(
                str(step.number or ""), text, format_clock(step.start), format_clock(step.end)
            )
        console.print(table)
        for answer in found[1:]:
            console.print(Text("Or ") + _headline(answer), soft_wrap=True)


def moments(found: Sequence[Moment], as_json: bool) -> None:
    """Print a row for each moment."""
    if not found:
        print("Nothing in this library fits that.", file=sys.stderr)
    if as_json:
        _json("moments", found)
    elif found:
        table = new_table("Video", "Time", "Confidence", "#", "Step", left=("Video", "Step"))
        for moment in found:
            columns = (
                format_clock(moment.time),
                f"{moment.confidence:.0%}",
                str(moment.step or ""),
            )
            table.add_row(_text(str(moment.video)), *columns, _text(moment.text or ""))
        Console().print(table)


def _headline(answer: Answer) -> Text:
    window = f"{format_clock(answer.start)} to {format_clock(answer.end)}"
    steps = counted(len(answer.steps), "step")
    return _text(f"{answer.video}, {window}: {steps}, confidence {answer.confidence:.0%}")


def _json(key: str, results: Sequence[BaseModel]) -> None:
    json_text(to_json({key: [result.model_dump(mode="json") for result in results]}))


def _text(text: str) -> Text:
    return Text(printable(text))
