"""On which channels of a video's sound, and when, someone may be speaking.

Channels are never mixed. A mix cancels a microphone that is wired in opposite phase, and buries a
voice that has one channel under the music or noise of the others.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from stepline._support.arrays import Floats
from stepline.media.sound import SAMPLES_PER_SECOND, SoundForm, sound_blocks, sound_layouts

_BLOCK_SECONDS, _FRAME_SECONDS = 60, 0.02
_FRAME_SAMPLES = round(_FRAME_SECONDS * SAMPLES_PER_SECOND)
_BAND_EDGES_HZ = np.array([200, 400, 650, 950, 1350, 1900, 2600, 3500])
_SILENCE_DB = -62.0
# Syllables come and go: over a second, a band's level rises and falls by at least this much.
_MIN_SWING_DB = 2.5
_MIN_STRETCH_SECONDS, _MAX_BREATH_SECONDS = 0.3, 0.3
# Whisper takes half a minute. A longer stretch is cut at the quietest moment near that length.
_MAX_STRETCH_SECONDS, _CUT_SEARCH_SECONDS = 28, 6
_MIN_SPEECH_SECONDS = 1.0
_MIN_COPY_CORRELATION = 0.9


class Channel(NamedTuple):
    """A sound track's index among the file's streams, and a channel's index in that track."""

    track_index: int
    channel_index: int


class Voice(NamedTuple):
    """A channel, and its stretches [N, 2] that sound like speech. Rhythm can pass too."""

    channel: Channel
    times: Floats

    @property
    def may_speak(self) -> bool:
        """Whether the stretches are long enough to be worth a speech recogniser's time."""
        return bool(np.diff(self.times).sum() >= _MIN_SPEECH_SECONDS)


def find_voices(video: Path) -> list[Voice]:
    """Of every track, the main one first. Of channels that are near copies, the loudest."""
    return [
        voice
        for track_index, layout in sound_layouts(video).items()
        for voice in _track_voices(video, track_index, layout)
    ]


def channel_blocks(video: Path, channel: Channel) -> Iterator[Floats]:
    """Its samples [n], on the player's clock."""
    layout = sound_layouts(video)[channel.track_index]
    for block in _track_blocks(video, channel.track_index, layout):
        yield block[:, channel.channel_index]


def _track_blocks(video: Path, track_index: int, layout: str) -> Iterator[Floats]:
    form = SoundForm(SAMPLES_PER_SECOND, layout, _BLOCK_SECONDS)
    return sound_blocks(video, form, track_index=track_index)


def _track_voices(video: Path, track_index: int, layout: str) -> list[Voice]:
    levels, products = [], []
    for block in _track_blocks(video, track_index, layout):
        levels.append(np.stack([_band_levels(samples) for samples in block.T]))
        # Differences, so that a hum or a bass that all channels share does not make them alike.
        slopes = np.diff(block, axis=0).astype(np.float64)
        products.append(slopes.T @ slopes)
    if not levels:
        return []
    covariances, voices = np.sum(products, axis=0), list[Voice]()
    amplitudes = np.sqrt(np.diag(covariances))
    are_copies = abs(covariances) > _MIN_COPY_CORRELATION * np.outer(amplitudes, amplitudes)
    for index in np.argsort(-amplitudes, kind="stable").tolist():
        if not any(are_copies[index, voice.channel.channel_index] for voice in voices):
            times = _speech_like_times(np.concatenate([block[index] for block in levels]))
            if (voice := Voice(Channel(track_index, index), times)).may_speak:
                voices.append(voice)
    return voices


def _speech_like_times(levels: Floats) -> Floats:
    """[N, 2] the stretches in which `levels` [frames, bands] move at the pace of syllables."""
    if len(levels) < _frames(_MIN_STRETCH_SECONDS):
        return np.empty((0, 2))
    levels = np.maximum(levels, max(_SILENCE_DB, float(np.quantile(levels, 0.99)) - 45))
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
    stretches = [
        stretch
        for first, end in runs[runs[:, 1] - runs[:, 0] >= _frames(_MIN_STRETCH_SECONDS)].tolist()
        for stretch in _cut_between_words(first, end, loudness)
    ]
    return np.reshape(stretches, (-1, 2)) * _FRAME_SECONDS


def _cut_between_words(first: int, end: int, loudness: Floats) -> Iterator[tuple[int, int]]:
    """The frames from `first` to `end`, in stretches that are short enough."""
    while end - first > _frames(_MAX_STRETCH_SECONDS):
        # The last stretch must be long enough to be understood.
        latest = min(first + _frames(_MAX_STRETCH_SECONDS), end - _frames(_CUT_SEARCH_SECONDS))
        earliest = latest - _frames(_CUT_SEARCH_SECONDS)
        cut = earliest + int(loudness[earliest:latest].argmin())
        yield first, cut
        first = cut
    yield first, end


def _frames(seconds: float) -> int:
    return round(seconds / _FRAME_SECONDS)


def _band_levels(samples: Floats) -> Floats:
    """[frames, bands] in decibels below full scale."""
    frames = samples[: len(samples) // _FRAME_SAMPLES * _FRAME_SAMPLES].reshape(-1, _FRAME_SAMPLES)
    window = np.hanning(_FRAME_SAMPLES).astype(np.float32) * 4 / _FRAME_SAMPLES
    powers = np.abs(fft.rfft(frames * window)) ** 2
    bands = np.add.reduceat(powers, (_BAND_EDGES_HZ * _FRAME_SECONDS).astype(int), axis=1)[:, :-1]
    return 10 * np.log10(bands + 1e-12)
