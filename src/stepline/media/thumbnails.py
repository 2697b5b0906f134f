"""Measuring how much each frame differs from the one before."""

from array import array

import av
import numpy as np
from av.video.reformatter import VideoReformatter

SIDE_PX = 48
MIN_INTERVAL_SECONDS = 1 / 31
_ROUGH_SIDE_PX = 2 * SIDE_PX


class Thumbnails:
    """Takes frames in the order shown. If it `is_rough`, it averages only some of their pixels.

    Attributes:
        times: [N] of the frames that were compared, at most about 30 a second.
        differences: [N] from 0 to 1.
        brightest: [SIDE_PX, SIDE_PX, 3] each pixel's maximum.
    """

    def __init__(self, is_rough: bool = False) -> None:
        self._picker, self._scaler = VideoReformatter() if is_rough else None, VideoReformatter()
        self.times, self.differences = array("d"), array("d")
        self.brightest = self._previous = np.zeros((SIDE_PX, SIDE_PX, 3), np.int16)

    def add(self, start_seconds: float, frame: av.VideoFrame) -> None:
        """Compare a frame, unless it comes very soon after the last."""
        if self.times and start_seconds - self.times[-1] < MIN_INTERVAL_SECONDS:
            return
        if self._picker and min(frame.width, frame.height) > _ROUGH_SIDE_PX:
            frame = self._picker.reformat(
                frame, _ROUGH_SIDE_PX, _ROUGH_SIDE_PX, interpolation="POINT", threads=1
            )
        small = self._scaler.reformat(
            frame, SIDE_PX, SIDE_PX, "rgb24", interpolation="AREA", threads=1
        )
        pixels = small.to_ndarray().astype(np.int16)
        self.differences.append(np.abs(pixels - self._previous).mean() / 255 if self.times else 0)
        self.times.append(start_seconds)
        self._previous, self.brightest = pixels, np.maximum(self.brightest, pixels)
