"""The `align` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepline._support.files import require_output_folder
from stepline._support.quality import Quality
from stepline.cli.options import (
    DeviceOption,
    JsonOption,
    ManualArgument,
    NoCacheOption,
    PagesOption,
    PasswordOption,
    output_option,
)
from stepline.errors import InputError

if TYPE_CHECKING:
    from stepline.alignment.aligner import Settings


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
            help="A corrected timeline of another video of this manual. Repeatable.",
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
    subtitles: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="SRT, WebVTT, ASS or SBV, to use as the video's speech.",
            readable=False,
        ),
    ] = None,
    pages: PagesOption = None,
    password: PasswordOption = None,
    as_json: JsonOption = False,
    quality: Annotated[Quality, typer.Option(help="Trade speed for accuracy.")] = "balanced",
    device: DeviceOption = "auto",
    no_cache: NoCacheOption = False,
    encoder: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|DIR",
            help="A SigLIP or DINOv2 model to use in place of the default pair. Repeatable.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="A run folder from `stepline train`.", readable=False),
    ] = None,
) -> None:
    """Find when each step happens, and write timeline.json and report.html."""
    from stepline.alignment.aligner import Job, Settings
    from stepline.alignment.edits import PinChanges
    from stepline.alignment.folders import align_into
    from stepline.alignment.pinning import typed_pins
    from stepline.cli import output as show
    from stepline.export.report import REPORT_FILE_NAME
    from stepline.export.summary import refresh_summary
    from stepline.media.video import check_video
    from stepline.timeline import TIMELINE_FILE_NAME

    folder = output or Path(f"{video.resolve().stem if video.is_dir() else video.stem}-timeline")
    require_output_folder(folder)
    settings = Settings(
        example or (), encoder or None, model, device, not no_cache, quality, pages, password
    )
    if video.is_dir():
        if pin or unpin or subtitles:
            cause = "this is a folder, but --pin, --unpin and --subtitles are for one video"
            raise InputError(video, cause)
        _align_folder(video, manual, settings, folder, as_json)
        return
    check_video(video)
    changes = PinChanges(typed_pins(pin or ()), unpin or ())
    timeline = align_into(Job(manual, settings), video, folder, changes, subtitles)
    refresh_summary(folder)
    if as_json:
        show.json_text((folder / TIMELINE_FILE_NAME).read_text(encoding="utf-8"))
    else:
        show.timeline_table(timeline)
    show.pin_advice(timeline)
    show.written(folder, TIMELINE_FILE_NAME, REPORT_FILE_NAME)


def _align_folder(
    source: Path, manual: Path, settings: "Settings", folder: Path, as_json: bool
) -> None:
    from stepline._support.documents import to_json
    from stepline._support.progress import counted
    from stepline.alignment.aligner import Job
    from stepline.alignment.batches import align_batch
    from stepline.cli import output as show
    from stepline.export.summary import SUMMARY_FILE_NAMES
    from stepline.media.finding import video_files
    from stepline.timeline import TIMELINE_FILE_NAME

    # Clips that were exported into the results are no new videos.
    is_inside = source.resolve() in folder.resolve().parents
    videos = [
        own
        for own in video_files([source])
        if not (is_inside and folder.resolve() in own.resolve().parents)
    ]
    timelines, failures = align_batch(Job(manual, settings), source, videos, folder)
    if as_json:
        written = [(name / TIMELINE_FILE_NAME).as_posix() for name in timelines]
        show.json_text(to_json({"timelines": written, "failed": list(map(str, failures))}))
    elif timelines:
        show.batch_table(timelines)
    if timelines:
        show.written(folder, *SUMMARY_FILE_NAMES)
    for error in failures.values():
        raise InputError(
            error.source, f"{error.cause} ({counted(len(failures), 'file')} not aligned)"
        )
