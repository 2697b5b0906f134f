"""Decoded frames as a player shows them: whole, upright, with square pixels and usual colours."""

import math
import struct

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image, ImageOps

from stepline.media.deinterlacing import deinterlaced
from stepline.media.hdr import HDR_TRANSFERS, tone_mapped

# bwdif needs this many rows and columns in every plane.
_MIN_INTERLACED_PX = 16


class Display:
    """Converts the frames of one stream, whose pixels are `pixel_aspect` times wider than high.

    The methods' `following` argument is the next frame, which helps to deinterlace.
    """

    def __init__(self, pixel_aspect: float) -> None:
        self._pixel_aspect, self._scaler = pixel_aspect, VideoReformatter()

    def picture(
        self, frame: av.VideoFrame, max_side_px: int, following: av.VideoFrame | None = None
    ) -> Image.Image:
        """The frame as an RGB picture, no larger than `max_side_px`."""
        is_mirrored, degrees = _orientation(frame)
        frame = _progressive(frame, following)
        width, height = self._size(frame, max_side_px)
        if frame.color_trc in HDR_TRANSFERS:
            deep = frame.reformat(width, height, "rgb48le", interpolation="AREA").to_ndarray()
            picture = Image.fromarray(tone_mapped(deep, frame.color_trc))
        else:
            small = self._scaler.reformat(
                frame, width, height, "rgb24", interpolation="AREA", threads=1
            )
            picture = Image.fromarray(small.to_ndarray())
        if is_mirrored:
            picture = ImageOps.mirror(picture)
        return picture.rotate(degrees, expand=True) if degrees else picture

    def plain_frame(
        self, frame: av.VideoFrame, max_side_px: int, following: av.VideoFrame | None = None
    ) -> av.VideoFrame:
        """The frame in a form that any video encoder accepts: 8-bit 4:2:0, with even sides."""
        is_rgb = frame.format.is_rgb or frame.format.has_palette
        if is_rgb or any(_orientation(frame)) or frame.color_trc in HDR_TRANSFERS:
            frame = av.VideoFrame.from_image(self.picture(frame, max_side_px, following))
            # Unless the matrix is named, players guess it from the size.
            return frame.reformat(
                *_even(frame.width, frame.height),
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
        size = _even(*self._size(frame, max_side_px))
        return _progressive(frame, following).reformat(*size, "yuv420p")

    def _size(self, frame: av.VideoFrame, max_side_px: int) -> tuple[int, int]:
        width = frame.width * self._pixel_aspect
        scale = min(1.0, max_side_px / max(width, frame.height))
        return max(1, round(width * scale)), max(1, round(frame.height * scale))


def _orientation(frame: av.VideoFrame) -> tuple[bool, int]:
    """Whether to swap left and right, and by how many degrees to turn anticlockwise after that."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False, 0
    # It takes (x, y) to (ax + cy, bx + dy). `frame.rotation` reads a mirror as half a turn.
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    is_mirrored = a * d < b * c
    if is_mirrored:
        a, b = -a, -b
    return is_mirrored, -round(math.degrees(math.atan2(b, a)))


def _progressive(frame: av.VideoFrame, following: av.VideoFrame | None) -> av.VideoFrame:
    is_combed = frame.interlaced_frame and min(frame.width, frame.height) >= _MIN_INTERLACED_PX
    return deinterlaced(frame, following) if is_combed else frame


def _even(width: int, height: int) -> tuple[int, int]:
    return width + width % 2, height + height % 2
