"""Choosing the few frames of a long video to decode: cheap samples, and likely cuts.

A frame after a cut cannot be predicted from earlier ones. So its packet is nearly as large as a key
frame's, or the encoder inserts an early key frame. The key frames on either side show how much
changed. Fast motion looks the same, so candidate cuts still have to be decoded.

At a camera's bit rate, noise decides the sizes. Only the key frames then tell where a cut may be.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from stepline._support.arrays import Floats, Integers, Mask, nearest_indices
from stepline.media.sampling import TOLERANCE_SECONDS, Changes, even_times

# Where most frames are key frames, sizes say nothing.
_MIN_KEY_FRAMES_APART = 5
_EARLY_KEY_SHARE = 0.9
_MIN_CUT_SCORE = 0.25
# A cut is judged against this many frames after it.
_FOLLOWING_FRAMES = 6
# Most B-frames can be skipped, and the others are small.
_B_FRAME_COST = 0.15
# Of the budget for decoding, cuts always get this part, however much the samples need.
_LEAST_CUT_PART = 0.5
_NOISY_BITS_PER_PIXEL = 0.05
# The pictures on either side of a cut differ by at least this much.
_MIN_CUT_DIFFERENCE = 0.07


class Packets(NamedTuple):
    """A video's N frames in the order shown, none of them decoded.

    Attributes:
        times: [N] on the player's clock.
        sizes: [N] in bytes.
        is_b_frame: [N] whether it is stored after a frame that is shown later.
        keys: [K] the indices of the key frames.
        unexplained: [K] how much each differs from the one before, if sizes cannot show where that
            change happens. Otherwise it is empty.
    """

    times: Floats
    sizes: Floats
    is_b_frame: Mask
    keys: Integers
    end_seconds: float
    unexplained: Floats = np.empty(0)

    @property
    def can_be_skimmed(self) -> bool:
        """Whether it begins with a key frame, and not most of its frames are such."""
        return 0 in self.keys[:1] and len(self.keys) <= len(self.times) / _MIN_KEY_FRAMES_APART

    def indices(self, seconds: Floats | float) -> Integers:
        """Those of the frames that begin at these times."""
        return np.searchsorted(self.times[:-1], seconds - TOLERANCE_SECONDS)

    def needed_for(self, frame: int, following_count: int = 0) -> slice:
        """From the key frame before a `frame`, up to some that follow it."""
        end = frame + following_count
        # B-frames at the end would lack the later frame that they build on.
        end += int(np.argmin(np.append(self.is_b_frame[end : end + 17], False))) + 1
        return slice(self.keys[max(int(self.keys.searchsorted(frame)) - 1, 0)], end)

    def soon_after(self, cut: int) -> int:
        """The frame through which a brief shot is seen. Checking its `cut` decodes that far."""
        return min(self.needed_for(cut, _FOLLOWING_FRAMES).stop, len(self.times)) - 1


def estimated_changes(packets: Packets, key_differences: Floats) -> Changes:
    """Estimate each frame's change from its size and the key frames' differences [K]."""
    keys, frames = packets.keys, np.arange(len(packets.times))
    groups = np.searchsorted(keys, frames).clip(max=len(keys) - 1)
    shares = np.minimum(packets.sizes / packets.sizes[keys][groups], 1)
    # A key frame is always large, so use the smaller share of its two neighbours.
    shares[keys] = np.minimum(*(shares.take(keys + side, mode="clip") for side in (-1, 1)))
    if len(gaps := np.diff(keys)):
        shares[keys[1:][gaps < _EARLY_KEY_SHARE * np.quantile(gaps, 0.9)]] = 1
    return Changes(packets.end_seconds, packets.times, shares**2 * key_differences[groups])


def unexplained_changes(packets: Packets, key_differences: Floats, frame_pixels: int) -> Floats:
    """As `Packets` has them, from the key frames' differences [K]."""
    is_noisy = 8 * packets.sizes.mean() > _NOISY_BITS_PER_PIXEL * frame_pixels
    return key_differences if is_noisy else np.empty(0)


def cheap_samples(packets: Packets, gap_seconds: float) -> Mask:
    """[N] the frames to sample, which lie at most about this far apart.

    A frame is decoded from the key frame before it, so samples begin at key frames, and halve the
    time up to the next one as often as the gap asks. The rest of each group is then not needed.
    Half the gap gives the same frames again, and those in between.
    """
    starts = packets.times[packets.keys]
    lengths = np.diff(starts, append=packets.end_seconds).clip(min=TOLERANCE_SECONDS)
    halvings = np.ceil(np.log2(lengths / gap_seconds))
    shares = (np.arange(count) / count for count in 2 ** halvings[halvings >= 0].astype(int))
    long_groups = zip(starts[halvings >= 0], lengths[halvings >= 0], shares, strict=True)
    times = np.concatenate([[], *(start + length * share for start, length, share in long_groups)])
    # Most B-frames are never decoded.
    anchors = np.flatnonzero(~packets.is_b_frame)
    samples = np.zeros(len(packets.times), bool)
    samples[anchors[nearest_indices(packets.times[anchors], times)]] = True
    samples[packets.keys[nearest_indices(starts, even_times(packets.end_seconds, gap_seconds))]] = (
        True
    )
    return samples


def frames_to_decode(
    packets: Packets, samples: Mask, cut_scores: Floats, is_open: Mask, share: float
) -> Mask:
    """[N] the frames that the `samples` [N] need, and those to check the likeliest cuts.

    Cuts are looked for only where it `is_open` [N]. All this costs about `share` of a full decode,
    or else the cuts add a part of that. A noisy file gets that share once more.
    """
    costs = np.where(packets.is_b_frame, _B_FRAME_COST, 1.0)
    wanted = np.zeros(len(costs), bool)

    def afford(stretches: Iterable[slice], budget: float) -> None:
        for needed in stretches:
            if (cost := costs[needed][~wanted[needed]].sum()) <= budget:
                wanted[needed], budget = True, budget - cost

    afford(map(packets.needed_for, np.flatnonzero(samples).tolist()), math.inf)
    left = max(share * len(costs) - costs[wanted].sum(), _LEAST_CUT_PART * share * costs.sum())
    cuts = _highest_first(cut_scores * is_open, _MIN_CUT_SCORE)
    afford((packets.needed_for(cut, _FOLLOWING_FRAMES) for cut in cuts), left)
    keys = packets.keys[_highest_first(packets.unexplained, _MIN_CUT_DIFFERENCE)]
    afford(map(packets.needed_for, keys[is_open[keys]].tolist()), share * len(costs))
    return wanted


def around_cuts(packets: Packets, cut_scores: Floats, count: int) -> Mask:
    """[N] the frames beside the `count` likeliest cuts. Any of them may be a shot's first."""
    is_near = np.zeros(len(cut_scores), bool)
    is_near[_highest_first(cut_scores, _MIN_CUT_SCORE)[:count]] = True
    return packets.is_b_frame & ndimage.maximum_filter1d(is_near, 2 * _FOLLOWING_FRAMES + 1)


def stretches_of(wanted: Mask) -> list[Integers]:
    """The indices of each run of frames that are `wanted` [N]."""
    edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False))
    return [np.arange(first, end) for first, end in edges.reshape(-1, 2)]


def _highest_first(scores: Floats, least: float) -> list[int]:
    """The indices of the scores above `least`."""
    return np.argsort(-scores, kind="stable")[: (scores > least).sum()].tolist()
