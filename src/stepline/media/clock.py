"""One continuous clock for a file whose timestamps start again or leap, as joined recordings do.

The picture sets the clock: each recording begins where the one before it ends. The other tracks
move by as much as the picture of their recording, and so stay in step with it.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Stream

from stepline.media.containers import (
    Packet,
    has_format_flag,
    open_media,
    origin_seconds,
    picture_stream,
)

# The leap is FFmpeg's `dts_delta_threshold`. A shorter gap is a pause that a player keeps.
_MAX_STEP_BACK_SECONDS, _MAX_LEAP_SECONDS = 0.25, 10.0
# How far apart a file may store the picture and the sound of one moment.
_MAX_INTERLEAVE_SECONDS = 3.0
_MAX_SOUND_OVERHANG_SECONDS = 1.0


@dataclass
class _TrackClock:
    tick_seconds: float
    is_sound: bool
    shift_seconds: float = 0.0
    # The last decoding time, as stored.
    stored_seconds: float | None = None


class ContinuousClock:
    """Retimes one pass over an open file. Times include `origin_seconds`, as timestamps do.

    Attributes:
        join_seconds: Where each recording after the first began, in what was read so far.
        end_seconds: How far the picture reached.
    """

    def __init__(self, media: InputContainer) -> None:
        self._media, self._may_leap = media, may_be_joined(media)
        self._tracks = [
            _TrackClock(float(stream.time_base or 0), stream.type == "audio")
            for stream in media.streams
        ]
        picture = picture_stream(media)
        self._picture_index = None if picture is None else picture.index
        self._usual_frame_seconds = 1 / float((picture and picture.guessed_rate) or 25)
        self._shift_seconds = 0.0
        self.join_seconds: list[float] = []
        self.end_seconds = self._next_decoding_seconds = self._sound_seconds = -math.inf

    def packets(self) -> Iterator[Packet]:
        """The retimed packets of all streams, from the file's current position on."""
        # A track may reach a join before the picture does, and then has to wait for its shift.
        waiting: list[Packet] = []
        deadline_seconds = 0.0
        for packet in self._media.demux():
            index, join_count = packet.stream.index, len(self.join_seconds)
            if index == self._picture_index:
                self._place_picture(packet, self._tracks[index])
            elif packet.size and (waiting or self._is_ahead(packet, self._tracks[index])):
                if not waiting:
                    deadline_seconds = self.end_seconds + _MAX_INTERLEAVE_SECONDS
                waiting.append(packet)
                continue
            else:
                self._place_other(packet)
            is_joined = len(self.join_seconds) > join_count
            if waiting and (is_joined or not packet.size or self.end_seconds > deadline_seconds):
                yield from map(self._place_other, waiting)
                waiting = []
            yield packet

    def _place_picture(self, packet: Packet, track: _TrackClock) -> None:
        stored = _decoding_seconds(packet, track)
        # The frames that an edit list hides have times that overlap those of the others.
        if stored is not None and not packet.is_discard:
            shown = stored if packet.pts is None else packet.pts * track.tick_seconds
            if self._begins_recording(packet, track, stored):
                end = self.end_seconds
                if self._sound_seconds > end + _MAX_SOUND_OVERHANG_SECONDS:
                    end = self._sound_seconds
                self._shift_seconds = max(end - shown, self._next_decoding_seconds - stored)
                self.join_seconds.append(shown + self._shift_seconds)
            length = (packet.duration or 0) * track.tick_seconds or self._usual_frame_seconds
            track.stored_seconds, track.shift_seconds = stored, self._shift_seconds
            self._next_decoding_seconds = stored + track.shift_seconds + length
            self.end_seconds = max(self.end_seconds, shown + track.shift_seconds + length)
        elif stored is None and packet.pts is None:
            # A program stream need not give each frame its time.
            length = (packet.duration or 0) * track.tick_seconds
            self._next_decoding_seconds += length
            self.end_seconds += length
        _shift(packet, track)

    def _begins_recording(self, packet: Packet, track: _TrackClock, stored: float) -> bool:
        if track.stored_seconds is None:
            return False
        if stored < track.stored_seconds - _MAX_STEP_BACK_SECONDS:
            # Matroska stores no decoding times, and FFmpeg's guesses can step back at B-frames.
            return self._may_leap or packet.is_keyframe
        # Screen recorders write no frames while nothing moves, but their sound goes on.
        reached = max(self._next_decoding_seconds, self._sound_seconds)
        return self._may_leap and stored + self._shift_seconds > reached + _MAX_LEAP_SECONDS

    def _is_ahead(self, packet: Packet, track: _TrackClock) -> bool:
        return track.shift_seconds == self._shift_seconds and self._has_jumped(packet, track)

    def _has_jumped(self, packet: Packet, track: _TrackClock) -> bool:
        stored = _decoding_seconds(packet, track)
        if stored is None or track.stored_seconds is None or packet.is_discard:
            return False
        step = stored - track.stored_seconds
        return step < -_MAX_STEP_BACK_SECONDS or (self._may_leap and step > _MAX_LEAP_SECONDS)

    def _place_other(self, packet: Packet) -> Packet:
        track = self._tracks[packet.stream.index]
        stored = _decoding_seconds(packet, track)
        if stored is not None and not packet.is_discard:
            if track.shift_seconds != self._shift_seconds:
                # A track with no packets around the join shows no jump in its timestamps.
                lead = stored - self._next_decoding_seconds
                is_nearer = abs(lead + self._shift_seconds) < abs(lead + track.shift_seconds)
                if is_nearer or self._has_jumped(packet, track):
                    track.shift_seconds = self._shift_seconds
            if track.is_sound and track.stored_seconds is not None:
                self._sound_seconds = stored + track.shift_seconds
            track.stored_seconds = stored
        _shift(packet, track)
        return packet


