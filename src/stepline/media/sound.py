"""A video's sound on the player's clock, and where in it someone may be speaking."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from scipy import fft, ndimage

from stepline._arrays import Floats
from stepline.media.containers import open_media, origin_seconds

SAMPLES_PER_SECOND = 16_000
FRAME_SECONDS = 0.02

_MAX_JITTER_SECONDS, _MAX_GAP_SECONDS = 0.1, 600
_FRAME_SAMPLES = round(FRAME_SECONDS * SAMPLES_PER_SECOND)
_BAND_EDGES_HZ = np.array([200, 400, 650, 950, 1350, 1900, 2600, 3500])
_SILENCE_DB = -62.0
# Syllables come and go: over a second, a band's level rises and falls by at least this much.
_MIN_SWING_DB = 2.5
_MIN_SPEECH_SECONDS, _MAX_BREATH_SECONDS = 0.3, 0.3


class SoundForm(NamedTuple):
    """Samples a second, FFmpeg's name of the channels, and the length of a block."""

    rate: int
    layout: str
    block_seconds: float


FOR_SPEECH = SoundForm(SAMPLES_PER_SECOND, "mono", 60)


def has_sound(video: Path) -> bool:
    """Whether it has a track that can be decoded."""
    with open_media(video) as media:
        return _track(media) is not None


def sound_blocks(video: Path, form: SoundForm = FOR_SPEECH, start: float = 0) -> Iterator[Floats]:
    """Samples [n], or [n, channels], from `start` on. Gaps are filled with silence."""
    size, held, held_count = round(form.block_seconds * form.rate), [], 0
    position = first = round(start * form.rate)
    for seconds, samples in _decoded(video, form, start):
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


def speech_like_times(blocks: Iterator[Floats]) -> Floats:
    """[N, 2] the stretches whose spectrum moves at the pace of syllables. Rhythm can pass too."""
    levels = np.concatenate([np.empty((0, len(_BAND_EDGES_HZ) - 1)), *map(_band_levels, blocks)])
    if len(levels) < _frames(_MIN_SPEECH_SECONDS):
        return np.empty((0, 2))
    levels = np.maximum(levels, max(_SILENCE_DB, np.quantile(levels, 0.99) - 45))
    syllables = ndimage.gaussian_filter1d(levels, 1.5, axis=0)
    syllables -= ndimage.gaussian_filter1d(levels, 8, axis=0)
    swings = np.sqrt(
        ndimage.uniform_filter1d(np.square(syllables).mean(axis=1), _frames(1)).clip(0)
    )
    loudness = ndimage.uniform_filter1d(levels.mean(axis=1), 3)
    is_raised = loudness > ndimage.minimum_filter1d(loudness, _frames(3)) + 4
    is_voice = (swings > _MIN_SWING_DB) & is_raised
    is_voice |= ndimage.binary_closing(is_voice, np.ones(_frames(_MAX_BREATH_SECONDS)))
    runs = np.flatnonzero(np.diff(is_voice, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= _frames(_MIN_SPEECH_SECONDS)] * FRAME_SECONDS


def _frames(seconds: float) -> int:
    return round(seconds / FRAME_SECONDS)


def _band_levels(samples: Floats) -> Floats:
    """[frames, bands] in decibels below full scale."""
    frames = samples[: len(samples) // _FRAME_SAMPLES * _FRAME_SAMPLES].reshape(-1, _FRAME_SAMPLES)
    window = np.hanning(_FRAME_SAMPLES).astype(np.float32) * 4 / _FRAME_SAMPLES
    powers = np.abs(fft.rfft(frames * window)) ** 2
    bands = np.add.reduceat(powers, (_BAND_EDGES_HZ * FRAME_SECONDS).astype(int), axis=1)[:, :-1]
    return 10 * np.log10(bands + 1e-12)


def _track(media: InputContainer) -> av.AudioStream | None:
    track = media.streams.best("audio")
    return track if isinstance(track, av.AudioStream) and track.codec_context is not None else None


def _decoded(video: Path, form: SoundForm, start: float) -> Iterator[tuple[float | None, Floats]]:
    with open_media(video) as media, suppress(av.FFmpegError):
        if (track := _track(media)) is None:
            return
        origin, resamplers = origin_seconds(media), {}
        if start > 1:
            with suppress(av.FFmpegError):
                media.seek(round((origin + start - 1) * av.time_base))
        for packet in media.demux(track):
            with suppress(av.FFmpegError):
                for frame in track.decode(packet):
                    # A resampler takes one kind of input, and a broadcast can change its kind.
                    kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                    if kind not in resamplers:
                        resamplers[kind] = av.AudioResampler("flt", form.layout, form.rate)
                    seconds = None if frame.time is None else frame.time - origin
                    for own in resamplers[kind].resample(frame):
                        samples = np.nan_to_num(np.asarray(own.to_ndarray(), np.float32))
                        samples = samples.reshape(own.samples, -1)
                        yield seconds, samples[:, 0] if form.layout == "mono" else samples
