"""The `draft` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import stepline
from stepline.cli.options import (
    DeviceOption,
    JsonOption,
    NoCacheOption,
    PictureEncoderOption,
    QualityOption,
    SubtitlesOption,
    output_option,
)


def draft(
    video: Annotated[Path, typer.Argument(help="The video.", metavar="VIDEO", readable=False)],
    output: Annotated[Path | None, output_option("VIDEO-draft")] = None,
    subtitles: SubtitlesOption = None,
    chapters: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help='Lines such as "1:23 Fit the back", to use as the steps. With -, paste them.',
            readable=False,
        ),
    ] = None,
    as_json: JsonOption = False,
    quality: QualityOption = "balanced",
    device: DeviceOption = "auto",
    no_cache: NoCacheOption = False,
    encoder: PictureEncoderOption = None,
) -> None:
    """Find the steps of a video that has no manual, and write timeline.json and manual.json."""
    from stepline.cli import output as show

    folder = output or Path(f"{video.stem}-draft")
    timeline = stepline.draft(
        video,
        subtitles=subtitles,
        chapters=f"{sys.stdin.read()}\n" if chapters == Path("-") else chapters,
        output=folder,
        encoders=encoder or None,
        quality=quality,
        device=device,
        cache=not no_cache,
    )
    if as_json:
        show.json_text((folder / "timeline.json").read_text(encoding="utf-8"))
    else:
        show.timeline_table(timeline)
    show.written(folder, "timeline.json", "manual.json", "report.html")
