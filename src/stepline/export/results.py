"""Writing timelines' reports, and the summary of several, wherever a caller wants them."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from stepline._support.cache import Cache
from stepline._support.files import StrPath, replacing, require_output_folder, write_text
from stepline._support.outputs import earlier_path, write_output
from stepline.auditing.sources import Source, listed, shared_steps
from stepline.export import report
from stepline.export.refreshing import timeline_lock
from stepline.export.summary import SUMMARY_FILE_NAMES, summarise_subfolders
from stepline.media.scan import scan_video
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.core import timeline_json
from stepline.timeline.formats import read_timeline
from stepline.timeline.origins import with_origins
from stepline.timeline.same_video import require_same_video

_logger = logging.getLogger(__name__)


def write_report(timeline: Timeline | StrPath, path: StrPath) -> Path:
    """Write the page that shows a timeline beside its video, as `stepline align` does.

    Args:
        timeline: A timeline, or anything that `read_timeline` reads.
        path: The page's file, whose name ends in `.html`, or a folder to put `report.html` into.

    Returns:
        The page's path.

    Raises:
        InputError: The timeline cannot be read, or its video has been replaced by another.
    """
    timeline, page = _as_timeline(timeline), Path(path)
    if page.is_dir() or page.suffix.lower() not in (".html", ".htm"):
        page /= report.REPORT_FILE_NAME
    require_output_folder(page.parent)
    write_output(page, report.render_report(timeline, _stills(timeline), page.parent))
    return page


def write_summary(timelines: Iterable[Timeline | StrPath], folder: StrPath) -> list[Path]:
    """Compare several videos of one manual, as `stepline align` does for a folder of them.

    Each timeline is written with its report into a subfolder that is named after its video, and
    the summary links to those. A different timeline that is already there is kept beside it.

    Args:
        timelines: Timelines, or anything that `read_timeline` reads.
        folder: Where to write.

    Returns:
        The paths of `summary.csv` and `summary.html`.

    Raises:
        InputError: There is no timeline, or they are not all of one manual.
    """
    require_output_folder(folder := Path(folder))
    given = [with_origins(_as_timeline(timeline)) for timeline in listed(timelines)]
    sources = [Source(one, None, Path(f"timeline {at}")) for at, one in enumerate(given, 1)]
    texts = {origin: step.text for origin, step in shared_steps(sources).items()}
    subfolders = _subfolders(given)
    for timeline, subfolder in zip(given, subfolders, strict=True):
        frames = _stills(timeline)
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
        with timeline_lock(folder / subfolder / TIMELINE_FILE_NAME):
            write_result(timeline, frames, folder / subfolder)
    summarise_subfolders(texts, subfolders, {}, folder)
    return [folder / name for name in SUMMARY_FILE_NAMES]


def write_result(timeline: Timeline, frames: report.Frames, folder: Path) -> None:
    """The timeline and its report. The caller holds the `timeline_lock`."""
    # Rendered first, so that a failure leaves the earlier pair of files matching.
    page = report.render_report(timeline, frames, folder)
    file, document = folder / TIMELINE_FILE_NAME, timeline_json(timeline, folder)
    # Any timeline may hold a person's pins, so even one that nobody has changed is kept.
    if file_content(file) not in (None, document.encode()):
        with replacing(kept := earlier_path(file)) as temporary:
            shutil.copy(file, temporary)
        _logger.warning("%s: kept the earlier, different file as %s", file, kept.name)
    write_text(file, document)
    write_output(folder / report.REPORT_FILE_NAME, page)


def file_content(file: Path) -> bytes | None:
    """None if there is no such file."""
    return file.read_bytes() if file.is_file() else None


def _as_timeline(given: Timeline | StrPath) -> Timeline:
    return given if isinstance(given, Timeline) else read_timeline(given)


def _stills(timeline: Timeline) -> report.Frames:
    if (video := timeline.video.path) is None:
        return {}
    if not video.is_file():
        _logger.warning("%s: the video is missing, so the report shows none of its frames", video)
        return {}
    require_same_video(timeline.video, video, cache := Cache.open())
    return report.take_frames(scan_video(video, cache), report.still_times(timeline))


def _subfolders(timelines: Sequence[Timeline]) -> list[Path]:
    """By the videos' names, numbered where those are missing or alike."""
    stems = [timeline.video.path.stem if timeline.video.path else "" for timeline in timelines]
    # "." and ".." are stems too.
    if (
        all(stem.strip(".") for stem in stems)
        and max(Counter(map(str.casefold, stems)).values()) == 1
    ):
        return list(map(Path, stems))
    return [Path(f"{number}-{stem}".rstrip("-.")) for number, stem in enumerate(stems, 1)]
