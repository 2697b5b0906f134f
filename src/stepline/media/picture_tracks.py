"""The video track of a new file: copied, encoded again, or spliced from both at a trim."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext
from av.container import OutputContainer
from av.rational import AVRational
from av.video.stream import VideoStream

from stepline.media.containers import Packet
from stepline.media.edit_lists import StoredFrame, Trim
from stepline.media.privacy import without_camcorder_data
from stepline.media.tracks import Track, with_content
from stepline.media.transcoding import CLIP, QUICK_X264, encoded_frames, plain_frames
from stepline.media.video import TimedFrame, VideoReader

# With a thread pool, x265 very rarely waits for ever for its look-ahead.
X265_PARAMETERS = "log-level=none:pools=none"
_SPLICE_ENCODERS = {
    # With another id, its parameter sets do not replace those of the copied frames.
    "h264": ("libx264", QUICK_X264 | {"crf": "16", "x264-params": "sps-id=7"}),
    "hevc": ("libx265", {"preset": "veryfast", "crf": "16", "x265-params": X265_PARAMETERS}),
}
# A start code and the first byte of a unit, which holds its type.
_H264_IDR = re.compile(b"\0\0\1[\x25\x45\x65]")
_HEVC_CRA, _HEVC_BLA = b"\0\0\1\x2a", b"\0\0\1\x20"


class CopiedPictures(Track):
    """Copies packets, from the first key frame to the last frame that a `trim` needs."""

    def __init__(
        self, file: OutputContainer, stream: VideoStream, source: VideoStream, trim: Trim | None
    ) -> None:
        super().__init__(file, stream)
        context = source.codec_context
        self._is_h264 = context.name == "h264"
        header = context.extradata or b""
        self._length_bytes = (header[4] & 3) + 1 if header[:1] == b"\1" and header[4:] else 0
        # Matroska stores no decoding times. The muxer derives them, on the continuous clock.
        self._has_guessed_dts = context.has_b_frames and "matroska" in source.container.format.name
        self._left_count = trim.needed_count if trim else math.inf
        self._has_begun, self._has_b_frames = False, context.has_b_frames
        self._filter = None
        if filters := ",".join(self._filter_names(source)):
            self._filter = BitStreamFilterContext(filters, source, stream)
            # The filter brings the old container's tag along.
            stream.codec_context.codec_tag = "\0" * 4

    def write(self, packet: Packet) -> None:
        self._left_count -= 1
        self._has_begun |= packet.is_keyframe
        if self._has_begun and self._left_count >= 0:
            if self._has_guessed_dts:
                packet.dts = None
            if packet.pts is None and self._has_b_frames:
                raise av.InvalidDataError(0, "a frame has no time")
            for filtered in self._filtered(packet):
                self._mux(self._public(filtered))

    def finish(self) -> None:
        if not self._has_begun:
            raise av.InvalidDataError(0, "no frame is marked as a key frame")

    def _filter_names(self, source: VideoStream) -> list[str]:
        if self._is_mp4 or not _has_pixel_aspect_in_container(source):
            return []
        return [f"{source.name}_metadata=sample_aspect_ratio={source.sample_aspect_ratio}"]

    def _filtered(self, packet: Packet) -> list[Packet]:
        return self._filter.filter(packet) if self._filter else [packet]

    def _public(self, packet: Packet) -> Packet:
        if self._is_h264 and (
            kept := without_camcorder_data(memoryview(packet), self._length_bytes)
        ):
            self.notes = ["The camcorder's record of the date and the place is left out."]
            return with_content(packet, kept)
        return packet


class EncodedPictures(Track):
    """Encodes the frames in H.264 as a player shows them. Old packets only set the pace."""

    def __init__(self, file: OutputContainer, reader: VideoReader) -> None:
        stream = file.add_stream(CLIP.video_codec, reader.frame_rate, CLIP.video_options)
        assert isinstance(stream, VideoStream)
        super().__init__(file, stream)
        frames = plain_frames(reader, (0, math.inf), (), CLIP.max_side_px)
        self._packets = encoded_frames(stream.codec_context, frames)
        # The first one gives the stream its size, which the file's header needs.
        self._upcoming = next(self._packets, None)
        self._seconds, self._frame_seconds = 0.0, 1 / float(reader.frame_rate)

    def write(self, packet: Packet) -> None:
        self._seconds += self._frame_seconds
        if packet.dts is not None:
            self._seconds = float(packet.dts * packet.time_base)
        self._write_until(self._seconds)

    def finish(self) -> None:
        self._write_until(math.inf)

    def _write_until(self, seconds: float) -> None:
        while (packet := self._upcoming) and (packet.dts or 0) * packet.time_base <= seconds:
            self._mux(packet)
            self._upcoming = next(self._packets, None)


class SplicedPictures(CopiedPictures):
    """Drops the frames that a `trim` hides, and encodes again those that depend on them.

    Each key frame carries the parameter sets that it needs, so a decoder can pass from one
    encoder's frames to the other's, and seek among them.
    """

    def __init__(
        self,
        file: OutputContainer,
        stream: VideoStream,
        source: VideoStream,
        trim: Trim,
        video: Path,
    ) -> None:
        super().__init__(file, stream, source, trim)
        self._source, self._video, self._frames = source, video, trim.frames
        self._length_bytes = 0
        keys = [index for index, frame in enumerate(trim.frames) if frame.is_key]
        self._groups = {
            first: range(first, end)
            for first, end in pairwise(sorted({0, *keys, len(trim.frames)}))
        }
        self._number, self._copied = -1, set[int]()
        self._is_after_cut = False
        # The shown frames that are waiting to be encoded.
        self._waiting: list[StoredFrame] = []

    def write(self, packet: Packet) -> None:
        self._number += 1
        for converted in self._filtered(packet):
            if self._number in self._groups:
                converted = self._begin_group(converted, self._groups[self._number])
            if self._number in self._copied:
                self._mux(self._public(converted))

    def finish(self) -> None:
        self._encode_waiting()

    def _filter_names(self, source: VideoStream) -> list[str]:
        # This puts the parameter sets before each key frame.
        return [*super()._filter_names(source), f"{source.name}_mp4toannexb"]

    def _begin_group(self, key: Packet, group: range) -> Packet:
        """Choose which frames to copy, from this key frame up to the next."""
        shown = [index for index in group if not self._frames[index].is_hidden]
        needs_hidden = not shown or len(shown) <= shown[-1] - group[0]
        # Only at an IDR frame can H.264 take up other parameter sets.
        is_entry = not self._is_h264 or _H264_IDR.search(bytes(key)) is not None
        self._copied = (
            set() if needs_hidden or (self._is_after_cut and not is_entry) else set(shown)
        )
        if self._copied and self._is_after_cut:
            # In an open group, the frames shown before the key frame build on the last group.
            key_seconds = self._frames[group[0]].start
            self._copied = {index for index in shown if self._frames[index].start >= key_seconds}
            if not self._is_h264:
                # This type tells a decoder that the link to the last group is broken.
                key = with_content(key, bytes(key).replace(_HEVC_CRA, _HEVC_BLA))
        self._waiting += [self._frames[index] for index in shown if index not in self._copied]
        if self._copied:
            self._encode_waiting()
        self._is_after_cut = group[-1] not in shown or not self._copied
        return key

    def _encode_waiting(self) -> None:
        if not self._waiting:
            return
        start = min(frame.start for frame in self._waiting)
        end = max(frame.start for frame in self._waiting)
        end = max(frame.end for frame in self._waiting if frame.start == end)
        self._waiting = []
        keys = sorted(frame.start for frame in self._frames if frame.is_key and not frame.is_hidden)
        assert self._source.time_base is not None
        time_base = AVRational(*self._source.time_base.as_integer_ratio())
        with VideoReader(self._video) as reader:
            frames = (TimedFrame(*shown[:3]) for shown in reader.frames_between(start, end, keys))
            for packet in self._encoded(frames):
                packet.rescale_ts(time_base)
                self._mux(packet)

    def _encoded(self, frames: Iterator[TimedFrame]) -> Iterator[Packet]:
        first, old = next(frames), self._source.codec_context
        name, options = _SPLICE_ENCODERS[old.name]
        encoder = av.CodecContext.create(name, "w")
        assert isinstance(encoder, av.VideoCodecContext)
        encoder.options = (
            options | {"flags": "+ildct"} if first.frame.interlaced_frame else dict(options)
        )
        encoder.pix_fmt, encoder.framerate = old.pix_fmt, self._source.guessed_rate or Fraction(25)
        if aspect := self._source.sample_aspect_ratio:
            encoder.sample_aspect_ratio = aspect
        if not old.has_b_frames:
            encoder.max_b_frames = 0
        return encoded_frames(encoder, chain([first], frames))


def can_keep_pixel_aspect(source: VideoStream) -> bool:
    """Whether a Matroska copy keeps the pixel aspect. PyAV can only set it in the codec."""
    return source.name in _SPLICE_ENCODERS or not _has_pixel_aspect_in_container(source)


def _has_pixel_aspect_in_container(source: VideoStream) -> bool:
    shown, coded = source.sample_aspect_ratio, source.codec_context.sample_aspect_ratio
    # Matroska rounds it, by giving a whole number of pixels to show.
    return not math.isclose(shown or 1, coded or 1, rel_tol=0.01)


def can_splice(source: VideoStream) -> bool:
    """Whether there is an encoder for the stream's codec and pixel format."""
    context = source.codec_context
    if context.name not in _SPLICE_ENCODERS:
        return False
    formats = av.Codec(_SPLICE_ENCODERS[context.name][0], "w").video_formats or []
    return context.pix_fmt in [pixels.name for pixels in formats]
