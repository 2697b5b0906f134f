"""Encoding a stretch of a video anew: upright, with square pixels, and on the player's clock."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from stepline.media.scan import ScannedVideo
from stepline.media.sound import SoundForm, has_sound, sound_blocks
from stepline.media.video import VideoReader

_TICK = Fraction(1, 90_000)
_SOUND = SoundForm(48_000, "stereo", 0.5)


class Encoding(NamedTuple):
    """A container with its two codecs."""

    container: str
    video_codec: str
    video_options: dict[str, str]
    sound_codec: str
    max_side_px: int


CLIP = Encoding("mp4", "libx264", {"preset": "veryfast", "crf": "18"}, "aac", 8192)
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
    """The copy begins with the frame that is on screen at the span's start, and lasts as long."""
    start, end = span
    options = {"movflags": "+faststart"} if encoding.container == "mp4" else {}
    with (
        VideoReader(video.path) as reader,
        av.open(str(path), "w", encoding.container, options) as file,
    ):
        pictures: Any = file.add_stream(
            encoding.video_codec, reader.frame_rate, encoding.video_options
        )
        pictures.codec_context.time_base = _TICK
        sound: Any = has_sound(video.path) and file.add_stream(
            encoding.sound_codec, _SOUND.rate, layout=_SOUND.layout
        )
        sounds = _sound_frames(video.path, start, end) if sound else iter(())
        lengths: dict[int, int] = {}
        sound_seconds = 0.0

        def mux_pictures(frame: av.VideoFrame | None) -> None:
            for packet in pictures.encode(frame):
                # Encoders forget how long a frame lasts, and the last one's sets the clip's length.
                packet.duration = round(
                    lengths.pop(round(packet.pts * packet.time_base / _TICK))
                    * _TICK
                    / packet.time_base
                )
                file.mux(packet)

        for shown in reader.frames_between(start, end, video.key_frame_times.tolist()):
            first, last = (round((at - start) / _TICK) for at in shown[:2])
            if last <= first:
                continue
            frame = reader.display.plain_frame(shown.frame, encoding.max_side_px)
            if not pictures.codec_context.is_open:
                pictures.width, pictures.height = frame.width, frame.height
                for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
                    setattr(pictures.codec_context, name, getattr(frame, name))
            frame.pts, frame.time_base, frame.pict_type = first, _TICK, 0
            lengths[first] = last - first
            mux_pictures(frame)
            while sound_seconds < shown.end - start and (heard := next(sounds, None)) is not None:
                file.mux(sound.encode(heard))
                sound_seconds += heard.samples / _SOUND.rate
            report(shown.end)
        mux_pictures(None)
        if sound:
            file.mux(sound.encode(None))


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
