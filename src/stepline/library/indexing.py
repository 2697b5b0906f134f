"""From one video file to its entry. Local runs and Ray's workers share it."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.alignment.aligner import Job, Settings
from stepline.errors import InputError
from stepline.features.cached import encode_frames, encode_pictures, encode_texts
from stepline.library.encoders import Encoders, stored_form
from stepline.library.segments import cut_into_steps
from stepline.library.storage.entry import Entry, Listing, Pictures, StepSource, Vectors
from stepline.manual import Manual, Step
from stepline.manual.readers import check_pictures, read_manual
from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.media.sampling import divide_into_bins, sampling_period_seconds
from stepline.media.scan import ScannedVideo, scan_video
from stepline.media.video import check_video
from stepline.timeline import AlignedStep, Span, Status, Timeline
from stepline.timeline.formats import read_timeline
from stepline.timeline.same_video import require_same_length, require_same_video

_PICTURE_PX = 480
# A video is looked at as closely as `align` would for this many steps, or for its own if more.
_MIN_STEPS = 12
_TAKE_PICTURE_SHARE = 0.75


class StepFiles(NamedTuple):
    """The manual or the timeline that videos are added with, if either."""

    manual: Manual | Path | None = None
    timeline: Timeline | Path | None = None


class Steps(NamedTuple):
    """`StepFiles`, read and checked."""

    source: StepSource
    given: Manual | Timeline | None
    digest: str

    @classmethod
    def read(cls, files: StepFiles, cache: Cache) -> Self:
        manual, timeline = files
        if manual is not None and timeline is not None:
            raise InputError("--timeline", "a timeline holds its steps, so it takes no --manual")
        if timeline is not None:
            timeline = read_timeline(timeline) if isinstance(timeline, Path) else timeline
            if not any(step.spans for step in timeline.steps):
                raise InputError(str(files.timeline), "every step of this timeline is absent")
            return cls("timeline", timeline, _digest(list(timeline.steps), cache))
        if manual is not None:
            manual = read_manual(manual) if isinstance(manual, Path) else manual
            return cls("manual", manual, _digest(manual.steps, cache))
        return cls("cuts", None, "")


def video_id(path: Path, cache: Cache) -> str:
    """From the content, of a file that opens as a video."""
    check_video(path)
    return content_id(path, cache)


def content_id(path: Path, cache: Cache) -> str:
    """The id that any file would have."""
    return cache.digest(path)[:16]


def index_video(path: Path, steps: Steps, encoders: Encoders) -> tuple[Entry, Pictures]:
    """Raises `InputError` if the video cannot be read, or is not the timeline's."""
    cache, name = encoders.cache, video_id(path, encoders.cache)
    video = scan_video(path, cache, EFFORTS["best"])
    duration = round(video.changes.duration_seconds, 6)
    if isinstance(steps.given, Timeline):
        require_same_length(path, duration, steps.given.video.duration)
        require_same_video(steps.given.video, path, cache)
    step_count = len(steps.given.steps) if steps.given else 0
    period = sampling_period_seconds(duration, max(step_count, _MIN_STEPS))
    bins = divide_into_bins(video.changes, period)
    frames = [
        stored_form(own)
        for own in encode_frames(video, bins.sample_times, encoders.pictures, cache)
    ]

    if isinstance(steps.given, Manual):
        # Every frame has been encoded already, so nothing would be saved by a lower quality.
        settings = Settings(encoders=encoders.pictures, quality="best")
        placed = Job(steps.given, settings).run(path).timeline.steps
    elif isinstance(steps.given, Timeline):
        placed = steps.given.steps
    else:
        spans = cut_into_steps(np.concatenate(frames, axis=1), bins)
        placed = [
            AlignedStep(number=number, status=Status.UNCERTAIN, spans=[Span(start=start, end=end)])
            for number, (start, end) in enumerate(spans, 1)
        ]
    listing = Listing(
        name, path.resolve(), path.stat().st_size, duration, len(placed), steps.source, steps.digest
    )
    vectors = Vectors(bins.sample_times, frames, *_step_vectors(placed, frames, encoders))
    entry = Entry(listing, placed, vectors)
    unlinked = [step.model_copy(update={"image": None}) for step in placed]
    return replace(entry, steps=unlinked), _pictures(entry, video)


def _step_vectors(
    steps: list[AlignedStep], frames: list[Floats], encoders: Encoders
) -> tuple[list[Floats], Floats]:
    images = {at: step.image for at, step in enumerate(steps) if step.image}
    pictures = [np.zeros((len(steps), own.shape[1]), np.float16) for own in frames]
    for rows, encoder in zip(pictures, encoders.pictures, strict=True):
        if images:
            encoded = encode_pictures(list(images.values()), encoder, encoders.cache)
            rows[list(images)] = stored_form(encoded)
    # A blank stands in for a missing text, so that the width is known even if all are missing.
    texts = encode_texts([step.text or " " for step in steps], encoders.sentences, encoders.cache)
    return pictures, stored_form(texts * np.array([[step.text is not None] for step in steps]))


def _pictures(entry: Entry, video: ScannedVideo) -> Pictures:
    times = [span.start + _TAKE_PICTURE_SHARE * (span.end - span.start) for _, span in entry.takes]
    ordered = sorted(set(times))
    frames = dict(
        zip(ordered, map(jpeg_bytes, video.pictures_at(ordered, _PICTURE_PX)), strict=True)
    )
    drawn = [
        jpeg_bytes(load_picture(own.image, _PICTURE_PX)) if own.image else b""
        for own in entry.steps
    ]
    return Pictures([frames[at] for at in times], drawn)


def _digest(steps: list[Step], cache: Cache) -> str:
    check_pictures(Manual(steps=steps), "the steps")
    content = [
        step.model_dump(mode="json", exclude={"further_boxes"})
        | {"image": step.image and cache.digest(step.image)}
        for step in steps
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
