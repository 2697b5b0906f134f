"""The `align` command."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import stepline
from stepline._support.files import require_output_folder
from stepline.cli.options import (
    DeviceOption,
    JsonOption,
    ManualArgument,
    NoCacheOption,
    PagesOption,
    PasswordOption,
    PictureEncoderOption,
    QualityOption,
    SectionOption,
    SubtitlesOption,
    output_option,
)


def align(
    video: Annotated[
        Path,
        typer.Argument(help="The video, or a folder of them.", metavar="VIDEO", readable=False),
    ],
    manual: ManualArgument,
    output: Annotated[Path | None, output_option("VIDEO-timeline")] = None,
    example: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="TIMELINE",
            help="A corrected timeline of this manual, or a reviewed folder. Repeatable.",
            readable=False,
        ),
    ] = None,
    pin: Annotated[
        list[str] | None,
        typer.Option(metavar="STEP=TIME", help="3=1:23, 3=1:23-1:45 or 3=absent. Repeatable."),
    ] = None,
    unpin: Annotated[
        list[int] | None,
        typer.Option(
            metavar="STEP", help="Take back an earlier pin or correction of its times. Repeatable."
        ),
    ] = None,
    cycles: Annotated[
        str, typer.Option(metavar="auto|N", help="How often the video goes through the manual.")
    ] = "auto",
    subtitles: SubtitlesOption = None,
    pages: PagesOption = None,
    section: SectionOption = None,
    password: PasswordOption = None,
    as_json: JsonOption = False,
    quality: QualityOption = "balanced",
    device: DeviceOption = "auto",
    no_cache: NoCacheOption = False,
    encoder: PictureEncoderOption = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="A run folder from `stepline train`.", readable=False),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Align a folder on this Ray cluster, or `local`."),
    ] = None,
) -> None:
    """Find when each step happens, and write timeline.json and report.html."""
    from stepline.cli import output as show
    from stepline.media.finding import video_files

    folder = output or Path(f"{video.resolve().stem if video.is_dir() else video.stem}-timeline")
    settings: dict[str, Any] = {
        "examples": example or (),
        "encoders": encoder or None,
        "model": model,
        "quality": quality,
        "device": device,
        "cache": not no_cache,
        "pages": pages,
        "section": section,
        "password": password,
    }
    count = _typed_count(cycles)
    if video.is_dir():
        if pin or unpin or subtitles:
            cause = "this is a folder, but --pin, --unpin and --subtitles are for one video"
            raise stepline.InputError(video, cause)
        require_output_folder(folder)
        # Reading a manual can take a while, so a folder without videos is reported before that.
        video_files([video])
        result = stepline.Aligner(manual, **settings).align_folder(
            video, output=folder, cycles=count, ray=ray
        )
        _show_folder(result, folder, as_json)
        return
    if ray is not None:
        raise stepline.InputError(video, "--ray shares out a folder of videos, and this is none")
    pins = typed_pins(pin or ())
    timeline = stepline.align(
        video,
        manual,
        pins=pins,
        subtitles=subtitles,
        output=folder,
        unpin=unpin or (),
        cycles=count,
        **settings,
    )
    if as_json:
        show.json_text((folder / "timeline.json").read_text(encoding="utf-8"))
    elif len(timeline.cycles) > 1:
        show.cycles_table(timeline)
    else:
        show.timeline_table(timeline)
    show.pin_advice(timeline)
    show.written(folder, "timeline.json", "report.html")


def typed_pins(arguments: Sequence[str]) -> dict[int, list[str]]:
    """The times by step number, from `STEP=TIME` arguments. A step may be given more than once."""
    pins: dict[int, list[str]] = {}
    for argument in arguments:
        if not (match := re.fullmatch(r"\s*(\d{1,9})\s*=(.+)", argument)):
            raise stepline.InputError(f"--pin {argument}", "expected STEP=TIME, such as 3=1:23")
        pins.setdefault(int(match[1]), []).append(match[2])
    return pins


def _typed_count(text: str) -> int | Literal["auto"]:
    if text.strip().lower() == "auto":
        return "auto"
    if not re.fullmatch(r"\s*\d{1,9}\s*", text):
        raise stepline.InputError(f"--cycles {text}", "expected auto, or a number such as 3")
    return int(text)


def _show_folder(result: "stepline.AlignedFolder", folder: Path, as_json: bool) -> None:
    from stepline._support.documents import to_json
    from stepline._support.progress import counted
    from stepline.cli import output as show

    timelines = {result.subfolders[video]: timeline for video, timeline in result.timelines.items()}
    if as_json:
        written = [(name / "timeline.json").as_posix() for name in timelines]
        show.json_text(to_json({"timelines": written, "failed": list(map(str, result.failed))}))
    elif timelines:
        show.batch_table(timelines)
    if timelines:
        show.written(folder, "summary.csv", "summary.html")
    for error in result.failed.values():
        count = counted(len(result.failed), "file")
        raise stepline.InputError(error.source, f"{error.cause} ({count} not aligned)")