def may_be_joined(media: InputContainer) -> bool:
    """Whether its format, such as MPEG-TS, lets timestamps jump. Its length is then a guess."""
    return has_format_flag(media, Flags.ts_discont)


def track_packets(
    video: Path, media: InputContainer, track: Stream, start_seconds: float = 0
) -> Iterator[Packet]:
    """`media.demux(track)` on the continuous clock, from about `start_seconds` after its zero."""
    first = origin_seconds(media) + start_seconds if start_seconds > 0 else -math.inf
    # A timestamp names no single place in a joined file, which has to be read from its start.
    if start_seconds > 0 and not (may_be_joined(media) and joined_seconds(video)):
        with suppress(av.FFmpegError):
            media.seek(round(first * av.time_base))
    clock, reached = ContinuousClock(media), -math.inf
    for packet in clock.packets():
        if packet.stream.index != track.index:
            continue
        if packet.pts is not None:
            length = packet.duration or 0
            # An encoder pads each recording's sound at both ends, which would delay all the rest.
            is_overlap = bool(clock.join_seconds) and packet.pts + length / 2 < reached
            if is_overlap or (packet.pts + length) * packet.time_base < first:
                continue
            reached = packet.pts + length
        yield packet


def joined_seconds(video: Path) -> float | None:
    """The total length of a file's recordings, or None if it has only one. Reads it all."""
    status = video.stat()
    return _joined_seconds(video.resolve(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=64)
def _joined_seconds(video: Path, *version: int) -> float | None:
    with open_media(video) as media:
        clock = ContinuousClock(media)
        with suppress(av.FFmpegError):
            for _ in clock.packets():
                pass
        return clock.end_seconds - origin_seconds(media) if clock.join_seconds else None


def _decoding_seconds(packet: Packet, track: _TrackClock) -> float | None:
    return None if packet.dts is None else packet.dts * track.tick_seconds


def _shift(packet: Packet, track: _TrackClock) -> None:
    if track.shift_seconds:
        shift_packet(packet, round(track.shift_seconds / track.tick_seconds))


def shift_packet(packet: Packet, ticks: int) -> None:
    """Shift a packet's presentation and decoding times by `ticks` of its time base."""
    if packet.pts is not None:
        packet.pts += ticks
    if packet.dts is not None:
        packet.dts += ticks
