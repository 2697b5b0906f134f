"""The folder that `stepline plan -o` writes: the answers, and a page that plays them."""

from collections.abc import Sequence
from pathlib import Path

from stepline._support.documents import to_json
from stepline._support.files import StrPath, require_output_folder
from stepline._support.outputs import write_output
from stepline.export.pages import render_page, video_url
from stepline.library.clues import sentence_or_picture
from stepline.library.results import Answer
from stepline.media.pictures import jpeg_bytes, load_picture

_PLAN_FORMAT = "stepline.plan/1"
_PICTURE_PX = 240


def write_plan(
    answers: Sequence[Answer], start: StrPath, goal: StrPath, folder: StrPath
) -> list[Path]:
    """Write the answers of `Library.plan` to a question, and a page that plays them.

    Returns:
        The paths of `plan.json` and `plan.html`.
    """
    require_output_folder(folder := Path(folder))
    queries = {
        "From": sentence_or_picture(start, "--from"),
        "To": sentence_or_picture(goal, "--to"),
    }
    page = render_page(
        "plan.html.jinja",
        ["theme.css", "report.css", "plan.css", "plan.js"],
        question=[
            (label, None, jpeg_bytes(load_picture(query, _PICTURE_PX)))
            if isinstance(query, Path)
            else (label, query, None)
            for label, query in queries.items()
        ],
        answers=[(answer, video_url(answer.video, folder)) for answer in answers],
    )
    document = {
        "format": _PLAN_FORMAT,
        "answers": [answer.model_dump(mode="json") for answer in answers],
    }
    write_output(folder / "plan.json", to_json(document))
    write_output(folder / "plan.html", page)
    return [folder / "plan.json", folder / "plan.html"]
