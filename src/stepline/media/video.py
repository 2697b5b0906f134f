"""Streaming frames from a video file, upright and timed as a player would show them."""

import math
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np
from PIL import Image

from stepline._support.files import require_file
from stepline.errors import InputError
from stepline.media.clock import ContinuousClock, joined_seconds, may_be_joined
from stepline.media.containers import Packet, origin_seconds, stores_frame_times
from stepline.media.display import Display
from stepline.media.opening import Decoder, open_pictures
from stepline.media.sampling import TOLERANCE_SECONDS
from stepline.media.skimming import Packets

MAX_HOURS = 24

_MAX_REORDER_SECONDS, _SKIP_MARGIN_SECONDS = 3.0, 0.2
# FFmpeg marks one of the last packets before a join as corrupt, because their count breaks off.
_JOIN_MARGIN_SECONDS = 1.0
_PLAIN_DECODER = Decoder()


class TimedFrame(NamedTuple):
    """A decoded frame and the seconds on the player's clock between which it is shown."""

    start: float
    end: float
    frame: av.VideoFrame


class ShownFrame(NamedTuple):
    """A `TimedFrame` with the frame after it, if there is one, as `Display` takes them."""

    start: float
    end: float
    frame: av.VideoFrame
    following: av.VideoFrame | None


