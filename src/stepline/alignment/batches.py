"""A folder of videos against one manual: a subfolder for each, and a summary."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from stepline._support.progress import announce
from stepline.alignment.folders import Placer, ResultFolders, find_timeline
from stepline.errors import InputError
from stepline.export.summary import summarise_subfolders
from stepline.manual import Manual
from stepline.media.finding import video_files
from stepline.media.video import check_video
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.origins import origins_of

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AlignedFolder:
    """What became of each video that `Aligner.align_folder` found. All keys are videos' paths.

    Attributes:
        timelines: The timeline of each video that was aligned.
        failed: The error of each file that could not be aligned.
        subfolders: Where each timeline was written, relative to `output`. It is empty without one.
    """

    timelines: dict[Path, Timeline] = field(default_factory=dict)
    failed: dict[Path, InputError] = field(default_factory=dict)
    subfolders: dict[Path, Path] = field(default_factory=dict)


def align_each(
    source: Path, align: Callable[[Path], Timeline], videos: list[Path] | None = None
) -> AlignedFolder:
    """Of the `videos` below `source`, or all of them. A bad one is reported, and the rest go on."""
    result, videos = AlignedFolder(), video_files([source]) if videos is None else videos
    for count, video in enumerate(videos, 1):
        announce(f"Video {count} of {len(videos)}: {video.relative_to(source)}")
        try:
            check_video(video)
            result.timelines[video] = align(video)
        except InputError as error:
            if str(error.source) != str(video):
                raise
            _logger.warning("%s", error)
            result.failed[video] = error
    return result


def align_each_into(
    output: Path, source: Path, manual: Manual, folders: ResultFolders, place: Placer
) -> AlignedFolder:
    """`align_each`, writing each result to a subfolder of `output`, and then their summary."""
    videos = video_files([source])
    # Clips that were exported into the results are no new videos.
    if source.resolve() in output.resolve().parents:
        videos = [video for video in videos if output.resolve() not in video.resolve().parents]
    earlier = _earlier_timelines(output)
    subfolders = _subfolders([video.relative_to(source) for video in videos], earlier)
    # A video that was renamed or copied finds its corrections in another subfolder.
    corrected = [
        timeline
        for timeline in earlier.values()
        if timeline.dropped
        or any(step.edited for step in timeline.steps)
        or any(cycle.edited for cycle in timeline.cycles)
    ]

    def align(video: Path) -> Timeline:
        folder = output / subfolders[video.relative_to(source)]
        return folders.align_into(
            folder, video, place, folders.first_of(corrected, video), reuses=True
        )

    result = align_each(source, align, videos)
    result.subfolders.update(
        {video: subfolders[video.relative_to(source)] for video in result.timelines}
    )
    if result.timelines:
        texts = dict(
            zip(origins_of(manual.steps), (step.text for step in manual.steps), strict=True)
        )
        causes = {video.relative_to(source): error.cause for video, error in result.failed.items()}
        summarise_subfolders(texts, list(result.subfolders.values()), causes, output)
    return result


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
