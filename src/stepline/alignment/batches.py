"""A folder of videos against one manual: a subfolder for each, and a summary."""

import logging
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from stepline._support.progress import announce
from stepline.alignment.aligner import Job
from stepline.alignment.folders import align_into, find_timeline
from stepline.errors import InputError
from stepline.export.summary import write_summary
from stepline.media.video import check_video
from stepline.timeline import TIMELINE_FILE_NAME, Timeline

_logger = logging.getLogger(__name__)


class Batch(NamedTuple):
    """The timelines by their subfolder, and the errors by video."""

    timelines: dict[Path, Timeline]
    failures: dict[Path, InputError]


def align_batch(job: Job, source: Path, videos: list[Path], folder: Path) -> Batch:
    """Of `videos` below `source`. A bad one is reported, and the rest go on."""
    batch, names = Batch({}, {}), [video.relative_to(source) for video in videos]
    earlier = _earlier_timelines(folder)
    # A video that was renamed or copied finds its corrections in another subfolder.
    corrected = [
        timeline
        for timeline in earlier.values()
        if timeline.dropped or any(step.edited for step in timeline.steps)
    ]
    subfolders = _subfolders(names, earlier)
    for count, (video, name) in enumerate(zip(videos, names, strict=True), 1):
        announce(f"Video {count} of {len(videos)}: {name}")
        try:
            check_video(video)
            twin = job.first_of(corrected, video)
            timeline = align_into(job, video, folder / subfolders[name], elsewhere=twin)
        except InputError as error:
            if str(error.source) != str(video):
                raise
            _logger.warning("%s", error)
            batch.failures[video] = error
            continue
        batch.timelines[subfolders[name]] = timeline
    if batch.timelines:
        causes = {video.relative_to(source): error.cause for video, error in batch.failures.items()}
        write_summary(job.manual, list(batch.timelines), causes, folder)
    return batch


def _earlier_timelines(folder: Path) -> dict[Path, Timeline]:
    """By subfolder, the one that was saved last first."""
    files = sorted(folder.rglob(TIMELINE_FILE_NAME), key=lambda file: -file.lstat().st_mtime)
    found = {file.parent.relative_to(folder): find_timeline(file.parent) for file in files}
    return {subfolder: timeline for subfolder, timeline in found.items() if timeline}


def _subfolders(names: list[Path], earlier: dict[Path, Timeline]) -> dict[Path, Path]:
    """`a.mp4` gets `a`, or `a.mp4` if there is also an `a.mov`. It keeps the one that it has."""
    owners = {
        subfolder: timeline.video.path.name
        for subfolder, timeline in earlier.items()
        if timeline.video.path
    }
    stems = Counter(str(name.with_suffix("")).casefold() for name in names)
    subfolders = {}
    for name in names:
        short = name.with_suffix("")
        usual = short if stems[str(short).casefold()] == 1 else name
        subfolders[name] = next(
            (place for place in (short, name) if owners.get(place) == name.name), usual
        )
    return subfolders
