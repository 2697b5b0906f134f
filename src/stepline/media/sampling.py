"""Which frames of a video to sample, and the time bin that each one stands for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from stepline._support.arrays import Floats

# With fewer, single videos lose up to 30 points of mIoU, so no quality saves time here.
USUAL_FRAMES_PER_STEP = 6
_MIN_FRAMES = 40
# For one cycle, and for a whole video. At the second, eight hours get two frames a second.
_MAX_FRAMES, _MAX_SHIFT_FRAMES = 900, 60_000
_MIN_GAP_SECONDS = 1 / 8
# Steps differ in length, so a long video is sampled more densely than its mean step needs.
# At this gap, key frames that are ten seconds apart still suffice.
_MAX_GAP_SECONDS = 10.5

# A difference this small is a moving pointer or noise, however still the picture around it.
_DIFFERENCE_FLOOR = 0.02
_STILL_DIFFERENCE = 0.001
_MIN_SNAP_STRENGTH = 0.3
HARD_CUT_STRENGTH = 1.0
_MIN_SHOT_SECONDS = 0.5
# Absorbs the rounding of a timestamp that should equal the time asked for.
TOLERANCE_SECONDS = 1e-4


@dataclass(frozen=True)
class Changes:
    """How much a video changes from frame to frame.

    Attributes:
        times: [N] when each frame appears.
        differences: [N] its difference from the one before, from 0 to 1.
        known_cuts: [N] the cut strengths, where the differences are too rough to tell them.
    """

    duration_seconds: float
    times: Floats
    differences: Floats
    known_cuts: Floats | None = None

    def cut_strengths(self) -> Floats:
        """[N] zero, except where a frame differs much more than the frames around it do."""
        if self.known_cuts is not None:
            return self.known_cuts
        neighbours = np.arange(9) != 4
        # The second largest, so that one more cut nearby does not hide this one.
        usual = ndimage.rank_filter(self.differences, -2, footprint=neighbours, mode="mirror")
        return np.log1p(np.maximum(self.differences - usual, 0) / (usual + _DIFFERENCE_FLOOR))


def may_be_hard_cut(differences: Sequence[float]) -> bool:
    """Whether the last of some frames' `differences` may prove one, once later frames are known."""
    usual = min(differences[-3:-1], default=0)
    return differences[-1] - usual > math.expm1(HARD_CUT_STRENGTH) * (usual + _DIFFERENCE_FLOOR)


@dataclass(frozen=True)
class Bins:
    """A video divided into T bins, each seen through one frame. Steps begin and end at edges.

    Attributes:
        sample_times: [T] the moment that stands for each bin.
        edges: [T + 1] from zero to the video's end. They lie on cuts where there are any.
        cut_strengths: [T + 1] zero for an edge that is no cut.
        stillness: [T + 1] how much less than usual moves at an edge, in standard deviations.
    """

    sample_times: Floats
    edges: Floats
    cut_strengths: Floats
    stillness: Floats

    def between(self, first: int, end: int) -> "Bins":
        """The bins from `first` up to `end`. As in a whole video, the outer edges are no cuts."""
        inner = (np.pad(side[first + 1 : end], 1) for side in (self.cut_strengths, self.stillness))
        return Bins(self.sample_times[first:end], self.edges[first : end + 1], *inner)

    def indices(self, start_seconds: float, end_seconds: float) -> tuple[int, int]:
        """Those of the edges that are nearest to these times. At least one bin lies between."""
        first, end = (int(np.abs(self.edges - at).argmin()) for at in (start_seconds, end_seconds))
        first = min(first, len(self.edges) - 2)
        return first, max(end, first + 1)


def longest_gap_seconds(
    duration_seconds: float,
    step_count: int,
    frames_per_step: int = USUAL_FRAMES_PER_STEP,
    cycle_seconds: float = math.inf,
) -> float:
    """How far apart samples may lie, for a mean step to get `frames_per_step` frames.

    The steps fill the video, or else a cycle of `cycle_seconds`.
    """
    wanted = max(USUAL_FRAMES_PER_STEP * step_count, _MIN_FRAMES)
    seconds = min(cycle_seconds, duration_seconds)
    gap = min(seconds / wanted, _MAX_GAP_SECONDS)
    gap = max(gap, 2 * seconds / max(_MAX_FRAMES, 2 * wanted), _MIN_GAP_SECONDS)
    gap *= USUAL_FRAMES_PER_STEP / frames_per_step
    return max(gap, 2 * duration_seconds / _MAX_SHIFT_FRAMES)


