"""What `stepline export` writes. Each format's module is imported only when it is used."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from stepline._support.files import StrPath, require_output_folder
from stepline.errors import InputError
from stepline.export.chapters import note_unchecked
from stepline.export.formats.target import Target
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.formats import read_timeline


class Format(NamedTuple):
    """`ending` follows the video's name in the default path. Without a suffix it is a folder."""

    module: str
    ending: str
    description: str

    @property
    def is_folder(self) -> bool:
        return "." not in self.ending


# In the order of the export dialog: guides, videos, chapters, and files for other programs.
FORMATS = {
    "site": Format("web", "-site", "Website with clips"),
    "pdf": Format("pdf", "-guide.pdf", "Guide as a PDF"),
    "html": Format("web", "-guide.html", "Guide as a web page"),
    "docx": Format("word", "-guide.docx", "Guide for Word"),
    "markdown": Format("markdown", "-guide.md", "Guide in Markdown"),
    "stills": Format("stills", "-stills", "A still for each step"),
    "clips": Format("videos", "-clips", "A clip for each step"),
    "mp4": Format("videos", "-chapters.mp4", "MP4 with chapters"),
    "mkv": Format("videos", "-chapters.mkv", "MKV with chapters"),
    "vtt": Format("texts", "-chapters.vtt", "WebVTT chapters"),
    "youtube": Format("texts", "-youtube.txt", "YouTube description"),
    "ffmetadata": Format("texts", "-ffmetadata.txt", "FFmpeg metadata"),
    "csv": Format("texts", ".csv", "Spreadsheet (CSV)"),
    "elan": Format("texts", ".eaf", "ELAN"),
    "label-studio": Format("texts", "-label-studio.json", "Label Studio"),
    "json": Format("texts", ".timeline.json", "stepline timeline"),
}


class Exported(NamedTuple):
    """The result of `export_timeline`.

    Attributes:
        paths: The files that were written.
        notes: Sentences that name the steps that nobody has checked, and say what was merged,
            shortened or left out.
    """

    paths: list[Path]
    notes: list[str]


def export_timeline(timeline: Timeline | StrPath, to: str, path: StrPath | None = None) -> Exported:
    """Write a timeline as a guide, as chapters or clips, or for another program.

    Args:
        timeline: A timeline, or anything that `read_timeline` reads.
        to: vtt, youtube, ffmetadata, mp4, mkv, csv, elan, label-studio, clips, site, pdf, html,
            markdown, docx, stills or json.
        path: The file, or for clips, site and stills the folder. By default it is named after the
            video, and lies beside the timeline's file or in the current folder. A file that is
            there is kept as `NAME-earlier-N`, unless stepline wrote it and nobody has changed it.

    Returns:
        The files that were written, and notes on unchecked steps and on what the format could not
        hold.

    Raises:
        InputError: The format cannot hold this timeline, or `path` is one of the export's inputs.
    """
    if (kind := FORMATS.get(to := to.lower())) is None:
        raise InputError("--to", f'expected one of {", ".join(FORMATS)}, got "{to}"')
    source = None if isinstance(timeline, Timeline) else Path(timeline)
    timeline = timeline if isinstance(timeline, Timeline) else read_timeline(timeline)
    beside = Path() if source is None else source if source.is_dir() else source.parent
    name, is_folder = default_name(timeline, to), kind.is_folder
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
    # A timeline is not for publishing, and keeps its doubts.
    if to != "json":
        note_unchecked(target.timeline, target.notes)
    module = import_module(f"{__name__}.{kind.module}")
    getattr(module, f"write_{to.replace('-', '_')}")(target)
    return Exported(target.written, target.notes)


def default_name(timeline: Timeline, to: str) -> str:
    """The name of the exported file or folder, when none is given."""
    return (timeline.video.path.stem if timeline.video.path else "timeline") + FORMATS[to].ending
