"""Encoding only as many of a video's frames as placing its steps needs."""

from collections.abc import Sequence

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
    seconds = frames.video.changes.duration_seconds
    bins = frames.video.bins(sampling_period_seconds(seconds, step_count, effort.frames_per_step))
    small_rows = frames.encode(bins.sample_times, small)
    rows = dict(zip(map(id, small), small_rows, strict=True))

    if large := [encoder for encoder in encoders if id(encoder) not in rows]:
        budget = effort.large_encoder_frames_per_step * max(step_count, _MIN_STEPS)
        times, kernel = bins.sample_times, _kernel(small_rows[0])
        chosen: Integers = np.arange(len(times))
        if budget < len(times):
            chosen = _most_informative(kernel, int(budget))
        for encoder, known in zip(large, frames.encode(times[chosen], large), strict=True):
            rows[id(encoder)] = _inferred(known, chosen, kernel)
    return bins, [rows[id(encoder)] for encoder in encoders]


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
