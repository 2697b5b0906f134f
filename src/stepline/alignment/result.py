"""A timeline together with what it was decoded from."""

from dataclasses import dataclass

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.evidence import Evidence
from stepline.media.sampling import Bins
from stepline.media.scan import ScannedVideo
from stepline.timeline import Timeline, Video


@dataclass(frozen=True)
class Alignment:
    """A timeline, its scanned video, and its evidence, which a trained run does not give."""

    timeline: Timeline
    video: ScannedVideo
    evidence: Evidence | None


def described_video(video: ScannedVideo) -> Video:
    """The video as a timeline names it."""
    seconds = round(video.changes.duration_seconds, 6)
    return Video(path=video.path.resolve(), duration=seconds, sha256=video.digest)


def with_stills(timeline: Timeline, bins: Bins, similarity: Floats) -> Timeline:
    """Give each step the moment in its best span with the highest `similarity` [M, T]."""
    steps, times = [], bins.sample_times
    for step, scores in zip(timeline.steps, similarity, strict=True):
        still = None
        if step.spans:
            start, end = step.spans[0].start, step.spans[0].end
            inside = np.flatnonzero((start <= times) & (times < end))
            # A span can be shorter than a bin.
            still = round(
                float(times[inside[scores[inside].argmax()]] if len(inside) else (start + end) / 2),
                6,
            )
        steps.append(step.model_copy(update={"still": still}))
    return timeline.model_copy(update={"steps": steps})
