"""Encoding only as many of a video's frames as placing its steps needs."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.quality import Effort
from stepline.features.cached import Frames
from stepline.features.encoders.glances import GlanceEncoder, first_of_stills
from stepline.features.encoders.lines import LineEncoder
from stepline.features.encoders.protocol import Encoder
from stepline.features.inferring import all_rows, chosen_frames
from stepline.media import held_pictures
from stepline.media.sampling import USUAL_FRAMES_PER_STEP, longest_gap_seconds

# For a shorter manual, the large encoders see as many frames as for one with this many steps.
_MIN_STEPS = 16
# Cycles resemble each other, so the large encoders' frames grow only by this power of their number.
_BUDGET_GROWTH = 0.75
# A first look gets this share of the large encoders' frames, and the next up to this share.
_FIRST_SHARE, _GUIDED_SHARE = 0.3, 0.7
# The first look can be sure and wrong, so every frame counts as this doubtful at least.
_LEAST_DOUBT = 0.1

# From times [T] to how doubtful it is which step they show [T], from 0 to 1.
Doubts: TypeAlias = Callable[[Floats], Floats]


class Focus(NamedTuple):
    """Where and how closely a video is sampled.

    Attributes:
        cycle_seconds: How long the steps take together, if they do not fill the video.
        density: A step gets this many times the usual number of frames.
        between: The only stretch that is wanted.
        task: When the task is done in a skimmed video, if an earlier look has shown that. No
            further frames are taken outside it.
    """

    cycle_seconds: float = math.inf
    density: int = 1
    between: tuple[float, float] = (0, math.inf)
    task: tuple[float, float] = (0, math.inf)

    def gap_seconds(self, video_seconds: float, step_count: int) -> float:
        """How far apart samples may lie."""
        frames = self.density * USUAL_FRAMES_PER_STEP
        return longest_gap_seconds(video_seconds, step_count, frames, self.cycle_seconds)


WHOLE_VIDEO = Focus()


class FrameSelection:
    """Looks at one video, each of which builds on the frames of those before it if it is skimmed.

    Encoders that read text are the large ones. If a small one sees every frame, the large ones see
    only the frames that it finds most different, and their other rows are inferred.
    """

    def __init__(
        self, frames: Frames, step_count: int, encoders: Sequence[Encoder], effort: Effort
    ) -> None:
        self._frames, self._encoders = frames, encoders
        self._small = [encoder for encoder in encoders if not encoder.reads_text]
        if all(isinstance(encoder, LineEncoder) for encoder in self._small):
            self._small = list(encoders)
        self._budget = effort.large_encoder_frames_per_step * max(step_count, _MIN_STEPS)
        self._seen_times: Floats = np.empty(0)

    def first_rows(self, times: Floats) -> list[Floats]:
        """[T, D] for each encoder at `times` [T], from few frames."""
        return self._rows(times, _FIRST_SHARE * self._budget, None)

    def rows(self, times: Floats, cycle_count: float, doubts: Doubts | None) -> list[Floats]:
        """[T, D] for each encoder at `times` [T]. Frames that are placed by `doubts` go further."""
        budget = self._budget * max(cycle_count, 1) ** _BUDGET_GROWTH
        return self._rows(times, budget * (_GUIDED_SHARE if doubts else 1), doubts)

    def _rows(self, times: Floats, budget: float, doubts: Doubts | None) -> list[Floats]:
        frames, weights = self._frames, np.maximum(doubts(times), _LEAST_DOUBT) if doubts else None
        places = np.arange(len(times))
        if frames.video.is_skimmed and len(times) <= held_pictures.MAX_COUNT:
            firsts = first_of_stills(*frames.encode(times, [GlanceEncoder()]))
            times, places = np.unique(times[firsts], return_inverse=True)
        small_rows = frames.encode(times, self._small)
        rows = dict(zip(map(id, self._small), small_rows, strict=True))
        if large := [encoder for encoder in self._encoders if id(encoder) not in rows]:
            is_seen = np.isin(times, self._seen_times)
            totals = np.bincount(places, weights).astype(float)
            chosen = chosen_frames(small_rows[0], budget, is_seen, totals)
            if frames.video.is_skimmed:
                self._seen_times = times[chosen]
            for encoder, known in zip(large, frames.encode(times[chosen], large), strict=True):
                rows[id(encoder)] = all_rows(known, chosen, small_rows[0])
        return [rows[id(encoder)][places] for encoder in self._encoders]
