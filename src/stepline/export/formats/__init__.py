"""What `stepline export` writes. Each format's module is imported only when it is used."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from stepline._support.files import StrPath, require_output_folder
from stepline.errors import InputError
from stepline.export.formats.target import Target
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.formats import read_timeline


class Format(NamedTuple):
    """`ending` follows the video's name in the default path. Without a suffix it is a folder."""

    module: str
    ending: str
    description: str


FORMATS = {
    "vtt": Format("texts", "-chapters.vtt", "WebVTT chapters"),
    "youtube": Format("texts", "-youtube.txt", "YouTube description"),
    "ffmetadata": Format("texts", "-ffmetadata.txt", "FFmpeg metadata"),
    "mp4": Format("videos", "-chapters.mp4", "MP4 with chapters"),
    "mkv": Format("videos", "-chapters.mkv", "MKV with chapters"),
    "csv": Format("texts", ".csv", "Spreadsheet (CSV)"),
    "elan": Format("texts", ".eaf", "ELAN"),
    "label-studio": Format("texts", "-label-studio.json", "Label Studio"),
    "clips": Format("videos", "-clips", "A clip for each step"),
    "html": Format("guides", "-guide.html", "Guide as a web page"),
    "markdown": Format("guides", "-guide.md", "Guide in Markdown"),
    "docx": Format("guides", "-guide.docx", "Guide for Word"),
    "stills": Format("guides", "-stills", "A still for each step"),
    "json": Format("texts", ".timeline.json", "stepline timeline"),
}


class Exported(NamedTuple):
    """The result of `export_timeline`.

    Attributes:
        paths: The files that were written.
        notes: Sentences that say what was merged, shortened or left out.
    """

    paths: list[Path]
    notes: list[str]


def export_timeline(timeline: Timeline | StrPath, to: str, path: StrPath | None = None) -> Exported:
    """Write a timeline for another program.

    Args:
        timeline: A timeline, or anything that `read_timeline` reads.
        to: vtt, youtube, ffmetadata, mp4, mkv, csv, elan, label-studio, clips, html, markdown,
            docx, stills or json.
        path: The file, or for clips and stills the folder. By default it is named after the video,
            and lies beside the timeline's file or in the current folder. A file that is there is
            kept as `NAME-earlier-N`, unless stepline wrote it and nobody has changed it.

    Returns:
        The files that were written, and notes on what the format could not hold.

    Raises:
        InputError: The format cannot hold this timeline, or `path` is one of the export's inputs.
    """
    if (kind := FORMATS.get(to := to.lower())) is None:
        raise InputError("--to", f'expected one of {", ".join(FORMATS)}, got "{to}"')
    source = None if isinstance(timeline, Timeline) else Path(timeline)
    timeline = timeline if isinstance(timeline, Timeline) else read_timeline(timeline)
    beside = Path() if source is None else source if source.is_dir() else source.parent
    name, is_folder = default_name(timeline, to), "." not in kind.ending
    path = beside / name if path is None else Path(path)
    if path.is_dir() and not is_folder:
        path /= name
    if (
        kind.module == "videos"
        and path.suffix.lower() in {".mp4", ".mkv"} - {f".{to}"}
        and not is_folder
    ):
        raise InputError(path, f"this name does not fit --to {to}")
    require_output_folder(path if is_folder else path.parent)
    target = Target(
        timeline, path, source and (source / TIMELINE_FILE_NAME if source.is_dir() else source)
    )
    target.require_no_input(path)
    target.keep_inside_video()
    module = import_module(f"{__name__}.{kind.module}")
    getattr(module, f"write_{to.replace('-', '_')}")(target)
    if is_folder:
        target.note_leftovers()
    return Exported(target.written, target.notes)


def default_name(timeline: Timeline, to: str) -> str:
    """The name of the exported file or folder, when none is given."""
    return (timeline.video.path.stem if timeline.video.path else "timeline") + FORMATS[to].ending
