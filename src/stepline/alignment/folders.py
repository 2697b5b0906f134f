"""The folder that `stepline align` writes for a video, and whose edits it keeps the next time."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from stepline._support.cache import Cache
from stepline._support.progress import announce
from stepline._support.quality import Effort
from stepline.alignment.result import Alignment
from stepline.alignment.stamps import has_stamp, write_stamp
from stepline.alignment.stored_evidence import EVIDENCE_FILE_NAME, save_evidence
from stepline.errors import InputError
from stepline.export import report
from stepline.export.refreshing import (
    add_missing_stills,
    is_report_stale,
    refresh_pages,
    timeline_lock,
)
from stepline.export.results import file_content, write_result
from stepline.media.scan import scan_video
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.same_video import is_same_video

_logger = logging.getLogger(__name__)

_SAME_LENGTH_SECONDS = 0.05


class Job(NamedTuple):
    """An alignment that is ready to `run`, and the `stamp` of what it is made from."""

    stamp: str
    run: Callable[[], Alignment]


# From a video, its earlier timeline if there is one, and that timeline's file for messages.
Placer: TypeAlias = Callable[[Path, Timeline | None, Path], Job]


class ResultFolders(NamedTuple):
    """Reads and writes result folders. The `effort` is that with which videos are scanned."""

    cache: Cache
    effort: Effort

    def align_into(
        self,
        folder: Path,
        video: Path,
        place: Placer,
        elsewhere: Timeline | None = None,
        reuses: bool = False,
    ) -> Timeline:
        """Align, keeping the edits that `folder` holds for this video, and write the result there.

        `elsewhere` is another folder's timeline of the same video, for when this one has none.
        If it `reuses`, a whole result that was made from the same inputs is left as it is.
        """
        file = folder / TIMELINE_FILE_NAME
        while True:
            before, present = file_content(file), find_timeline(folder)
            earlier = present if present and self._is_of(present, video) else elsewhere
            job = place(video, earlier, file)
            if reuses and present and present is earlier and _is_done(present, video, job, folder):
                announce("It is aligned already")
                if is_report_stale(file):
                    refresh_pages(file)
                    add_missing_stills(file, self.cache)
                return present
            alignment = job.run()
            frames = report.take_frames(alignment.video, report.still_times(alignment.timeline))
            folder.mkdir(parents=True, exist_ok=True)
            with timeline_lock(file):
                if file_content(file) == before:
                    write_result(alignment.timeline, frames, folder)
                    save_evidence(alignment.evidence, alignment.timeline, folder)
                    write_stamp(job.stamp, folder)
                    break
            announce(f"{file} was edited meanwhile; aligning again with those edits")
        if present and present is not earlier and any(step.edited for step in present.steps):
            _logger.warning("%s: its edits were made for another video, and are not used", file)
        return alignment.timeline

    def first_of(self, timelines: Sequence[Timeline], video: Path) -> Timeline | None:
        """The first timeline whose times hold for this video, which is hashed only once."""
        digest = self.cache.digest(video) if timelines else None
        possible = (timeline for timeline in timelines if timeline.video.sha256 in (None, digest))
        return next((timeline for timeline in possible if self._is_of(timeline, video)), None)

    def _is_of(self, timeline: Timeline, video: Path) -> bool:
        """Whether its times hold for this video, which may have been copied or renamed since."""
        if not is_same_video(timeline.video, video, self.cache):
            return False
        if timeline.video.sha256 is not None:
            return True
        seconds = scan_video(video, self.cache, self.effort).changes.duration_seconds
        return abs(timeline.video.duration - seconds) < _SAME_LENGTH_SECONDS


def _is_done(timeline: Timeline, video: Path, job: Job, folder: Path) -> bool:
    files = [folder / report.REPORT_FILE_NAME, folder / EVIDENCE_FILE_NAME]
    files += [image for step in timeline for image in step.images]
    is_whole = timeline.video.path == video.resolve() and all(file.is_file() for file in files)
    return is_whole and has_stamp(job.stamp, folder)


def find_timeline(folder: Path) -> Timeline | None:
    """None if the folder holds none that can be read."""
    try:
        return Timeline.load(folder / TIMELINE_FILE_NAME)
    except InputError:
        return None
