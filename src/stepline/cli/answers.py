"""What the commands for a library print."""

import sys
from collections.abc import Sequence

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from stepline import Answer, Answers, LibraryVideo, Moment
from stepline._support.documents import to_json
from stepline._support.progress import counted
from stepline._support.times import format_clock
from stepline.cli.output import json_text, new_table, printable


def videos(listed: Sequence[LibraryVideo], as_json: bool) -> None:
    """Print a row for each video."""
    if as_json:
        return _json(videos=listed)
    table = new_table("Id", "Video", "Length", "Steps", "From", left=("Id", "Video", "From"))
    for video in listed:
        path = _text(str(video.path)) + Text(" (missing)" * video.missing, "yellow")
        table.add_row(
            video.id, path, format_clock(video.duration), str(video.step_count), video.steps_from
        )
    return Console().print(table)


def answers(found: Answers, as_json: bool) -> None:
    """Print the best answer's steps and a line for each runner-up, or else what is nearest."""
    if not found:
        print("Nothing in this library leads from that start to that goal.", file=sys.stderr)
    if as_json:
        return _json(answers=found, nearest=found.nearest)
    if not (shown := found or found.nearest):
        return None
    console, best = Console(highlight=False), shown[0]
    console.print(
        Text("" if found else "Nearest: ") + _headline(best), style="bold", soft_wrap=True
    )
    videos = ["Video"] * (len(best.parts) > 1)
    table = new_table("#", "Step", "Start", "End", *videos, left=("Step", "Video"))
    for step in best.steps:
        text = _text(step.text) if step.text else Text("unnamed", "dim")
        names = [_text(step.video.name) for _ in videos if step.video]
        times = map(format_clock, (step.start, step.end))
        table.add_row(str(step.number or ""), text, *times, *names)
    console.print(table)
    for remark in best.remarks:
        console.print(_text(remark), style="yellow", soft_wrap=True)
    for answer in shown[1:]:
        console.print(Text("Or " if found else "Also near: ") + _headline(answer), soft_wrap=True)
    return None


def moments(found: Sequence[Moment], as_json: bool) -> None:
    """Print a row for each moment."""
    if not found:
        print("Nothing in this library fits that.", file=sys.stderr)
    if as_json:
        _json(moments=found)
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
    windows = ", then ".join(
        f"{part.video}, {format_clock(part.start)} to {format_clock(part.end)}"
        for part in answer.parts
    )
    missing = f", {len(answer.missing)} missing" if answer.missing else ""
    steps = counted(len(answer.steps), "step")
    return _text(f"{windows}: {steps}{missing}, confidence {answer.confidence:.0%}")


def _json(**lists: Sequence[BaseModel]) -> None:
    dumped = {key: [one.model_dump(mode="json") for one in some] for key, some in lists.items()}
    json_text(to_json(dumped))


def _text(text: str) -> Text:
    return Text(printable(text))
