"""The folder that `stepline plan -o` writes: the answers, and a page that plays them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from stepline._support.documents import to_json
from stepline._support.files import StrPath, require_output_folder
from stepline._support.outputs import write_output
from stepline.export.pages import render_page, video_url
from stepline.library.clues import question_halves
from stepline.library.results import Answer, Answers
from stepline.media.pictures import jpeg_bytes, load_picture

_PLAN_FORMAT = "stepline.plan/1"
_PICTURE_PX = 240


def write_plan(
    answers: Sequence[Answer], start: StrPath | None, goal: StrPath | None, folder: StrPath
) -> list[Path]:
    """Write the answers of `Library.plan` to a question, and a page that plays them.

    Returns:
        The paths of `plan.json` and `plan.html`.
    """
    require_output_folder(folder := Path(folder))
    first, last = question_halves(start, goal)
    queries = {"From": first or "The beginning", "To": last or "The end"}
    nearest = answers.nearest if isinstance(answers, Answers) else []
    page = render_page(
        "plan.html.jinja",
        ["theme.css", "report.css", "plan.css", "dom.js", "stretch-player.js", "plan.js"],
        question=[
            (label, None, jpeg_bytes(load_picture(query, _PICTURE_PX)))
            if isinstance(query, Path)
            else (label, query, None)
            for label, query in queries.items()
        ],
        answers=answers or nearest,
        is_answered=bool(answers),
        url_of=partial(video_url, folder=folder),
    )
    document = {
        "format": _PLAN_FORMAT,
        "answers": [answer.model_dump(mode="json") for answer in answers],
        "nearest": [answer.model_dump(mode="json") for answer in nearest],
    }
    write_output(folder / "plan.json", to_json(document))
    write_output(folder / "plan.html", page)
    return [folder / "plan.json", folder / "plan.html"]