def period_within(gap_seconds: float) -> float:
    """The time between even samples that lie at most this far apart.

    It is a power of two. An edited manual therefore asks for the same frames again, or for every
    second one, or for those in between as well, and the cache serves what it has.
    """
    return 2.0 ** math.floor(math.log2(gap_seconds))


def even_times(duration_seconds: float, gap_seconds: float) -> Floats:
    """[T] samples from zero on, at the `period_within` that gap."""
    return np.arange(0.0, duration_seconds, period_within(gap_seconds))


def divide_into_bins(changes: Changes, grid: Floats, spare_times: Floats | None = None) -> Bins:
    """One bin for each time of the `grid`, and one more for each shot that those would miss.

    Such a shot is seen at its middle, or if `spare_times` are given, at one of those.
    """
    strengths = changes.cut_strengths()
    samples = np.union1d(grid, _missed_shots(changes.times, strengths, grid, spare_times))
    motion = _motion(changes.differences, len(samples))

    rows = [(0.0, 0.0, 0.0)]
    after_sample = np.searchsorted(changes.times, samples + TOLERANCE_SECONDS)
    for (early, late), (first, last) in zip(pairwise(samples), pairwise(after_sample), strict=True):
        if first == last:
            rows.append(((early + late) / 2, 0.0, 0.0))
            continue
        strongest = first + strengths[first:last].argmax()
        if strengths[strongest] > _MIN_SNAP_STRENGTH:
            rows.append((changes.times[strongest], strengths[strongest], 0.0))
        else:
            rows.append(((early + late) / 2, strengths[strongest], -motion[first:last].mean()))
    rows.append((changes.duration_seconds, 0.0, 0.0))
    return Bins(samples, *np.array(rows).T)


def merged_bins(bins: Bins, count: int, kept_cut_strength: float) -> Bins:
    """About `count` bins of equal length, with edges at the strongest cuts.

    Cuts of the given strength are kept even if they lie close together, as a brief shot's do.
    """
    positions = (bins.edges - bins.edges[0]) / np.ptp(bins.edges) * count
    cuts = np.where(bins.cut_strengths > _MIN_SNAP_STRENGTH, 1 + bins.cut_strengths, 0)
    priorities = cuts - np.abs(positions - positions.round())
    priorities[[0, -1]] = np.inf
    ranked = np.lexsort((-priorities, positions.round()))
    kept = ranked[np.unique(positions.round()[ranked], return_index=True)[1]]
    strongest = np.argsort(-bins.cut_strengths, kind="stable")[: count // 4]
    kept = np.union1d(kept, strongest[bins.cut_strengths[strongest] > kept_cut_strength])
    middles = bins.sample_times[(kept[:-1] + kept[1:] - 1) // 2]
    return Bins(middles, bins.edges[kept], bins.cut_strengths[kept], bins.stillness[kept])


def split_bins(bins: Bins, parts: int) -> Bins:
    """Each bin in this many equal parts, which share its sample."""
    old = np.arange(len(bins.edges))
    positions = np.arange(old[-1] * parts + 1) / parts
    edges, stillness = (np.interp(positions, old, side) for side in (bins.edges, bins.stillness))
    cuts = np.zeros_like(edges)
    cuts[::parts] = bins.cut_strengths
    return Bins(bins.sample_times.repeat(parts), edges, cuts, stillness)


def _missed_shots(
    times: Floats, strengths: Floats, grid: Floats, spare_times: Floats | None
) -> Floats:
    """A time in each of the shots that contain no `grid` time.

    There are at most half as many as grid times. Shots with the strongest cuts are preferred.
    """
    cuts = np.flatnonzero(strengths > HARD_CUT_STRENGTH)
    starts, ends = times[cuts[:-1]], times[cuts[1:]]
    is_missed = np.searchsorted(grid, starts) == np.searchsorted(grid, ends)
    missed = np.flatnonzero(is_missed & (ends - starts >= _MIN_SHOT_SECONDS))
    weaker_cut = np.minimum(strengths[cuts[:-1]], strengths[cuts[1:]])
    kept = missed[np.argsort(-weaker_cut[missed], kind="stable")[: len(grid) // 2]]
    middles = (starts[kept] + ends[kept]) / 2
    if spare_times is None:
        return middles
    firsts = np.append(spare_times, np.inf)[np.searchsorted(spare_times, starts[kept])]
    return firsts[firsts < ends[kept]]


def _motion(differences: Floats, bin_count: int) -> Floats:
    """[N] motion smoothed over about a bin, in standard deviations from the video's mean."""
    smoothing = max(len(differences) / bin_count / 2, 0.5)
    motion = ndimage.gaussian_filter1d(np.log(differences + _STILL_DIFFERENCE), smoothing)
    return (motion - motion.mean()) / (motion.std() + 0.1)
