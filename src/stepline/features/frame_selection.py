"""Which frames of a video each encoder sees."""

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
# A short manual gets the close looks of one with this many steps.
_MIN_STEPS = 16
# A frame is known well enough once this share of the usual variance is left unexplained.
_KNOWN_VARIANCE = 0.005
_NOISE_VARIANCE = 0.01


def look(
    frames: Frames, step_count: int, encoders: Sequence[Encoder], effort: Effort
) -> tuple[Bins, list[Floats]]:
    """The bins, and each encoder's rows [T, D] for them.

    Encoders that read text are the large ones. If another can see every frame, they see only those
    that it finds most unlike, and their other rows are inferred.
    """
    video = frames.video
    small = [own for own in encoders if not own.reads_text]
    first = small if any(not isinstance(own, LineEncoder) for own in small) else list(encoders)

    def bins_for(seconds: float) -> Bins:
        return video.bins(sampling_period_seconds(seconds, step_count, effort.frames_per_step))

    bins = bins_for(video.changes.duration_seconds)
    seen = frames.encode(bins.sample_times, first)
    lead_seconds = video.changes.duration_seconds
    # Steps are placed in the first cycle, which must not be left with too few frames.
    while (cycles := find_cycles(bins, seen[0], step_count)) and cycles.lead_seconds < lead_seconds:
        lead_seconds = cycles.lead_seconds
        if cycles.lead_count < _ENOUGH_FRAMES_SHARE * effort.frames_per_step * step_count:
            bins = joined_bins(bins_for(lead_seconds), bins, lead_seconds)
            seen = frames.encode(bins.sample_times, first)
        else:
            break
    rows = {id(own): own_rows for own, own_rows in zip(first, seen, strict=True)}

    if large := [own for own in encoders if id(own) not in rows]:
        budget = effort.large_encoder_frames_per_step * max(step_count, _MIN_STEPS)
        times, likeness = bins.sample_times, _likeness(seen[0])
        lead_count = int(np.searchsorted(times, lead_seconds))
        chosen: Integers = np.arange(len(times))
        if budget < len(times):
            chosen = _most_telling(likeness[:lead_count, :lead_count], int(budget))
        for own, known in zip(large, frames.encode(times[chosen], large), strict=True):
            rows[id(own)] = _inferred(known, chosen, likeness)
    return bins, [rows[id(own)] for own in encoders]


def _likeness(rows: Floats) -> Floats:
    """[T, T] a kernel that is one for equal frames, and falls with their distance."""
    units = unit_rows(rows).astype(float)
    distances = (1 - units @ units.T).clip(min=0)
    return np.exp(-distances / (2 * distances.mean() + 1e-9))


def _most_telling(likeness: Floats, limit: int) -> Integers:
    """In order of time. Each next one is the frame that explains most of what is still unknown."""
    left, chosen = likeness.copy(), list[int]()
    while len(chosen) < limit and left.diagonal().max() > _KNOWN_VARIANCE:
        gains = np.einsum("ij,ij->i", left, left) / (left.diagonal() + _NOISE_VARIANCE)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        left -= np.outer(left[best], left[best] / (left[best, best] + 1e-6))
    return np.sort(chosen)


def _inferred(known: Floats, chosen: Integers, likeness: Floats) -> Floats:
    """[T, D] from the rows [K, D] of the `chosen` frames, by kernel regression."""
    if len(chosen) == len(likeness):
        return known
    known, among = unit_rows(known), likeness[np.ix_(chosen, chosen)]
    mean = known.mean(axis=0)
    weights = np.linalg.solve(among + _NOISE_VARIANCE * np.eye(len(chosen)), known - mean)
    rows = mean + likeness[:, chosen] @ weights
    rows[chosen] = known
    return rows.astype(np.float32)
