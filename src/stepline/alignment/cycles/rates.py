"""Evidence at the rates at which the cycle finder reads it."""

import math
from collections.abc import Sequence
from statistics import median

from stepline.alignment import constants
from stepline.alignment.evidence import Evidence, extent
from stepline.media.sampling import merged_bins
from stepline.timeline import Cycle
from stepline.timeline.metrics import Interval


def at_bin_count(evidence: Evidence, count: int) -> Evidence:
    """With about `count` bins of equal length, unless it has hardly more than that."""
    present = len(evidence.bins.sample_times)
    if present < 1.2 * count:
        return evidence
    bins = merged_bins(evidence.bins, max(count, 1), math.inf)
    is_pooled = present <= constants.MAX_POOLED_BINS * count
    return evidence.on(bins) if is_pooled else evidence.sampled(bins)


def first_guess_seconds(
    video_seconds: float,
    examples: Sequence[Sequence[Sequence[Interval]]],
    cycles: int | Sequence[Cycle] | None,
) -> float:
    """How long a cycle is taken to be at first, by the examples' spans and any given cycles."""
    lengths = [end - start for start, end in map(extent, examples)]
    if isinstance(cycles, int):
        video_seconds /= cycles
    elif cycles:
        video_seconds = min(video_seconds, usual_cycle(cycles).duration)
    return min(video_seconds, median(lengths or [math.inf]))


def usual_cycle(cycles: Sequence[Cycle]) -> Cycle:
    """The one of median length."""
    return sorted(cycles, key=lambda cycle: cycle.duration)[(len(cycles) - 1) // 2]
