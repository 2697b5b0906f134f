"""Encoding only as many of a video's frames as placing its steps needs."""

from collections.abc import Sequence

import numpy as np

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline._support.quality import Effort
from stepline.features.cached import Frames
from stepline.features.cycles import find_cycles
from stepline.features.encoders.lines import LineEncoder
from stepline.features.encoders.protocol import Encoder
from stepline.media.sampling import Bins, joined_bins, sampling_period_seconds

_ENOUGH_FRAMES_SHARE = 0.75
# For a shorter manual, the large encoders see as many frames as for one with this many steps.
_MIN_STEPS = 16
# A frame is known well enough once this share of the usual variance is left unexplained.
_KNOWN_VARIANCE = 0.005
_NOISE_VARIANCE = 0.01


def encode_selectively(
    frames: Frames, step_count: int, encoders: Sequence[Encoder], effort: Effort
) -> tuple[Bins, list[Floats]]:
    """The time bins, and each encoder's rows [T, D] for them.

    Encoders that read text are the large ones. If a small one sees every frame, the large ones see
    only the frames that it finds most different, and their other rows are inferred.
    """
    small = [encoder for encoder in encoders if not encoder.reads_text]
    if all(isinstance(encoder, LineEncoder) for encoder in small):
        small = list(encoders)
    bins, small_rows, first_cycle_seconds = _encode_all(frames, step_count, small, effort)
    rows = dict(zip(map(id, small), small_rows, strict=True))

    if large := [encoder for encoder in encoders if id(encoder) not in rows]:
        budget = effort.large_encoder_frames_per_step * max(step_count, _MIN_STEPS)
        times, kernel = bins.sample_times, _kernel(small_rows[0])
        count = int(np.searchsorted(times, first_cycle_seconds))
        chosen: Integers = np.arange(len(times))
        if budget < len(times):
            chosen = _most_informative(kernel[:count, :count], int(budget))
        for encoder, known in zip(large, frames.encode(times[chosen], large), strict=True):
            rows[id(encoder)] = _inferred(known, chosen, kernel)
    return bins, [rows[id(encoder)] for encoder in encoders]


def _encode_all(
    frames: Frames, step_count: int, encoders: Sequence[Encoder], effort: Effort
) -> tuple[Bins, list[Floats], float]:
    """The bins, each encoder's rows [T, D], and the length of the video's first cycle."""

    def bins_for(seconds: float) -> Bins:
        period = sampling_period_seconds(seconds, step_count, effort.frames_per_step)
        return frames.video.bins(period)

    cycle_seconds = frames.video.changes.duration_seconds
    bins = bins_for(cycle_seconds)
    rows = frames.encode(bins.sample_times, encoders)
    # Steps are placed in the first cycle, which must not be left with too few frames.
    while (cycles := find_cycles(bins, rows[0], step_count)) and (
        cycles.lead_seconds < cycle_seconds
    ):
        cycle_seconds = cycles.lead_seconds
        if cycles.lead_count >= _ENOUGH_FRAMES_SHARE * effort.frames_per_step * step_count:
            break
        bins = joined_bins(bins_for(cycle_seconds), bins, cycle_seconds)
        rows = frames.encode(bins.sample_times, encoders)
    return bins, rows, cycle_seconds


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
    if len(chosen) == len(kernel):
        return known
    known, among = unit_rows(known), kernel[np.ix_(chosen, chosen)]
    mean = known.mean(axis=0)
    weights = np.linalg.solve(among + _NOISE_VARIANCE * np.eye(len(chosen)), known - mean)
    rows = mean + kernel[:, chosen] @ weights
    rows[chosen] = known
    return rows.astype(np.float32)
