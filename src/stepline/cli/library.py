"""The commands that keep a library and put questions to it."""

from pathlib import Path
from typing import Annotated

import typer

import stepline
from stepline._support.files import require_output_folder
from stepline._support.quality import Quality
from stepline.cli.options import (
    DeviceOption,
    JsonOption,
    PagesOption,
    PasswordOption,
    SectionOption,
)

app = typer.Typer(help="Keep videos in a library, for plan and search.", no_args_is_help=True)

LibraryArgument = Annotated[
    Path, typer.Argument(help="The library's folder.", metavar="LIBRARY", readable=False)
]
EncoderOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME|DIR",
        help="A picture model for a new library, or where the library's model is now. Repeatable.",
    ),
]
SentenceEncoderOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|DIR", help="The same, for the model of the steps' texts."),
]
LimitOption = Annotated[int, typer.Option(metavar="N", help="The most results to give.")]


@app.command()
def add(
    library: LibraryArgument,
    videos: Annotated[
        list[Path], typer.Argument(help="Files or folders.", metavar="VIDEO...", readable=False)
    ],
    manual: Annotated[
        Path | None,
        typer.Option(metavar="MANUAL", help="Align each video with it.", readable=False),
    ] = None,
    timeline: Annotated[
        Path | None,
        typer.Option(metavar="TIMELINE", help="One video's corrected timeline.", readable=False),
    ] = None,
    pages: PagesOption = None,
    section: SectionOption = None,
    password: PasswordOption = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Index on this Ray cluster, or `local`.")
    ] = None,
    encoder: EncoderOption = None,
    sentence_encoder: SentenceEncoderOption = None,
    quality: Annotated[
        Quality | None,
        typer.Option(
            metavar="fast|balanced|best",
            help="For a new library: trade speed for accuracy.",
            show_default="balanced",
        ),
    ] = None,
    device: DeviceOption = "auto",
) -> None:
    """Add videos. Those that the library has are passed over, so the same command resumes."""
    opened = stepline.Library(
        library, encoders=encoder, sentence_encoder=sentence_encoder, quality=quality, device=device
    )
    is_chosen = pages or section or password
    read = (
        stepline.read_manual(manual, pages=pages, section=section, password=password)
        if manual and is_chosen
        else manual
    )
    result = opened.add(videos, manual=read, timeline=timeline, ray=ray)
    _show_outcomes(result, "added")


@app.command()
def update(
    library: LibraryArgument,
    encoder: EncoderOption = None,
    sentence_encoder: SentenceEncoderOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Index the speech of videos that an earlier stepline added, and draft their steps."""
    opened = stepline.Library(
        library, encoders=encoder, sentence_encoder=sentence_encoder, device=device
    )
    _show_outcomes(opened.update(), "updated")


def _show_outcomes(result: "stepline.AddResult", verb: str) -> None:
    from stepline._support.progress import counted

    counts = (f"{len(paths)} {outcome}" for outcome, paths in vars(result).items())
    print(", ".join(counts).replace("added", verb))
    if result.failed:
        count, first = counted(len(result.failed), "file"), next(iter(result.failed.values()))
        raise stepline.InputError(first.source, f"{first.cause} ({count} not {verb})")


@app.command("list")
def list_videos(library: LibraryArgument, as_json: JsonOption = False) -> None:
    """List the videos, and say which have moved."""
    from stepline.cli import answers as show

    show.videos(stepline.Library(library).videos(), as_json)


@app.command()
def remove(
    library: LibraryArgument,
    videos: Annotated[
        list[str], typer.Argument(help="Ids, paths or file names.", metavar="VIDEO...")
    ],
) -> None:
    """Forget videos. Their files stay."""
    from stepline._support.progress import counted

    print("Removed", counted(len(stepline.Library(library).remove(videos)), "video"))


@app.command()
def relink(
    library: LibraryArgument,
    places: Annotated[
        list[Path], typer.Argument(help="Files or folders.", metavar="PLACE...", readable=False)
    ],
) -> None:
    """Find videos that have moved, by their content."""
    from stepline._support.progress import counted

    opened = stepline.Library(library)
    found, missing = opened.relink(places), sum(video.missing for video in opened.videos())
    print(f"Found {counted(len(found), 'video')}; {missing} still missing")


def plan(
    library: LibraryArgument,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="TEXT|PICTURE",
            help="The state before the first step.",
            show_default="the beginning",
        ),
    ] = None,
    goal: Annotated[
        str | None,
        typer.Option(
            "--to",
            metavar="TEXT|PICTURE",
            help="The state after the last step.",
            show_default="the end",
        ),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="T", help="How many steps.", show_default="any number")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="A planner from `stepline train`.", readable=False),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Also write a page that plays the plan."
        ),
    ] = None,
    as_json: JsonOption = False,
    limit: LimitOption = 5,
    encoder: EncoderOption = None,
    sentence_encoder: SentenceEncoderOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Find the video, the window and the steps that lead from one state to another."""
    if output is not None:
        require_output_folder(output)
    opened = stepline.Library(
        library, encoders=encoder, sentence_encoder=sentence_encoder, device=device
    )
    answers = opened.plan(start, goal, steps=steps, model=model, limit=limit)
    show_plan(answers, (start, goal), output, as_json)


def show_plan(
    answers: "stepline.Answers",
    question: tuple[str | None, str | None],
    output: Path | None,
    as_json: bool,
) -> None:
    """Print the answers, and write their page if there is an `output`."""
    from stepline.cli import answers as show
    from stepline.cli.output import written

    show.answers(answers, as_json)
    if output is not None:
        written(output, *(path.name for path in stepline.write_plan(answers, *question, output)))


def search(
    library: LibraryArgument,
    query: Annotated[str, typer.Argument(help="A sentence or a picture.", metavar="TEXT|PICTURE")],
    as_json: JsonOption = False,
    limit: LimitOption = 10,
    encoder: EncoderOption = None,
    sentence_encoder: SentenceEncoderOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Find single moments."""
    from stepline.cli import answers as show

    opened = stepline.Library(
        library, encoders=encoder, sentence_encoder=sentence_encoder, device=device
    )
    show.moments(opened.search(query, limit=limit), as_json)
