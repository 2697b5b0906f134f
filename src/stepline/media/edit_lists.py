"""The footage that an MP4's or MOV's edit list hides.

Phones and editors trim without encoding again. The frames that were cut off stay in the file, back
to a key frame, because the others build on them. FFmpeg marks their packets as discarded.
"""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.stream import Stream

from stepline.media.containers import open_media, origin_seconds

# Where a box of version 0 and of version 1 has its duration, in bytes from its version.
_DURATION_OFFSETS = {b"mvhd": (16, 24), b"tkhd": (20, 28)}
_EDIT_BYTES = (12, 20)


class StoredFrame(NamedTuple):
    """A picture's packet, with its times on the player's clock."""

    start: float
    end: float
    is_key: bool
    is_hidden: bool


class Trim(NamedTuple):
    """The `frames` of a trimmed picture, in the order stored."""

    frames: list[StoredFrame]

    @property
    def end_seconds(self) -> float:
        """The end of the last frame that is shown."""
        return max(frame.end for frame in self.frames if not frame.is_hidden)

    @property
    def needed_count(self) -> int:
        """How many frames, from the first, are needed to decode all those that are shown."""
        return 1 + max(index for index, frame in enumerate(self.frames) if not frame.is_hidden)

    @property
    def has_inner_cut(self) -> bool:
        """Whether footage is hidden between the first and the last frame that are shown."""
        shown = [frame.start for frame in self.frames if not frame.is_hidden]
        first, last = min(shown), max(shown)
        return any(frame.is_hidden and first <= frame.start <= last for frame in self.frames)


def read_trim(video: Path, picture: Stream) -> Trim | None:
    """The stream's frames, or None if its index shows that none is hidden."""
    if not any(entry.is_discard for entry in picture.index_entries):
        return None
    frames = []
    with open_media(video) as media, suppress(av.FFmpegError):
        origin = origin_seconds(media)
        for packet in media.demux(media.streams[picture.index]):
            if packet.size:
                start = float((packet.pts or 0) * packet.time_base) - origin
                end = start + float((packet.duration or 0) * packet.time_base)
                frames.append(StoredFrame(start, end, packet.is_keyframe, packet.is_discard))
    return Trim(frames)


def end_edit_lists(mp4: Path, seconds: float) -> None:
    """End all tracks of an MP4 from FFmpeg at `seconds`. FFmpeg can only trim their starts."""
    with mp4.open("rb+") as file, mmap.mmap(file.fileno(), 0) as data:

        def number(start: int, size: int) -> int:
            return int.from_bytes(data[start : start + size])

        def limit(start: int, size: int, most: int) -> int:
            data[start : start + size] = min(number(start, size), most).to_bytes(size)
            return number(start, size)

        end_ticks = 0
        for name, start in _boxes(data, 0, len(data)):
            if name not in (b"mvhd", b"tkhd", b"elst"):
                continue
            version = data[start]
            size = 8 if version else 4
            if name == b"mvhd":
                # The movie's header comes first, and has its time scale before its duration.
                timescale = number(start + _DURATION_OFFSETS[name][version] - 4, 4)
                end_ticks = round(seconds * timescale)
            if name == b"elst":
                left = end_ticks
                for edit in range(number(start + 4, 4)):
                    left -= limit(start + 8 + edit * _EDIT_BYTES[version], size, left)
            else:
                limit(start + _DURATION_OFFSETS[name][version], size, end_ticks)


def _boxes(data: mmap.mmap, start: int, end: int) -> Iterator[tuple[bytes, int]]:
    """The name and the content's offset of each MP4 box, descending to the edit lists."""
    while start < end:
        size, name = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        if size == 1:
            size = int.from_bytes(data[start + 8 : start + 16])
        if name in (b"moov", b"trak", b"edts"):
            yield from _boxes(data, start + 8, start + size)
        else:
            yield name, start + 8
        start += size or end
