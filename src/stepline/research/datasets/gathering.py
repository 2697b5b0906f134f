"""One kind of feature for many videos: what was found by id, and why the others have none."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.progress import announce, progress_bar
from stepline.errors import InputError
from stepline.features import spec
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.spec import Origin, Part
from stepline.media.scan import scan_video
from stepline.media.video import VideoReader
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.released import Found, ReleasedFeatures
from stepline.research.datasets.sources import Layout

_Result = TypeVar("_Result")


class Rows(NamedTuple):
    """`rows` [N, D], where they came from, and their `key` if they were in a file that has keys."""

    rows: Floats
    origin: Origin
    key: str | None = None


Gathered: TypeAlias = dict[str, Rows]
Missing: TypeAlias = dict[str, str]


def released_videos(
    videos: Sequence[AnnotatedVideo], released: ReleasedFeatures, layout: Layout
) -> tuple[Gathered, Missing]:
    """From the files of a layout."""

    def read(video: AnnotatedVideo) -> Rows:
        return rows_of(released.read_side_by_side(layout.video, video))

    return _each("Reading video features", videos, read)


def released_steps(
    videos: Sequence[AnnotatedVideo],
    released: ReleasedFeatures,
    location: str,
    video_keys: Mapping[str, str | None],
) -> tuple[Gathered, Missing]:
    """From the file at `location`, which has a row for each step."""

    def read(video: AnnotatedVideo) -> Rows:
        item = (video_keys.get(video.id) or video.id).partition("_")[0]
        found = released.read(location, video, item)
        if len(found.rows) != len(video.steps):
            raise InputError(location, f"{len(found.rows)} rows for {len(video.steps)} steps")
        return rows_of(found)

    return _each("Reading step features", videos, read)


def video_seconds(
    videos: Sequence[AnnotatedVideo], folder: DataFolder
) -> tuple[dict[str, float], Missing]:
    """How long the video files say that they are."""

    def read(video: AnnotatedVideo) -> float:
        with VideoReader(_video_file(video, folder)) as reader:
            reader.require_frames()
            return reader.duration_seconds or video.duration_seconds

    return _each("Opening videos", videos, read)


def encoded_videos(
    videos: Sequence[AnnotatedVideo],
    folder: DataFolder,
    encoder: PretrainedEncoder,
    seconds_per_row: float,
    cache: Cache,
) -> tuple[Gathered, Missing]:
    """Through the path, and the cache, that `align` uses. Each video shows its own progress."""
    numbers = count(1)

    def encode(video: AnnotatedVideo) -> Rows:
        announce(f"Video {next(numbers)} of {len(videos)}: {video.id}")
        scanned = scan_video(_video_file(video, folder), cache)
        rows = spec.encode_video(scanned, encoder, seconds_per_row, cache)
        return Rows(rows, Origin.of(encoder, rows))

    return _each(None, videos, encode)


def unreadable_manuals(videos: Sequence[AnnotatedVideo], parts: Sequence[Part]) -> Missing:
    """The videos whose steps cannot be encoded from `parts`."""
    missing = {}
    for video in videos:
        pictures = spec.step_contents(video.steps, "pictures") if "pictures" in parts else {}
        if lost := [name for name in pictures.values() if not Path(name).is_file()]:
            missing[video.id] = f"the picture {lost[0]} does not exist"
        elif not any(spec.step_contents(video.steps, part) for part in parts):
            missing[video.id] = f"its steps have no {' or '.join(parts) or 'encoder'}"
    return missing


def encoded_steps(
    videos: Sequence[AnnotatedVideo], part: Part, encoder: PretrainedEncoder, cache: Cache
) -> Gathered:
    """The pictures or the texts of all manuals, each encoded once."""
    rows = spec.encode_steps([step for own in videos for step in own.steps], part, encoder, cache)
    manuals = np.split(rows, np.cumsum([len(video.steps) for video in videos])[:-1])
    origin = Origin.of(encoder, rows)
    return {video.id: Rows(own, origin) for video, own in zip(videos, manuals, strict=True)}


def shared_origin(gathered: Gathered) -> Origin:
    """`one_origin` of gathered rows."""
    return one_origin({name: rows.origin for name, rows in gathered.items()})


def one_origin(origins: Mapping[str, Origin]) -> Origin:
    """The origin that all share, or an `InputError` about the first odd one."""
    [(usual, _)] = Counter(origins.values()).most_common(1)
    for name, origin in origins.items():
        if origin != usual:
            cause = f"its features are {origin}, but those of the others are {usual}"
            raise InputError(name, cause)
    return usual


def _each(
    work: str | None, videos: Sequence[AnnotatedVideo], get: Callable[[AnnotatedVideo], _Result]
) -> tuple[dict[str, _Result], Missing]:
    """Videos vanish from the web and downloads break, so one bad file stops nothing."""
    found, missing = {}, {}
    with progress_bar(work, len(videos)) if work else nullcontext(lambda done: None) as report:
        for done, video in enumerate(videos, 1):
            try:
                found[video.id] = get(video)
            except InputError as error:
                missing[video.id] = str(error)
            report(done)
    return found, missing


def rows_of(found: Found) -> Rows:
    """A released array with its origin."""
    return Rows(found.rows, Origin(identity=found.identity, width=found.rows.shape[1]), found.key)


def has_video_file(video: AnnotatedVideo, folder: DataFolder) -> bool:
    """Whether there is a file to encode."""
    return video.path.is_file() if video.path else folder.find(f"{video.video_id}.*") is not None


def _video_file(video: AnnotatedVideo, folder: DataFolder) -> Path:
    return video.path or folder.require(f"{video.video_id}.*")
