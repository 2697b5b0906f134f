"""How a video changes, told from its key frames and from the sizes of the packets between them.

A frame that follows a cut has little to borrow, so it is nearly as large as a key frame, or the
encoder makes it one before its turn. The key frames on either side say how much changed.
"""

from typing import NamedTuple

import numpy as np

from stepline._arrays import Floats, Integers

# With key frames further apart, two cuts between them would be too common.
_MAX_KEY_SECONDS = 12.0
# Where most frames are key frames, sizes say nothing.
_MIN_KEY_FRAMES_APART = 5
_EARLY_KEY_SHARE = 0.9


class Packets(NamedTuple):
    """A video's N frames in the order shown, none of them decoded.

    Attributes:
        times: [N] on the player's clock.
        sizes: [N] in bytes.
        keys: [K] the indices of the key frames.
    """

    times: Floats
    sizes: Floats
    keys: Integers
    end_seconds: float

    @property
    def can_be_skimmed(self) -> bool:
        """Whether the key frames are neither too rare nor too many."""
        fewest, most = self.end_seconds / _MAX_KEY_SECONDS, len(self.times) / _MIN_KEY_FRAMES_APART
        return max(fewest, 2) <= len(self.keys) <= most


def estimated_differences(packets: Packets, key_differences: Floats) -> Floats:
    """[N] as a full scan would measure them. `key_differences` [K] are between key frames."""
    keys, frames = packets.keys, np.arange(len(packets.times))
    groups = np.searchsorted(keys, frames).clip(max=len(keys) - 1)
    shares = np.minimum(packets.sizes / packets.sizes[keys][groups], 1)
    others = np.delete(frames, keys)
    shares[keys] = np.interp(keys, others, shares[others])
    gaps = np.diff(keys)
    shares[keys[1:][gaps < _EARLY_KEY_SHARE * np.quantile(gaps, 0.9)]] = 1
    return shares**2 * key_differences[groups]
