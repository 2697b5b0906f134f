"""Encoding only as many of a video's frames as placing its steps needs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline._support.quality import Effort
from stepline.features.cached import Frames
from stepline.features.encoders.lines import LineEncoder
from stepline.features.encoders.protocol import Encoder
from stepline.media.sampling import Bins, sampling_period_seconds

# For a shorter manual, the large encoders see as many frames as for one with this many steps.
_MIN_STEPS = 16
# A frame is known well enough once this share of the usual variance is left unexplained.
_KNOWN_VARIANCE = 0.005
_NOISE_VARIANCE = 0.01
# Cycles resemble each other, so the large encoders' frames grow only by this power of their number.
_BUDGET_GROWTH = 0.75
_BLOCK_FRAMES = 1000


class Focus(NamedTuple):
    """Where and how closely a video is sampled.

    Attributes:
        cycle_seconds: How long the steps take together, if they do not fill the video.
        density: A step gets this many times the usual number of frames.
        between: The only stretch that is wanted.
    """

    cycle_seconds: float = math.inf
    density: int = 1
    between: tuple[float, float] = (0, math.inf)

    def period_seconds(self, video_seconds: float, step_count: int, effort: Effort) -> float:
        """The time between samples."""
        frames = self.density * effort.frames_per_step
        return sampling_period_seconds(video_seconds, step_count, frames, self.cycle_seconds)


WHOLE_VIDEO = Focus()


def encode_selectively(
    frames: Frames,
    step_count: int,
    encoders: Sequence[Encoder],
    effort: Effort,
    focus: Focus = WHOLE_VIDEO,
) -> tuple[Bins, list[Floats]]:
    """The time bins, and each encoder's rows [T, D] for them.

    Encoders that read text are the large ones. If a small one sees every frame, the large ones see
    only the frames that it finds most different, and their other rows are inferred.
    """
    small = [encoder for encoder in encoders if not encoder.reads_text]
    if all(isinstance(encoder, LineEncoder) for encoder in small):
        small = list(encoders)
    seconds = frames.video.changes.duration_seconds
    bins = frames.video.bins(focus.period_seconds(seconds, step_count, effort))
    bins = bins.between(*bins.indices(focus.between[0], min(focus.between[1], seconds)))
    small_rows = frames.encode(bins.sample_times, small)
    rows = dict(zip(map(id, small), small_rows, strict=True))

    if large := [encoder for encoder in encoders if id(encoder) not in rows]:
        budget = effort.large_encoder_frames_per_step * max(step_count, _MIN_STEPS)
        budget *= max(float(np.ptp(bins.edges)) / focus.cycle_seconds, 1) ** _BUDGET_GROWTH
        chosen = _chosen_frames(small_rows[0], budget)
        for encoder, known in zip(
            large, frames.encode(bins.sample_times[chosen], large), strict=True
        ):
            rows[id(encoder)] = _all_rows(known, chosen, small_rows[0])
    return bins, [rows[id(encoder)] for encoder in encoders]


def _blocks(count: int) -> list[Integers]:
    """The indices of so many frames, in runs that are short enough to compare each with each."""
    return np.array_split(np.arange(count), math.ceil(count / _BLOCK_FRAMES))


def _chosen_frames(guide: Floats, budget: float) -> Integers:
    """The indices of those that say most, going by the small encoder's rows [T, D]."""
    if budget >= len(guide):
        return np.arange(len(guide))
    blocks = _blocks(len(guide))
    limit = max(int(budget / len(blocks)), 1)
    return np.concatenate(
        [block[_most_informative(_kernel(guide[block]), limit)] for block in blocks]
    )


def _all_rows(known: Floats, chosen: Integers, guide: Floats) -> Floats:
    """[T, D] from the rows [K, D] of the `chosen` frames. A block also draws on those around it."""
    if len(chosen) == len(guide):
        return known
    rows = np.empty((len(guide), known.shape[1]), np.float32)
    for block in _blocks(len(guide)):
        near = np.sort(np.abs(chosen - block.mean()).argsort(kind="stable")[:_BLOCK_FRAMES])
        both = np.union1d(block, chosen[near])
        inferred = _inferred(known[near], np.searchsorted(both, chosen[near]), _kernel(guide[both]))
        rows[block] = inferred[np.searchsorted(both, block)]
    return rows


def _kernel(rows: Floats) -> Floats:
    """[T, T] a kernel that is one for equal frames, and falls with their distance."""
    units = unit_rows(rows).astype(float)
    distances = (1 - units @ units.T).clip(min=0)
    return np.exp(-distances / (2 * distances.mean() + 1e-9))


def _most_informative(kernel: Floats, limit: int) -> Integers:
    """In order of time. Each next one is the frame that explains most of what is still unknown."""
    left, chosen = kernel.copy(), list[int]()
    while len(chosen) < limit and left.diagonal().max() > _KNOWN_VARIANCE:
        gains = np.einsum("ij,ij->i", left, left) / (left.diagonal() + _NOISE_VARIANCE)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        left -= np.outer(left[best], left[best] / (left[best, best] + 1e-6))
    return np.sort(chosen)


def _inferred(known: Floats, chosen: Integers, kernel: Floats) -> Floats:
    """[T, D] from the rows [K, D] of the `chosen` frames, by kernel regression."""
    known, among = unit_rows(known), kernel[np.ix_(chosen, chosen)]
    mean = known.mean(axis=0)
    weights = np.linalg.solve(among + _NOISE_VARIANCE * np.eye(len(chosen)), known - mean)
    rows = mean + kernel[:, chosen] @ weights
    rows[chosen] = known
    return rows.astype(np.float32)
