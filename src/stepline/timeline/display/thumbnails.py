"""Small pictures of steps, read quickly. Whatever is missing, damaged or slow is left out."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer

from stepline.errors import InputError
from stepline.media.clock import may_be_joined
from stepline.media.containers import open_media, origin_seconds, picture_stream, stores_frame_times
from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.media.video import VideoReader
from stepline.timeline import Video
from stepline.timeline.same_video import is_same_length

_SIDE_PX = 160
# For the manual's pictures, and again for the stills.
_TIME_LIMIT_SECONDS = 3.0
# Without reliable seeking a video is decoded from its start, so only a small one gets stills.
_MAX_DECODED_PIXELS = 500_000_000


def picture_thumbnails(paths: Iterable[Path]) -> dict[Path, bytes]:
    """JPEG thumbnails of picture files, by path."""
    thumbnails, deadline = {}, time.monotonic() + _TIME_LIMIT_SECONDS
    for path in dict.fromkeys(paths):
        with suppress(InputError, OSError):
            thumbnails[path] = jpeg_bytes(load_picture(path, _SIDE_PX))
        if time.monotonic() > deadline:
            break
    return thumbnails


def still_thumbnails(video: Video, times: Iterable[float]) -> dict[float, bytes]:
    """JPEG thumbnails of a video's frames, by their time in seconds."""
    ordered = sorted(set(times))
    if video.path is None or not ordered:
        return {}
    thumbnails, deadline = {}, time.monotonic() + _TIME_LIMIT_SECONDS
    with (
        suppress(InputError, OSError, av.FFmpegError),
        VideoReader(video.path) as reader,
        open_media(video.path) as media,
    ):
        if not _has_length(reader, media, video.duration):
            return {}
        key_times = _key_frame_times(media, ordered)
        if not key_times and reader.header_pixels > _MAX_DECODED_PIXELS:
            return {}
        frames = reader.pictures_at(ordered, _SIDE_PX, key_times)
        for seconds, frame in zip(ordered, frames, strict=True):
            thumbnails[seconds] = jpeg_bytes(frame)
            if time.monotonic() > deadline:
                break
    return thumbnails


def _has_length(reader: VideoReader, media: InputContainer, seconds: float) -> bool:
    """A cheap check that the file was not replaced, since its hash would take too long."""
    # The sound may outlast the pictures, so the whole file's length counts too.
    claims = [reader.header_duration_seconds, (media.duration or 0) / av.time_base]
    return not any(claims) or any(claim and is_same_length(claim, seconds) for claim in claims)


def _key_frame_times(media: InputContainer, times: list[float]) -> list[float]:
    """The key frame before each time, found without decoding. Empty if seeking is unreliable."""
    stream, origin = picture_stream(media), origin_seconds(media)
    if stream is None or may_be_joined(media) or not stores_frame_times(media, stream):
        return []
    key_times = set()
    for seconds in times:
        # Some files seek by decoding order, and land on a key frame that is shown a little later.
        for lead_seconds in (0, 1):
            media.seek(round((origin + max(seconds - lead_seconds, 0)) * av.time_base))
            packet = next(media.demux(stream), None)
            if packet is None or packet.pts is None or packet.time_base is None:
                return []
            key_times.add(key_seconds := float(packet.pts * packet.time_base) - origin)
            if key_seconds <= seconds:
                break
    return sorted(key_times)
