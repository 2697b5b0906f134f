"""Encoding a stretch of a video anew: upright, with square pixels, and on the player's clock."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.frame import PictureType

from stepline.media.containers import Packet
from stepline.media.scan import ScannedVideo
from stepline.media.sound import SoundForm, has_sound, sound_blocks
from stepline.media.video import TimedFrame, VideoReader

_TICK = Fraction(1, 90_000)
_SOUND = SoundForm(48_000, "stereo", 0.5)


class Encoding(NamedTuple):
    """A container with its two codecs."""

    container: str
    video_codec: str
    video_options: dict[str, str]
    sound_codec: str
    max_side_px: int


# With AVX-512, x264's rate control otherwise depends on what its memory held before, so that the
# same frames give different files.
REPEATABLE_X264 = {"x264opts": "cpu-independent=1"}
QUICK_X264 = REPEATABLE_X264 | {"preset": "veryfast"}
CLIP = Encoding("mp4", "libx264", QUICK_X264 | {"crf": "18"}, "aac", 8192)
# Small enough for a phone's connection, and with a key frame every two seconds or so for seeking.
WEB_CLIP = Encoding(
    "mp4",
    "libx264",
    QUICK_X264 | {"crf": "25", "maxrate": "2500k", "bufsize": "5000k", "g": "60"},
    "aac",
    1280,
)
PREVIEWS = {
    "mp4": Encoding("mp4", "libx264", {"preset": "ultrafast", "crf": "26", "g": "30"}, "aac", 960),
    "webm": Encoding(
        "webm",
        "libvpx",
        {"deadline": "realtime", "cpu-used": "8", "b": "1500k", "g": "30"},
        "libopus",
        960,
    ),
}


def transcode(
    video: ScannedVideo,
    path: Path,
    span: tuple[float, float],
    encoding: Encoding,
    report: Callable[[float], None] = lambda seconds: None,
) -> None:
    """Encode a span of the video, from the frame that is on screen at the span's start."""
    start, end = span
    options = {"movflags": "+faststart"} if encoding.container == "mp4" else {}
    with (
        video.reader() as reader,
        av.open(str(path), "w", encoding.container, options) as file,
    ):
        pictures: Any = file.add_stream(
            encoding.video_codec, reader.frame_rate, encoding.video_options
        )
        sound: Any = has_sound(video.path) and file.add_stream(
            encoding.sound_codec, _SOUND.rate, layout=_SOUND.layout
        )
        sounds = _sound_frames(video.path, start, end) if sound else iter(())
        sound_seconds = 0.0
        frames = plain_frames(reader, span, video.key_frame_times.tolist(), encoding.max_side_px)
        for packet in encoded_frames(pictures.codec_context, frames):
            seconds = float(((packet.pts or 0) + (packet.duration or 0)) * _TICK)
            packet.stream = pictures
            file.mux(packet)
            while sound_seconds < seconds and (sound_frame := next(sounds, None)) is not None:
                file.mux(sound.encode(sound_frame))
                sound_seconds += sound_frame.samples / _SOUND.rate
            report(start + seconds)
        if sound:
            file.mux(sound.encode(None))


def plain_frames(
    reader: VideoReader, span: tuple[float, float], seek_points: Sequence[float], max_side_px: int
) -> Iterator[TimedFrame]:
    """The frames of a span as a player shows them, timed from the span's start."""
    for start, end, frame, following in reader.frames_between(*span, seek_points):
        plain = reader.display.plain_frame(frame, max_side_px, following)
        yield TimedFrame(start - span[0], end - span[0], plain)


def encoded_frames(encoder: av.VideoCodecContext, frames: Iterable[TimedFrame]) -> Iterator[Packet]:
    """Opens the `encoder` with the size and the colours of the first frame, and drains it."""
    encoder.time_base = _TICK
    lengths: dict[int | None, int] = {}

    def encode(frame: av.VideoFrame | None) -> Iterator[Packet]:
        for packet in encoder.encode(frame):
            # Encoders forget how long a frame lasts, and the last one's sets the video's length.
            packet.duration = lengths.pop(packet.pts)
            yield packet

    for start, end, frame in frames:
        first, last = round(start / _TICK), round(end / _TICK)
        if last <= first:
            continue
        if not encoder.is_open:
            encoder.width, encoder.height = frame.width, frame.height
            for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
                setattr(encoder, name, getattr(frame, name))
        frame.pts, frame.time_base, frame.pict_type = first, _TICK, PictureType.NONE
        lengths[first] = last - first
        yield from encode(frame)
    yield from encode(None)


def _sound_frames(video: Path, start: float, end: float) -> Iterator[av.AudioFrame]:
    position, total = 0, round((end - start) * _SOUND.rate)
    for block in sound_blocks(video, _SOUND, start):
        if not len(block := block[: total - position]):
            return
        frame = av.AudioFrame.from_ndarray(
            np.ascontiguousarray(block.reshape(1, -1)), "flt", _SOUND.layout
        )
        frame.sample_rate = _SOUND.rate
        frame.pts = position
        frame.time_base = Fraction(1, _SOUND.rate)
        position += len(block)
        yield frame