class VideoReader:
    """One open video. Holds a few frames at a time, whatever the length.

    A file that `is_joined` from several recordings has no timestamps to seek by. It is read up to
    the key frame instead, without decoding.

    Attributes:
        damaged_seconds: The times of the packets that could not be decoded so far.
        display: Turns its frames into pictures.
        sound_end_seconds: How far the sound reached in what was read so far.
    """

    def __init__(
        self, path: Path, is_joined: bool = False, decoder: Decoder = _PLAIN_DECODER
    ) -> None:
        require_file(path)
        self.path, self._can_seek, self._decoder = path, not is_joined, decoder
        self._only: set[float] | None = None
        self._never_skipped: Container[float] = ()
        self.damaged_seconds: list[float] = []
        self.sound_end_seconds = 0.0
        self._wanted_seconds = 0.0
        self._resources = ExitStack()
        self._open()
        self.display = Display(float(self._stream.sample_aspect_ratio or 1))
        start = self._container.start_time
        # Where the header gives no start, the first frame does.
        self._origin = None if start is None else origin_seconds(self._container)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def header_duration_seconds(self) -> float | None:
        """The length that the file claims, which may be missing or wrong."""
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        duration = self._container.duration
        if duration and self._container.format.name.startswith("matroska"):
            # Matroska gives the time of the end.
            duration -= self._container.start_time or 0
        return duration / av.time_base if duration and duration > 0 else None

    @property
    def duration_seconds(self) -> float | None:
        """The header's duration, or the total of joined recordings. Reads an MPEG stream whole."""
        joined = joined_seconds(self.path) if may_be_joined(self._container) else None
        return joined or self.header_duration_seconds

    @property
    def join_seconds(self) -> list[float]:
        """Where a further recording began, in what was read since the last seek."""
        return [seconds - (self._origin or 0) for seconds in self._clock.join_seconds]

    @property
    def frame_rate(self) -> Fraction:
        """The usual number of frames a second."""
        return Fraction(self._stream.guessed_rate or 25)

    @property
    def header_pixels(self) -> float:
        """The pixels in all frames, by the header. Infinite if the header gives no length."""
        seconds = self.header_duration_seconds or math.inf
        return self.frame_pixels * seconds * float(self.frame_rate)

    @property
    def frame_pixels(self) -> int:
        """The pixels in one frame, by the header."""
        return max(self._stream.codec_context.width * self._stream.codec_context.height, 1)

    def packets(self) -> Packets | None:
        """Read to the end without decoding. None if only decoding can tell the frames' times."""
        if self._origin is None or not self._is_stamped:
            return None
        rows, usual_seconds, latest, end = [], 1 / float(self.frame_rate), 0.0, 0.0
        corrupt_seconds = []
        for packet, seconds in self._timed_packets:
            if packet.size and not packet.is_discard:
                if packet.pts is None or seconds < end - _MAX_REORDER_SECONDS:
                    return None
                if packet.is_corrupt:
                    corrupt_seconds.append(seconds)
                rows.append((max(seconds, 0), packet.size, packet.is_keyframe, seconds < latest))
                latest = max(latest, seconds)
                end = max(
                    end,
                    seconds + (float((packet.duration or 0) * packet.time_base) or usual_seconds),
                )
        joins = np.array(self.join_seconds)
        if self.damaged_seconds or not all(
            (np.abs(joins - seconds) < _JOIN_MARGIN_SECONDS).any() for seconds in corrupt_seconds
        ):
            return None
        times, sizes, is_key, is_b_frame = np.array(sorted(rows)).reshape(-1, 4).T
        return Packets(times, sizes, is_b_frame > 0, np.flatnonzero(is_key), end)

    def frames(self) -> Iterator[TimedFrame]:
        """Every frame from the current position on, in the order shown."""
        usual_seconds = 1 / float(self.frame_rate)
        start, end = -float("inf"), 0.0
        for frame in self._decode():
            if not self._is_stamped:
                frame.pts = None
            if self._origin is None:
                self._origin = frame.time or 0.0
            # Raw streams have no timestamps.
            stamped = end if frame.pts is None else frame.time - self._origin
            start = max(stamped, start, 0.0)
            shown_seconds = float((frame.duration or 0) * (frame.time_base or 0))
            end = start + (shown_seconds or usual_seconds)
            yield TimedFrame(start, end, frame)

    def frames_at(
        self, times: Sequence[float], never_skipped: Container[float] = ()
    ) -> Iterator[TimedFrame]:
        """Only the frames at increasing `times` from `packets`, less those that none refers to.

        All other packets are dropped, so each run of frames must begin with a key frame. Frames at
        times that are `never_skipped` are given even if none refers to them.
        """
        self._only, self._never_skipped = set(times), never_skipped
        if times[0] < _MAX_REORDER_SECONDS:
            return self.frames()
        frames, first, _ = self._seek(times[0])
        return chain([first], frames)

    def pictures_at(
        self, times: Iterable[float], max_side_px: int, seek_points: Sequence[float] = ()
    ) -> Iterator[Image.Image]:
        """The picture on screen at each of `times`, which must not decrease.

        `seek_points` are the times of key frames. Without them every frame on the way is decoded.
        """
        frames = self.frames()
        shown, upcoming = self._first(frames), next(frames, None)
        for time in times:
            self._wanted_seconds = time if self._is_stamped else 0.0
            passed = bisect_right(seek_points, time)
            key_seconds = seek_points[passed - 1] if passed else 0.0
            if upcoming is not None and key_seconds > max(upcoming.start + 1, self._read_seconds):
                frames, shown, landed = self._seek(key_seconds)
                upcoming = next(frames, None)
                if not landed:
                    seek_points = ()
            while upcoming is not None and upcoming.start <= time + TOLERANCE_SECONDS:
                shown, upcoming = upcoming, next(frames, None)
            yield self.display.picture(
                shown.frame, max_side_px, upcoming.frame if upcoming else None
            )

    def frames_between(
        self, start: float, end: float, seek_points: Sequence[float]
    ) -> Iterator[ShownFrame]:
        """The frames on screen from `start` to `end`, which they cover without a gap.

        With an infinite `end`, the last frame lasts as long as the file says.
        """
        if (passed := bisect_right(seek_points, start)) > 1:
            frames, shown, _ = self._seek(seek_points[passed - 1])
        else:
            shown = self._first(frames := self.frames())
        following = None
        for upcoming in frames:
            if upcoming.start >= end - TOLERANCE_SECONDS:
                following = upcoming.frame
                break
            if upcoming.start > start + TOLERANCE_SECONDS:
                yield ShownFrame(start, upcoming.start, shown.frame, upcoming.frame)
                start = upcoming.start
            shown = upcoming
        yield ShownFrame(start, shown.end if math.isinf(end) else end, shown.frame, following)

    def require_frames(self) -> None:
        """Raise `InputError` unless a frame can be decoded, and the length is within the limit."""
        if (self.header_duration_seconds or 0) > MAX_HOURS * 3600:
            require_length(self.path, self.duration_seconds or 0)
        self._first(self.frames())

    @property
    def _is_stamped(self) -> bool:
        return stores_frame_times(self._container, self._stream)

    def _open(self) -> None:
        self._resources.close()
        opened = open_pictures(self.path, self._decoder)
        self._container, self._stream = self._resources.enter_context(opened)
        self._start_reading()

    def _start_reading(self) -> None:
        self._clock, self._read_seconds = ContinuousClock(self._container), 0.0
        self._timed_packets = self._demux()

    def _demux(self) -> Iterator[tuple[Packet, float]]:
        """The picture's packets with their times."""
        seconds = 0.0
        indices = [stream.index for stream in (self._stream, *self._container.streams.audio[:1])]
        try:
            for packet in self._clock.packets():
                # The empty packet that ends each stream has a `stream_index` of zero.
                if (index := packet.stream.index) not in indices:
                    continue
                if packet.pts is not None and (tick := packet.time_base) is not None:
                    seconds = packet.pts * tick.numerator / tick.denominator - (self._origin or 0)
                if index == indices[0]:
                    self._read_seconds = max(self._read_seconds, seconds)
                    yield packet, seconds
                elif packet.size and not packet.is_discard:
                    self.sound_end_seconds = max(self.sound_end_seconds, seconds)
        except av.FFmpegError:
            self.damaged_seconds.append(seconds)

    def _decode(self) -> Iterator[av.VideoFrame]:
        context, only, latest = self._stream.codec_context, self._only, 0.0
        last_seconds = max(only) if only else math.inf
        key_seconds, has_open_groups, is_running, is_after_hidden = 0.0, False, False, False
        for packet, seconds in self._timed_packets:
            if packet.is_keyframe and seconds > last_seconds:
                yield from self._drained()
                return
            key_seconds = seconds if packet.is_keyframe else key_seconds
            has_open_groups |= seconds < key_seconds
            if only is not None and packet.size and max(seconds, 0) not in only:
                # Open groups' key frames do not reset the decoder, so a gap would confuse it.
                if has_open_groups and is_running and seconds > latest:
                    yield from self._drained()
                    is_running = False
                continue
            # After a cut in an edit list, the decoder would take open groups for old ones.
            if is_after_hidden and packet.is_keyframe and seconds < latest:
                yield from self._drained()
            is_running, is_after_hidden = True, packet.is_discard
            latest = seconds
            is_passed = False
            if self._wanted_seconds and packet.pts is not None and packet.duration:
                end = seconds + float(packet.duration * packet.time_base)
                is_passed = end + _SKIP_MARGIN_SECONDS < self._wanted_seconds
            is_passed |= only is not None and seconds not in self._never_skipped
            context.skip_frame = "NONREF" if is_passed else "DEFAULT"
            try:
                yield from self._stream.decode(packet)
            except av.FFmpegError:
                self.damaged_seconds.append(seconds)

    def _drained(self) -> list[av.VideoFrame]:
        """The frames that the decoder holds back. It starts afresh after that."""
        try:
            frames = self._stream.decode(None)
        except av.FFmpegError:
            frames = []
            self.damaged_seconds.append(self._read_seconds)
        self._stream.codec_context.flush_buffers()
        return frames

    def _first(self, frames: Iterator[TimedFrame]) -> TimedFrame:
        first = next(frames, None)
        if first is None:
            raise InputError(self.path, "no frame can be decoded; the video is damaged")
        return first

    def _seek(self, seconds: float) -> tuple[Iterator[TimedFrame], TimedFrame, bool]:
        """The frames that follow, the first frame, and whether the seek could be trusted."""
        try:
            if self._can_seek:
                self._container.seek(round(((self._origin or 0) + seconds) * av.time_base) + 1)
                self._start_reading()
            else:
                self._read_up_to(seconds)
            frames = self.frames()
            first = next(frames, None)
        except av.FFmpegError:
            first = None
        if first and first.frame.pts is not None and first.start <= seconds + TOLERANCE_SECONDS:
            return frames, first, True
        self._open()
        if self._can_seek and self._is_stamped:
            # Files without an index can land late.
            self._can_seek = False
            return self._seek(seconds)
        # Without timestamps, only decoding from the start is exact.
        frames = self.frames()
        return frames, self._first(frames), False

    def _read_up_to(self, key_seconds: float) -> None:
        self._stream.codec_context.flush_buffers()
        for packet, seconds in self._timed_packets:
            if packet.is_keyframe and seconds >= key_seconds - TOLERANCE_SECONDS:
                self._timed_packets = chain([(packet, seconds)], self._timed_packets)
                return


def check_video(path: Path) -> None:
    """Raise `InputError` unless `path` is a video with a frame that can be decoded."""
    with VideoReader(path) as reader:
        reader.require_frames()


def require_length(path: Path, seconds: float) -> None:
    """Raise `InputError` for a video that is too long."""
    if seconds > MAX_HOURS * 3600:
        raise InputError(path, f"the video lasts over {MAX_HOURS} hours; cut it into parts")
