"""Finding likely cuts from a video's key frames and packet sizes, without decoding the rest.

A frame after a cut cannot be predicted from earlier ones. So its packet is nearly as large as a key
frame's, or the encoder inserts an early key frame. The key frames on either side show how much
changed. Fast motion looks the same, so candidate cuts still have to be decoded.
"""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers, Mask
from stepline.media.sampling import Changes

# With key frames further apart, two cuts between them would be too common.
_MAX_KEY_SECONDS = 12.0
# Where most frames are key frames, sizes say nothing.
_MIN_KEY_FRAMES_APART = 5
_EARLY_KEY_SHARE = 0.9
_MIN_CUT_SCORE = 0.25
# A cut is judged against this many frames after it.
_FOLLOWING_FRAMES = 6
# Most B-frames can be skipped, and the others are small.
_B_FRAME_COST = 0.15


class Packets(NamedTuple):
    """A video's N frames in the order shown, none of them decoded.

    Attributes:
        times: [N] on the player's clock.
        sizes: [N] in bytes.
        is_b_frame: [N] whether it is stored after a frame that is shown later.
        keys: [K] the indices of the key frames.
    """

    times: Floats
    sizes: Floats
    is_b_frame: Mask
    keys: Integers
    end_seconds: float

    @property
    def can_be_skimmed(self) -> bool:
        """Whether the key frames are neither too rare nor too many."""
        fewest, most = self.end_seconds / _MAX_KEY_SECONDS, len(self.times) / _MIN_KEY_FRAMES_APART
        return max(fewest, 2) <= len(self.keys) <= most


def estimated_changes(packets: Packets, key_differences: Floats) -> Changes:
    """Estimate each frame's change from its size and the key frames' differences [K]."""
    keys, frames = packets.keys, np.arange(len(packets.times))
    groups = np.searchsorted(keys, frames).clip(max=len(keys) - 1)
    shares = np.minimum(packets.sizes / packets.sizes[keys][groups], 1)
    # A key frame is always large, so use the smaller share of its two neighbours.
    shares[keys] = np.minimum(*(shares.take(keys + side, mode="clip") for side in (-1, 1)))
    gaps = np.diff(keys)
    shares[keys[1:][gaps < _EARLY_KEY_SHARE * np.quantile(gaps, 0.9)]] = 1
    return Changes(packets.end_seconds, packets.times, shares**2 * key_differences[groups])


def frames_to_decode(packets: Packets, cut_scores: Floats, share: float) -> Mask:
    """[N] the frames needed to check the likeliest cuts, for about `share` of a full decode."""
    costs = np.where(packets.is_b_frame, _B_FRAME_COST, 1.0)
    wanted, budget = np.zeros(len(costs), bool), share * len(costs)
    candidates = np.flatnonzero(cut_scores > _MIN_CUT_SCORE)
    for frame in candidates[np.argsort(-cut_scores[candidates], kind="stable")]:
        first = packets.keys[max(np.searchsorted(packets.keys, frame) - 1, 0)]
        # B-frames at the end would lack the later frame that they build on.
        end = frame + _FOLLOWING_FRAMES
        end += np.argmin(np.append(packets.is_b_frame[end : end + 17], False)) + 1
        if (cost := costs[first:end][~wanted[first:end]].sum()) <= budget:
            wanted[first:end], budget = True, budget - cost
    return wanted


def measured_cuts(packets: Packets, wanted: Mask, decoded: Changes) -> Floats:
    """[N] the cut strengths in each stretch of `wanted` frames, of which most were `decoded`."""
    frames = np.searchsorted(packets.times, decoded.times - 1e-4).clip(max=len(wanted) - 1)
    stretches = np.cumsum(~wanted)[frames]
    is_first = np.diff(stretches, prepend=-1) > 0
    # The first frame of a stretch was compared with the last frame of the previous stretch.
    differences = np.where(is_first, np.roll(decoded.differences, -1), decoded.differences)
    strengths = np.zeros(len(wanted))
    strengths[frames] = Changes(0, decoded.times, differences).cut_strengths() * ~is_first
    return strengths
