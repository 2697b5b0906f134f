"""Decoded frames as a player shows them: upright, with square pixels, in ordinary colours."""

import av
from av.video.reformatter import VideoReformatter
from PIL import Image

from stepline.media.hdr import HDR_TRANSFERS, tone_mapped


class Display:
    """For one stream, whose pixels are `pixel_aspect` times as wide as they are high."""

    def __init__(self, pixel_aspect: float) -> None:
        self._pixel_aspect, self._scaler = pixel_aspect, VideoReformatter()

    def picture(self, frame: av.VideoFrame, max_side_px: int) -> Image.Image:
        """In RGB."""
        width, height = self._size(frame, max_side_px)
        if frame.color_trc in HDR_TRANSFERS:
            deep = frame.reformat(width, height, "rgb48le", interpolation="AREA").to_ndarray()
            picture = Image.fromarray(tone_mapped(deep, frame.color_trc))
        else:
            small = self._scaler.reformat(
                frame, width, height, "rgb24", interpolation="AREA", threads=1
            )
            picture = Image.fromarray(small.to_ndarray())
        return picture.rotate(frame.rotation, expand=True) if frame.rotation else picture

    def plain_frame(self, frame: av.VideoFrame, max_side_px: int) -> av.VideoFrame:
        """As any encoder takes it: 8-bit 4:2:0, with even sides."""
        width, height = self._size(frame, max_side_px)
        if frame.rotation or frame.color_trc in HDR_TRANSFERS:
            frame = av.VideoFrame.from_image(self.picture(frame, max_side_px))
            width, height = frame.width, frame.height
        return frame.reformat(width + width % 2, height + height % 2, "yuv420p")

    def _size(self, frame: av.VideoFrame, max_side_px: int) -> tuple[int, int]:
        width = frame.width * self._pixel_aspect
        scale = min(1.0, max_side_px / max(width, frame.height))
        return max(1, round(width * scale)), max(1, round(frame.height * scale))
