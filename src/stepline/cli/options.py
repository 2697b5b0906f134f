"""Arguments and options that several commands share.

`readable=False` leaves the checking of files, and the wording of the errors, to the library.
"""

from pathlib import Path
from typing import Annotated

import typer

from stepline._support.quality import Quality

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
NoCacheOption = Annotated[
    bool, typer.Option("--no-cache", help="Neither read nor write the cache.")
]
DeviceOption = Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda, cuda:N or mps.")]
DataOption = Annotated[
    Path, typer.Option("--data", metavar="DIR", help="The data set's folder.", readable=False)
]
ManualArgument = Annotated[
    Path,
    typer.Argument(
        help="A PDF, an office document, a web page, CSV, text, Markdown, JSON or a folder of "
        "pictures.",
        metavar="MANUAL",
        readable=False,
    ),
]
PagesOption = Annotated[
    str | None, typer.Option(metavar="3-10,14", help="Read only these pages of a PDF.")
]
SectionOption = Annotated[
    list[str] | None,
    typer.Option(metavar="HEADING", help="Take the steps under this heading only. Repeatable."),
]
PasswordOption = Annotated[
    str | None,
    typer.Option(metavar="TEXT", envvar="STEPLINE_PDF_PASSWORD", help="For a locked PDF."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Replace a value of the configuration. Repeatable."
    ),
]
SubtitlesOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="SRT, WebVTT, ASS or SBV, to use as the video's speech.",
        readable=False,
    ),
]
QualityOption = Annotated[
    Quality, typer.Option(metavar="fast|balanced|best", help="Trade speed for accuracy.")
]
PictureEncoderOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME|DIR", help="A picture model to use in place of the default pair. Repeatable."
    ),
]


def output_option(default: str) -> typer.models.OptionInfo:
    """`-o`, with the default as the help shows it."""
    return typer.Option(
        "--output", "-o", metavar="DIR", help="The folder to write to.", show_default=default
    )
