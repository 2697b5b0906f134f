"""A video's sound on the player's clock."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from stepline._support.arrays import Floats
from stepline.media.clock import track_packets
from stepline.media.containers import open_media, origin_seconds

SAMPLES_PER_SECOND = 16_000

_MAX_JITTER_SECONDS, _MAX_GAP_SECONDS = 0.1, 600


class SoundForm(NamedTuple):
    """The sample rate, FFmpeg's name of the channel layout, and the length of a block."""

    rate: int
    layout: str
    block_seconds: float


def has_sound(video: Path) -> bool:
    """Whether the video has a sound track that can be decoded."""
    with open_media(video) as media:
        return bool(_tracks(media))


def sound_layouts(video: Path) -> dict[int, str]:
    """The channel layout of each decodable sound track by index, the main track first."""
    with open_media(video) as media:
        return {track.index: track.layout.name for track in _tracks(media)}


def sound_blocks(
    video: Path, form: SoundForm, start: float = 0, track_index: int | None = None
) -> Iterator[Floats]:
    """Samples [n, channels] of a track, or of the main one. Gaps are filled with silence."""
    size, held, held_count = round(form.block_seconds * form.rate), [], 0
    position = first = round(start * form.rate)
    for seconds, samples in _decoded(video, form, start, track_index):
        gap = 0 if seconds is None else round(seconds * form.rate) - position
        # Timestamps are rounded, and those of joined files may leap.
        is_gap = _MAX_JITTER_SECONDS < abs(gap) / form.rate < _MAX_GAP_SECONDS
        if gap < 0 and (is_gap or position == first):
            samples = samples[-gap:]
        elif is_gap or (position == first and gap < _MAX_GAP_SECONDS * form.rate):
            samples = np.concatenate([np.zeros((gap, *samples.shape[1:]), np.float32), samples])
        held.append(samples)
        held_count, position = held_count + len(samples), position + len(samples)
        while held_count >= size:
            joined = np.concatenate(held) if held[1:] else held[0]
            yield joined[:size]
            held, held_count = [joined[size:]], held_count - size
    if held_count:
        yield np.concatenate(held)


def _tracks(media: InputContainer) -> list[av.AudioStream]:
    """The decodable sound tracks, starting with the one that a player would choose."""
    main = media.streams.best("audio")
    tracks = [
        track
        for track in media.streams.audio
        if track.codec_context is not None and track.layout.nb_channels
    ]
    return sorted(tracks, key=lambda track: track is not main)


def _decoded(
    video: Path, form: SoundForm, start: float, track_index: int | None
) -> Iterator[tuple[float | None, Floats]]:
    with open_media(video) as media, suppress(av.FFmpegError):
        wanted = (track for track in _tracks(media) if track_index in (None, track.index))
        if (track := next(wanted, None)) is None:
            return
        origin, resamplers = origin_seconds(media), {}
        # Start a second early, because a decoder needs some packets to prime it.
        for packet in track_packets(video, media, track, start - 1):
            with suppress(av.FFmpegError):
                for frame in track.decode(packet):
                    # A resampler takes one kind of input, and a broadcast can change its kind.
                    kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                    if kind not in resamplers:
                        resamplers[kind] = av.AudioResampler("flt", form.layout, form.rate)
                    seconds = None if frame.time is None else frame.time - origin
                    for resampled in resamplers[kind].resample(frame):
                        samples = np.nan_to_num(np.asarray(resampled.to_ndarray(), np.float32))
                        yield seconds, samples.reshape(resampled.samples, -1)
