"""Voice-activity detection with Silero VAD, whose model comes inside the `silero-vad` package."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stepline._support.arrays import Floats
from stepline._support.onnx_sessions import session_of
from stepline.media.sound import SAMPLES_PER_SECOND

# A whole number of frames, and few enough that the model needs little memory for them.
BLOCK_SECONDS = 16

# The model takes each frame together with the end of the one before.
_FRAME_SAMPLES, _CONTEXT_SAMPLES = 512, 64
_FRAME_SECONDS = _FRAME_SAMPLES / SAMPLES_PER_SECOND
_MODEL_FILE = "silero_vad/data/silero_vad_16k_sequence.onnx"
_STATE_SHAPE = (1, 1, 128)
# 60 dB below full scale. The model is neither loaded nor run for a block that stays under it.
_MAX_SILENT_AMPLITUDE = 0.001
# Silero's defaults. Speech starts at the first probability, and lasts until it is below the second.
_START_PROBABILITY, _END_PROBABILITY = 0.5, 0.35
_MIN_STRETCH_SECONDS, _MIN_PAUSE_SECONDS = 0.25, 0.1
# Whisper takes half a minute. A longer stretch is cut near that length.
_MAX_STRETCH_SECONDS, _CUT_SEARCH_SECONDS = 28, 6


class VoiceDetector:
    """Follows one channel in blocks of `BLOCK_SECONDS`. The last may be shorter."""

    def __init__(self) -> None:
        self._hidden = self._cell = np.zeros(_STATE_SHAPE, np.float32)
        self._context: Floats = np.zeros(_CONTEXT_SAMPLES, np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """[frames] the probability of speech in each."""
        padded = np.concatenate(
            [self._context, np.pad(samples, (0, -len(samples) % _FRAME_SAMPLES))]
        )
        self._context = padded[-_CONTEXT_SAMPLES:].copy()
        frames = sliding_window_view(padded, _CONTEXT_SAMPLES + _FRAME_SAMPLES)[::_FRAME_SAMPLES]
        if abs(samples).max() < _MAX_SILENT_AMPLITUDE:
            return np.zeros(len(frames), np.float32)
        probabilities, self._hidden, self._cell = _session().run(
            ["speech_probs", "hn", "cn"],
            {"input": frames.astype(np.float32), "h": self._hidden, "c": self._cell},
        )
        return probabilities.ravel()


def speech_times(probabilities: Floats) -> Floats:
    """[N, 2] in seconds, the stretches of speech by a detector's `probabilities` [frames]."""
    edges = np.diff(probabilities >= _END_PROBABILITY, prepend=False, append=False)
    runs: list[list[int]] = []
    for first, end in np.flatnonzero(edges).reshape(-1, 2).tolist():
        if not (is_speech := probabilities[first:end] >= _START_PROBABILITY).any():
            continue
        start = first + int(is_speech.argmax())
        if runs and (start - runs[-1][1]) * _FRAME_SECONDS < _MIN_PAUSE_SECONDS:
            runs[-1][1] = end
        else:
            runs.append([start, end])
    stretches = [
        stretch
        for first, end in runs
        if (end - first) * _FRAME_SECONDS >= _MIN_STRETCH_SECONDS
        for stretch in _cut_between_words(first, end, probabilities)
    ]
    return np.reshape(stretches, (-1, 2)) * _FRAME_SECONDS


def mean_probability(probabilities: Floats, times: Floats) -> float:
    """Over the stretches `times` [N, 2]. Music and noise behind a voice lower it."""
    inside = [probabilities[_frames(start) : _frames(end)] for start, end in times.tolist()]
    return float(np.concatenate(inside).mean()) if inside else 0.0


def _cut_between_words(first: int, end: int, probabilities: Floats) -> Iterator[tuple[int, int]]:
    """The frames from `first` to `end`, in stretches that are short enough."""
    while end - first > _frames(_MAX_STRETCH_SECONDS):
        # The last stretch must be long enough to be understood.
        latest = min(first + _frames(_MAX_STRETCH_SECONDS), end - _frames(_CUT_SEARCH_SECONDS))
        earliest = latest - _frames(_CUT_SEARCH_SECONDS)
        cut = earliest + int(probabilities[earliest:latest].argmin())
        yield first, cut
        first = cut
    yield first, end


def _frames(seconds: float) -> int:
    return round(seconds / _FRAME_SECONDS)


@cache
def _session() -> Any:
    # Importing the package would load PyTorch and limit it to one thread for the whole process.
    return session_of(Path(str(distribution("silero-vad").locate_file(_MODEL_FILE))))
