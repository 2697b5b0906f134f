"""The tracks of a new file. Each takes the packets of one old stream, on the player's clock."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Stream

from stepline.errors import InputError
from stepline.media.clock import shift_packet
from stepline.media.containers import MAX_PRIMING_SECONDS, Packet, cue_text
from stepline.media.privacy import bare_cover

_AAC_RATE, _AAC_BITS_PER_CHANNEL_SECOND = 48_000, 96_000
# mov_text gives a text's length in two bytes.
_MAX_SUBTITLE_LETTERS = 2**14 - 1


class Track:
    """Copies packets as they are.

    Attributes:
        stream: The stream in the new file.
        notes: What the user should know about it, once it is written.
    """

    def __init__(self, file: OutputContainer, stream: Stream) -> None:
        self._file, self.stream = file, stream
        self.notes: list[str] = []
        self._is_mp4 = file.format.name == "mp4"
        self._last_dts: int | None = None

    def write(self, packet: Packet) -> None:
        """Take the old stream's next packet."""
        self._mux(packet)

    def finish(self) -> None:
        """Write what was held back."""

    def _mux(self, packet: Packet) -> None:
        if packet.dts is not None:
            if packet.pts is None:
                packet.pts = packet.dts
            # Muxers refuse a decoding time that steps back, and MP4's also one that repeats.
            if self._last_dts is not None and packet.dts < self._last_dts + self._is_mp4:
                packet.dts = self._last_dts + self._is_mp4
            packet.pts, self._last_dts = max(packet.pts, packet.dts), packet.dts
        packet.stream = self.stream
        self._file.mux(packet)


class CopiedSound(Track):
    """Copies sound, without what was trimmed off or overlaps at a join of two recordings."""

    def write(self, packet: Packet) -> None:
        if packet.dts is not None:
            start = float(packet.dts * packet.time_base)
            if start < -MAX_PRIMING_SECONDS and (packet.is_discard or not self._is_mp4):
                return
            if packet.is_discard and start >= 0:
                return
            if (
                self._last_dts is not None
                and packet.dts < self._last_dts + (packet.duration or 0) // 2
            ):
                return
        self._mux(packet)


class ConvertedSound(Track):
    """Converts sound to AAC, in mono or stereo."""

    def __init__(self, file: OutputContainer, source: av.AudioStream) -> None:
        channels = min(source.codec_context.channels, 2)
        self._source, self._layout = source, "mono" if channels == 1 else "stereo"
        self._encoder = file.add_stream(
            "aac", _AAC_RATE, layout=self._layout, bit_rate=channels * _AAC_BITS_PER_CHANNEL_SECOND
        )
        super().__init__(file, self._encoder)
        self._resampler: av.AudioResampler | None = None
        self._form: tuple[str, str, int] | None = None
        self._sample_count = 0

    def write(self, packet: Packet) -> None:
        try:
            frames = self._source.decode(packet)
        except av.FFmpegError:
            return
        for frame in frames:
            # A resampler takes one kind of input, and a broadcast can change its kind.
            form = (frame.format.name, frame.layout.name, frame.sample_rate)
            if self._resampler is None or form != self._form:
                self._encode(None)
                # It fills gaps and drops overlaps, so that the samples keep to their timestamps.
                timing = {"async": "1", "first_pts": str(self._sample_count * form[2] // _AAC_RATE)}
                self._resampler = av.AudioResampler("fltp", self._layout, _AAC_RATE, 1024, timing)
                self._form = form
            self._encode(frame)

    def finish(self) -> None:
        self._encode(None)
        self._file.mux(self._encoder.encode(None))

    def _encode(self, frame: av.AudioFrame | None) -> None:
        for block in self._resampler.resample(frame) if self._resampler else ():
            block.pts, block.time_base = self._sample_count, Fraction(1, _AAC_RATE)
            self._sample_count += block.samples
            self._file.mux(self._encoder.encode(block))


class CopiedSubtitles(Track):
    """Copies subtitles, without what lies before time zero."""

    def write(self, packet: Packet) -> None:
        if packet.pts is not None and packet.pts < 0:
            if (duration := (packet.duration or 0) + packet.pts) <= 0:
                return
            shift_packet(packet, -packet.pts)
            packet.duration = duration
        elif packet.is_discard:
            return
        self._mux(packet)


class ConvertedSubtitles(CopiedSubtitles):
    """Converts subtitles to plain text, in the codec that the new container takes."""

    def __init__(self, file: OutputContainer, source: Stream) -> None:
        decoder: Any = source.codec_context
        stream: Any
        if file.format.name == "mp4":
            decoder.open(strict=False)
            stream = file.add_stream("mov_text", time_base=source.time_base)
            stream.codec_context.subtitle_header = decoder.subtitle_header
        else:
            stream = file.add_mux_stream("subrip", time_base=source.time_base)
        super().__init__(file, stream)

    def write(self, packet: Packet) -> None:
        if text := cue_text(packet)[:_MAX_SUBTITLE_LETTERS].encode():
            super().write(with_content(packet, len(text).to_bytes(2) * self._is_mp4 + text))


class Cover(Track):
    """Copies a cover picture without its metadata."""

    def __init__(self, file: OutputContainer, stream: Stream, video: Path) -> None:
        super().__init__(file, stream)
        self._video = video

    def write(self, packet: Packet) -> None:
        try:
            cover = bare_cover(bytes(packet), self.stream.codec_context.name == "png", self._video)
        except InputError:
            self.notes = ["The cover picture cannot be read, and is left out."]
            return
        self.notes = ["The cover picture is kept without its EXIF data and comments."]
        self._mux(with_content(packet, cover))


def with_content(packet: Packet, content: bytes) -> Packet:
    """A new packet with `content` and the times of `packet`."""
    # FFmpeg reads past a packet's end, and pads only those that it allocates.
    changed = av.Packet(len(content))
    changed.update(content)
    changed.pts, changed.dts, changed.duration = packet.pts, packet.dts, packet.duration
    changed.time_base, changed.is_keyframe = packet.time_base, packet.is_keyframe
    return changed
