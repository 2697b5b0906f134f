"""Opening a media file safely, and inspecting its streams."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, cast

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition, Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle
from av.video.stream import VideoStream

Packet: TypeAlias = "av.Packet[Any]"

# A sound's first packet may come this long before zero, only to prime its decoder.
MAX_PRIMING_SECONDS = 0.05


@contextmanager
def open_media(path: Path, hardware: HWAccel | None = None) -> Iterator[InputContainer]:
    """Open a file with no protocol allowed, so a playlist cannot reach files or the network."""
    with (
        path.open("rb") as file,
        av.open(
            file,
            "r",
            options={"protocol_whitelist": "none"},
            metadata_errors="replace",
            hwaccel=hardware,
        ) as media,
    ):
        yield media


def picture_stream(media: InputContainer) -> VideoStream | None:
    """The first video stream that is not a cover picture."""
    streams = media.streams.video
    return next((stream for stream in streams if not is_cover(stream)), None)


def text_tracks(media: InputContainer) -> list[SubtitleStream]:
    """The subtitles that are text and not pictures, and that can be decoded."""
    return [
        track
        for track in media.streams.subtitles
        if track.codec_context is not None and track.codec_context.codec.text_sub
    ]


def is_cover(stream: Stream) -> bool:
    """Whether a stream is a cover picture."""
    return bool(stream.disposition & Disposition.attached_pic)


def cue_text(packet: Packet) -> str:
    """The text of a subtitle packet, without styles. Empty if the packet is damaged."""
    try:
        parts = packet.decode() if packet.size else []
    except av.FFmpegError:
        return ""
    lines = [part.dialogue for part in parts if isinstance(part, AssSubtitle)]
    return b"\n".join(lines).decode(errors="replace").strip()


def origin_seconds(media: InputContainer) -> float:
    """The timestamp at which a player's clock shows zero."""
    seconds = (media.start_time or 0) / av.time_base
    # Matroska decodes what comes before zero, but does not play it.
    is_priming = "matroska" in media.format.name and -MAX_PRIMING_SECONDS <= seconds < 0
    return 0.0 if is_priming else seconds


def has_format_flag(media: InputContainer, flag: Flags) -> bool:
    """Whether FFmpeg sets `flag` for the file's format."""
    return bool(media.format.flags & cast(int, flag.value))


def stores_frame_times(media: InputContainer, picture: VideoStream) -> bool:
    """False for AVI and raw streams with B-frames, which number frames in stored order."""
    is_numbered = media.format.name == "avi" or has_format_flag(media, Flags.no_timestamps)
    return not (is_numbered and picture.codec_context.has_b_frames)
