"""Opening a file's picture track for decoding, or saying plainly why it is no video."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.stream import VideoStream

from stepline.errors import InputError
from stepline.media.containers import open_media, picture_stream

ORDER_HINT = "(the video comes first, then the manual)"

_MAX_FRAME_PIXELS = 40_000_000
# FFmpeg draws text files and opens still pictures as if they were videos.
_NOT_VIDEO_FORMATS = ("tty", "image2", "_pipe")


class Decoder(NamedTuple):
    """How frames are decoded.

    Attributes:
        thread_count: Zero lets FFmpeg choose.
        is_rough: Whether the loop filter is skipped. Blotches then build up after each key frame,
            which thumbnails bear and encoders do not.
    """

    thread_count: int = 0
    is_rough: bool = False
    hardware: HWAccel | None = None


@contextmanager
def open_pictures(path: Path, decoder: Decoder) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and its picture track. Raises `InputError` if it has none that can be used."""
    with ExitStack() as stack:
        try:
            container = stack.enter_context(open_media(path, decoder.hardware))
            stream = _usable_stream(path, container)
        except (av.FFmpegError, OSError) as error:
            raise InputError(path, _why_unreadable(path)) from error
        context = stream.codec_context
        context.thread_type, context.thread_count = "AUTO", decoder.thread_count
        # The size can also change midway.
        context.options["max_pixels"] = str(_MAX_FRAME_PIXELS)
        if decoder.is_rough:
            context.options["skip_loop_filter"] = "all"
        yield container, stream


def _usable_stream(path: Path, container: InputContainer) -> VideoStream:
    if container.format.name.endswith(_NOT_VIDEO_FORMATS):
        raise InputError(path, f"this is a picture or a text, not a video {ORDER_HINT}")
    if (stream := picture_stream(container)) is None:
        raise InputError(path, "the file has no video track")
    if stream.codec_context is None:
        raise InputError(path, "the video's codec is not supported")
    if stream.codec_context.width * stream.codec_context.height > _MAX_FRAME_PIXELS:
        raise InputError(path, "its frames are larger than 8K; scale it down")
    return stream


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(512).lstrip().lower()
    if head.startswith(b"%pdf"):
        return f"this is a PDF, not a video {ORDER_HINT}"
    if path.suffix.lower() in (".txt", ".md", ".json"):
        return f"this is a text, not a video {ORDER_HINT}"
    if head.startswith((b"<!doctype html", b"<html")):
        return "this is a web page, not a video"
    return "this is not a video that can be read; it may be damaged or incomplete"
