"""What is said in a video. Whisper loads only if the voice-activity detector finds speech."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.progress import progress_bar
from stepline._support.quality import Precision
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.speech.voices import Channel, Voice, channel_blocks, find_voices
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo
from stepline.media.sound import SAMPLES_PER_SECOND

if TYPE_CHECKING:
    from stepline.features.speech.whisper import Whisper

DEFAULT_RECOGNISER = "openai/whisper-base"

# Part of the cache keys: raise it when sound is cut, filtered or decoded differently.
_VERSION = 5
_WINDOW_SECONDS, _MARGIN_SECONDS = 29.0, 0.25
# So many windows are heard together. They take 2 MB each.
_WINDOWS_AT_ONCE = 24
# In any script, speech makes about 15 bytes of UTF-8 a second.
_MIN_BYTES_PER_SECOND, _MAX_HALVINGS = 4, 2
# The main track is heard first, unless speech on another is more probable by this much.
_PROBABILITY_TOLERANCE = 0.05


class _Window(NamedTuple):
    """The `stretches` [n, 2] that Whisper hears as one sound, and the samples of each."""

    stretches: Floats
    parts: list[Floats]


class Transcriber:
    """Transcribes any number of videos. `source` names a multilingual Whisper, or its folder."""

    def __init__(
        self, source: str, device: str, cache: Cache, precision: Precision = "reduced"
    ) -> None:
        self._source, self._device, self._cache = source, device, cache
        self._precision = precision

    def transcribe(self, video: ScannedVideo) -> list[Passage]:
        """Empty if nobody speaks."""
        if not (voices := _voices(video, self._cache)):
            return []
        key = ("speech", _VERSION, video.digest, self._model.identity)
        if (stored := self._cache.load(*key)) is None:
            passages = _transcribe_voices(video.path, voices, self._whisper)
            stored = {
                "times": np.reshape([passage[:2] for passage in passages], (-1, 2)),
                "texts": np.array([passage.text for passage in passages], str),
            }
            self._cache.store(stored, *key)
        pairs = zip(stored["times"].tolist(), stored["texts"].tolist(), strict=True)
        return [Passage(start, end, text) for (start, end), text in pairs]

    @cached_property
    def _model(self) -> PretrainedEncoder:
        return PretrainedEncoder(
            self._source, self._device, self._cache, "speech", precision=self._precision
        )

    @cached_property
    def _whisper(self) -> "Whisper":
        from stepline.features.speech.whisper import Whisper
        from stepline.features.speech.whisper_tokens import WhisperNetwork

        return Whisper(
            WhisperNetwork(self._model.folder, self._device, self._precision == "reduced")
        )


def _voices(video: ScannedVideo, cache: Cache) -> list[Voice]:
    if (stored := cache.load("voices", _VERSION, video.digest)) is None:
        voices = find_voices(video.path, video.changes.duration_seconds)
        stored = {f"times {at}": voice.times for at, voice in enumerate(voices)}
        stored["channels"] = np.array([voice.channel for voice in voices], int)
        stored["probabilities"] = np.array([voice.probability for voice in voices])
        cache.store(stored, "voices", _VERSION, video.digest)
    return [
        Voice(Channel(*channel), stored[f"times {at}"], float(stored["probabilities"][at]))
        for at, channel in enumerate(stored["channels"].tolist())
    ]


def _transcribe_voices(video: Path, voices: list[Voice], whisper: "Whisper") -> list[Passage]:
    """The clearest voice, and others while that is silent, as when each speaker has a channel."""
    passages: list[Passage] = []
    for voice in _clearest_first(voices):
        starts, ends = np.reshape([passage[:2] for passage in passages], (-1, 2)).T
        is_heard = ((voice.times[:, :1] < ends) & (voice.times[:, 1:] > starts)).any(axis=1)
        if (unheard := voice._replace(times=voice.times[~is_heard])).is_long_enough:
            passages += _transcribe_voice(video, unheard, whisper)
    return sorted(passages)


def _clearest_first(voices: list[Voice]) -> list[Voice]:
    """Those that are about as clear as the clearest keep their order."""
    clear_enough = max(voice.probability for voice in voices) - _PROBABILITY_TOLERANCE
    return sorted(voices, key=lambda voice: -min(voice.probability, clear_enough))


def _windows(times: Floats) -> list[Floats]:
    """The stretches [n, 2] of each window. Long silences between them are left out."""
    # Where two margins would overlap, they meet half way.
    limits = np.r_[0, (times[:-1, 1] + times[1:, 0]) / 2, np.inf]
    starts = np.maximum(times[:, 0] - _MARGIN_SECONDS, limits[:-1])
    ends = np.minimum(times[:, 1] + _MARGIN_SECONDS, limits[1:])
    windows: list[list[tuple[float, float]]] = [[]]
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        if windows[-1] and np.diff(windows[-1]).sum() + end - start > _WINDOW_SECONDS:
            windows.append([])
        windows[-1].append((start, end))
    return [np.array(window) for window in windows]


def _transcribe_voice(video: Path, voice: Voice, whisper: "Whisper") -> Iterator[Passage]:
    times, counts = _windows(voice.times), list[int]()
    windows = _with_samples(video, voice.channel, times)
    with progress_bar("Transcribing speech", len(times)) as report:

        def report_more(count: int) -> None:
            counts.append(count)
            report(min(sum(counts), len(times)))

        while some := list(islice(windows, _WINDOWS_AT_ONCE)):
            yield from _transcribe_windows(
                partial(whisper, report=report_more), some, _MAX_HALVINGS
            )


def _transcribe_windows(
    whisper: Callable[[list[Floats]], list[list[Passage]]], windows: list[_Window], halvings: int
) -> Iterator[Passage]:
    """Whisper may give one of several like sentences, and stretch it over the time of all."""
    heard, halves = whisper([np.concatenate(window.parts) for window in windows]), []
    for (stretches, parts), passages in zip(windows, heard, strict=True):
        most_seconds = [len(passage.text.encode()) / _MIN_BYTES_PER_SECOND for passage in passages]
        if (
            passages
            and halvings
            and len(parts) > 1
            and sum(most_seconds) < np.diff(stretches).sum()
        ):
            sides = (slice(len(parts) // 2), slice(len(parts) // 2, None))
            halves += [_Window(stretches[side], parts[side]) for side in sides]
            continue
        for passage, longest in zip(passages, most_seconds, strict=True):
            timed = _on_the_clock(passage, stretches)
            yield timed._replace(end=min(timed.end, timed.start + longest))
    if halves:
        yield from _transcribe_windows(whisper, halves, halvings - 1)


def _with_samples(video: Path, channel: Channel, windows: list[Floats]) -> Iterator[_Window]:
    blocks, held, held_from = channel_blocks(video, channel), np.empty(0, np.float32), 0
    for stretches in windows:
        parts = []
        for first, end in (stretches * SAMPLES_PER_SECOND).astype(int).tolist():
            while held_from + len(held) < end and (block := next(blocks, None)) is not None:
                passed = min(max(first - held_from, 0), len(held))
                held, held_from = np.concatenate([held[passed:], block]), held_from + passed
            parts.append(held[max(first - held_from, 0) : end - held_from])
        yield _Window(stretches, parts)


def _on_the_clock(passage: Passage, stretches: Floats) -> Passage:
    """Whisper's times are loose, so a passage keeps to the stretches that it mostly covers."""
    lengths = stretches[:, 1] - stretches[:, 0]
    offsets = lengths.cumsum() - lengths
    inside = np.clip(np.array(passage[:2]) - offsets[:, None], 0, lengths[:, None])
    covered = inside[:, 1] - inside[:, 0]
    kept = np.flatnonzero(covered >= np.minimum(np.minimum(lengths / 2, 1.0), covered.max()))
    times = stretches[:, :1] + inside
    return Passage(
        times[kept[0], 0], max(times[kept[-1], 1], times[kept[0], 0] + 0.1), passage.text
    )
