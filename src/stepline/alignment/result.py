"""A timeline together with what it was decoded from."""

import logging
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.cues.similarity import resemblance
from stepline.alignment.evidence import Evidence
from stepline.alignment.outcome import Decoding
from stepline.manual import Manual
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo
from stepline.timeline import Cycle, Timeline, Video

_logger = logging.getLogger(__name__)

MISMATCH_WARNING = "the manual does not seem to match this video, so no step counts as found"


@dataclass(frozen=True)
class Alignment:
    """A timeline, its scanned video, its evidence, and any `passages` that are said in it."""

    timeline: Timeline
    video: ScannedVideo
    evidence: Evidence
    passages: list[Passage] = field(default_factory=list)

    @classmethod
    def of(
        cls, video: ScannedVideo, manual: Manual, evidence: Evidence, decoding: Decoding
    ) -> Self:
        """Also warns if the manual seems to be the wrong one."""
        timeline = decoding.timeline(described_video(video), manual.steps)
        if timeline.mismatch:
            _logger.warning("%s: %s", video.path, MISMATCH_WARNING)
        return cls(with_stills(timeline, evidence, decoding.probabilities), video, evidence)


def described_video(video: ScannedVideo) -> Video:
    """The video as a timeline names it."""
    seconds = round(video.changes.duration_seconds, 6)
    return Video(path=video.path.resolve(), duration=seconds, sha256=video.digest)


def with_stills(timeline: Timeline, evidence: Evidence, probabilities: Floats) -> Timeline:
    """Give each step the moment in its best span that looks most like it.

    Without a picture or a sentence, that is the one with the highest of its `probabilities` [M, T].
    """

    @cache
    def seen_in(cycle: Cycle) -> tuple[Floats, Floats]:
        first, end = evidence.bins.indices(cycle.start, cycle.end)
        scores = resemblance(evidence.between(first, end))
        scores = np.where(scores.any(axis=1, keepdims=True), scores, probabilities[:, first:end])
        return evidence.bins.sample_times[first:end], scores

    steps = []
    for index, step in enumerate(timeline.steps):
        still = None
        if step.spans:
            start, end = step.spans[0].start, step.spans[0].end
            times, similarity = seen_in(timeline.cycles[step.spans[0].cycle - 1])
            scores = similarity[index]
            inside = np.flatnonzero((start <= times) & (times < end))
            # A span can be shorter than a bin.
            still = round(
                float(times[inside[scores[inside].argmax()]] if len(inside) else (start + end) / 2),
                6,
            )
        steps.append(step.model_copy(update={"still": still}))
    return timeline.model_copy(update={"steps": steps})
