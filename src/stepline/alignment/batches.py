"""A folder of videos against one manual: a subfolder for each, and a summary."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

from stepline._support.files import TEMPORARY_PREFIX
from stepline._support.in_turn import map_in_turn
from stepline._support.on_ray import map_on_ray
from stepline.alignment.folders import find_timeline
from stepline.errors import InputError
from stepline.export.summary import summarise_subfolders
from stepline.manual import Manual
from stepline.media.finding import video_files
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


class Assignment(NamedTuple):
    """A `video`, and the `folder` for its result."""

    video: Path
    folder: Path


# Does an assignment. It also gets the corrected timelines of all subfolders.
Worker: TypeAlias = Callable[[Assignment, list[Timeline]], Timeline]
_Outcomes: TypeAlias = Iterator[tuple[int, Timeline | InputError]]
# Likewise for all assignments, in any order. It gives the index and the outcome of each.
Workforce: TypeAlias = Callable[[list[Assignment], list[Timeline]], _Outcomes]


def align_each(source: Path, align: Callable[[Path], Timeline]) -> AlignedFolder:
    """Of the videos below `source`. A bad one is reported, and the rest go on."""
    videos = video_files([source])
    names = [video.relative_to(source) for video in videos]
    return _gathered(videos, map_in_turn(align, videos, names))


def work_here(
    source: Path, worker: Worker, assignments: list[Assignment], corrected: list[Timeline]
) -> _Outcomes:
    """A `Workforce` for the videos below `source`, in this process."""
    names = [one.video.relative_to(source) for one in assignments]
    return map_in_turn(lambda one: worker(one, corrected), assignments, names)


def work_on_ray(
    make_worker: Callable[[], Worker],
    address: str,
    device: str,
    output: Path,
    assignments: list[Assignment],
    corrected: list[Timeline],
) -> _Outcomes:
    """A `Workforce` that must see the videos and `output` under the same paths."""
    sent = [Assignment(video.absolute(), folder.absolute()) for video, folder in assignments]
    output.mkdir(parents=True, exist_ok=True)
    # A worker with a folder of its own would leave an earlier result here to pass for the new one.
    with TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=output) as name:
        start = partial(_start_worker, make_worker, corrected, Path(name).absolute())
        for at, outcome in map_on_ray(start, sent, [one.video for one in sent], address, device):
            video, folder = assignments[at]
            if isinstance(outcome, InputError):
                is_the_video = outcome.source == str(sent[at].video)
                yield at, InputError(video, outcome.cause) if is_the_video else outcome
            else:
                # The timeline that came back names pictures that only its worker has.
                yield at, Timeline.load(folder / TIMELINE_FILE_NAME)


def _start_worker(
    make_worker: Callable[[], Worker], corrected: list[Timeline], marker: Path
) -> Callable[[Assignment], Timeline]:
    worker = make_worker()

    def work(assignment: Assignment) -> Timeline:
        if not marker.exists():
            cause = "Ray's workers do not share this folder with this machine"
            raise InputError(marker.parent, cause)
        return worker(assignment, corrected)

    return work


def align_each_into(output: Path, source: Path, manual: Manual, work: Workforce) -> AlignedFolder:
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
    assignments = [
        Assignment(video, output / subfolders[video.relative_to(source)]) for video in videos
    ]
    result = _gathered(videos, work(assignments, corrected))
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


def _gathered(videos: list[Path], outcomes: _Outcomes) -> AlignedFolder:
    """In the videos' order. An error that is not about its video ends the work."""
    done = {}
    for at, outcome in outcomes:
        if isinstance(outcome, InputError):
            if outcome.source != str(videos[at]):
                raise outcome
            _logger.warning("%s", outcome)
        done[at] = outcome
    ordered = [(videos[at], done[at]) for at in sorted(done)]
    return AlignedFolder(
        {video: outcome for video, outcome in ordered if isinstance(outcome, Timeline)},
        {video: outcome for video, outcome in ordered if isinstance(outcome, InputError)},
    )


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
