"""On which channels of a video's sound, and when, someone speaks.

Channels are never mixed. A mix cancels a microphone that is wired in opposite phase, and buries a
voice that has one channel under the music or noise of the others.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.progress import progress_bar
from stepline.features.speech.voice_activity import (
    BLOCK_SECONDS,
    VoiceDetector,
    mean_probability,
    speech_times,
)
from stepline.media.sound import SAMPLES_PER_SECOND, SoundForm, sound_blocks, sound_layouts

_MIN_SPEECH_SECONDS = 1.0
_MIN_COPY_CORRELATION = 0.9


class Channel(NamedTuple):
    """A sound track's index among the file's streams, and a channel's index in that track."""

    track_index: int
    channel_index: int


class Voice(NamedTuple):
    """A channel, its stretches of speech [N, 2], and the mean probability of speech in those."""

    channel: Channel
    times: Floats
    probability: float

    @property
    def is_long_enough(self) -> bool:
        """Whether the stretches are worth a speech recogniser's time."""
        return bool(np.diff(self.times).sum() >= _MIN_SPEECH_SECONDS)


def find_voices(video: Path, duration_seconds: float) -> list[Voice]:
    """Of every track, the main one first. Of channels that are near copies, the loudest."""
    voices: list[Voice] = []
    for track_index, layout in sound_layouts(video).items():
        with progress_bar("Looking for speech", duration_seconds) as report:
            voices += _track_voices(video, track_index, layout, report)
    return voices


def channel_blocks(video: Path, channel: Channel) -> Iterator[Floats]:
    """Its samples [n], on the player's clock."""
    layout = sound_layouts(video)[channel.track_index]
    for block in _track_blocks(video, channel.track_index, layout):
        yield block[:, channel.channel_index]


def _track_blocks(video: Path, track_index: int, layout: str) -> Iterator[Floats]:
    form = SoundForm(SAMPLES_PER_SECOND, layout, BLOCK_SECONDS)
    return sound_blocks(video, form, track_index=track_index)


def _track_voices(
    video: Path, track_index: int, layout: str, report: Callable[[float], None]
) -> list[Voice]:
    detectors: defaultdict[int, VoiceDetector] = defaultdict(VoiceDetector)
    block_probabilities, products = [], []
    for done, block in enumerate(_track_blocks(video, track_index, layout), 1):
        block_probabilities.append(
            np.stack([detectors[index](samples) for index, samples in enumerate(block.T)])
        )
        # Differences, so that a hum or a bass that all channels share does not make them alike.
        slopes = np.diff(block, axis=0).astype(np.float64)
        products.append(slopes.T @ slopes)
        report(done * BLOCK_SECONDS)
    if not products:
        return []
    probabilities = np.concatenate(block_probabilities, axis=1)
    covariances, voices = np.sum(products, axis=0), list[Voice]()
    amplitudes = np.sqrt(np.diag(covariances))
    are_copies = abs(covariances) > _MIN_COPY_CORRELATION * np.outer(amplitudes, amplitudes)
    for index in np.argsort(-amplitudes, kind="stable").tolist():
        if not any(are_copies[index, voice.channel.channel_index] for voice in voices):
            times = speech_times(probabilities[index])
            probability = mean_probability(probabilities[index], times)
            if (voice := Voice(Channel(track_index, index), times, probability)).is_long_enough:
                voices.append(voice)
    return voices
