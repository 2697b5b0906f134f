"""Keeping a result's report, and the summary that it is part of, in step with its timeline."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from stepline._support.cache import Cache
from stepline._support.outputs import write_output
from stepline.errors import InputError
from stepline.export import report
from stepline.export.summary import refresh_summary
from stepline.manual import Manual, Step
from stepline.manual.core import front_matter, manual_json
from stepline.manual.readers.folder import MANUAL_FILE_NAME
from stepline.media.scan import scan_video
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.same_video import is_same_video

_logger = logging.getLogger(__name__)


def timeline_lock(file: Path) -> FileLock:
    """Held by whoever reads a timeline in order to write it, or its report, again."""
    return FileLock(file.with_name(f".{file.name}.lock"))


def is_report_stale(file: Path) -> bool:
    """Whether the timeline in `file` was saved after the report beside it."""
    page = file.with_name(report.REPORT_FILE_NAME)
    return page.is_file() and page.stat().st_mtime < file.stat().st_mtime


def refresh_pages(file: Path) -> None:
    """Write again the pages that show the timeline in `file`, and a draft's manual.

    No video is decoded, so a step whose still has moved shows none until `add_missing_stills`.
    """
    if file.name == TIMELINE_FILE_NAME:
        with _warning_of_failure(file), timeline_lock(file):
            has_manual = file.with_name(MANUAL_FILE_NAME).is_file()
            if has_manual and (timeline := Timeline.load(file)).drafted:
                write_drafted_manual(timeline, file.parent)
        with _warning_of_failure(file):
            _refresh_report(file, {})
        with _warning_of_failure(file):
            refresh_summary(file.parent)


def write_drafted_manual(timeline: Timeline, folder: Path) -> None:
    """A draft's steps without their times, as the manual for other takes."""
    steps = [Step.model_validate(dict(step)) for step in timeline]
    manual = Manual(steps=steps, **front_matter(timeline))
    write_output(folder / MANUAL_FILE_NAME, manual_json(manual, folder))


def add_missing_stills(file: Path, cache: Cache) -> None:
    """Take the frames that the report of the timeline in `file` lacks, if its video is there."""
    if file.name != TIMELINE_FILE_NAME:
        return
    with _warning_of_failure(file):
        timeline = Timeline.load(file)
        known, video = report.frames_in_report(timeline, file.parent), timeline.video.path
        if known is None or not (missing := report.still_times(timeline) - known.keys()):
            return
        if video and video.is_file() and is_same_video(timeline.video, video, cache):
            _refresh_report(file, report.take_frames(scan_video(video, cache), missing))


@contextmanager
def _warning_of_failure(file: Path) -> Iterator[None]:
    """The timeline is saved already, so a page that cannot be written must not undo that."""
    try:
        yield
    except (OSError, InputError) as error:
        _logger.warning("%s: its report or summary is out of date (%s)", file, error)


def _refresh_report(file: Path, new_frames: report.Frames) -> None:
    if not file.with_name(report.REPORT_FILE_NAME).is_file():
        return
    with timeline_lock(file):
        timeline = Timeline.load(file)
        if (known := report.frames_in_report(timeline, file.parent)) is not None:
            page = report.render_report(timeline, {**known, **new_frames}, file.parent)
            write_output(file.with_name(report.REPORT_FILE_NAME), page)
