"""What is said in a video. Whisper loads only if something sounds like speech."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.progress import progress_bar
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.speech.voices import Channel, Voice, channel_blocks, find_voices
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo
from stepline.media.sound import SAMPLES_PER_SECOND

if TYPE_CHECKING:
    from stepline.features.speech.whisper import Whisper

DEFAULT_RECOGNISER = "openai/whisper-base"

# Part of the cache keys: raise it when sound is cut, filtered or decoded differently.
_VERSION = 3
_WINDOW_SECONDS, _MARGIN_SECONDS = 29.0, 0.25
# After this many windows without a word, only every so many are tried, until one has words.
_PATIENCE_WINDOWS, _PROBE_STRIDE = 2, 6
# In any script, speech makes about 15 bytes of UTF-8 a second.
_MIN_BYTES_PER_SECOND, _MAX_HALVINGS = 4, 2
# Of Whisper's confidence, between what it makes up for music and what it gives to speech.
_MIN_CONFIDENCE = 0.35
# The main track is heard first, unless another is clearer by this much.
_CONFIDENCE_TOLERANCE = 0.05


def transcribe(video: ScannedVideo, recogniser: str, device: str, cache: Cache) -> list[Passage]:
    """By `recogniser`, the name or folder of a multilingual Whisper."""
    if not (voices := _voices(video, cache)):
        return []
    model = PretrainedEncoder(recogniser, device, cache, "speech")
    if (stored := cache.load("speech", _VERSION, video.digest, model.identity)) is None:
        from stepline.features.speech.whisper import Whisper

        passages = _heard_on_all(video.path, voices, Whisper(model.folder, device))
        stored = {
            "times": np.reshape([passage[:2] for passage in passages], (-1, 2)),
            "texts": np.array([passage.text for passage in passages], str),
        }
        cache.store(stored, "speech", _VERSION, video.digest, model.identity)
    pairs = zip(stored["times"].tolist(), stored["texts"].tolist(), strict=True)
    return [Passage(start, end, text) for (start, end), text in pairs]


def _voices(video: ScannedVideo, cache: Cache) -> list[Voice]:
    if (stored := cache.load("voices", _VERSION, video.digest)) is None:
        voices = find_voices(video.path)
        stored = {f"times {at}": voice.times for at, voice in enumerate(voices)}
        stored["channels"] = np.array([voice.channel for voice in voices], int)
        cache.store(stored, "voices", _VERSION, video.digest)
    return [
        Voice(Channel(*channel), stored[f"times {at}"])
        for at, channel in enumerate(stored["channels"].tolist())
    ]


def _heard_on_all(video: Path, voices: list[Voice], whisper: "Whisper") -> list[Passage]:
    """The clearest voice, and others while that is silent, as when each speaker has a channel."""
    passages: list[Passage] = []
    for channel, times in _clearest_first(video, voices, whisper) if voices[1:] else voices:
        starts, ends = np.reshape([passage[:2] for passage in passages], (-1, 2)).T
        is_heard = ((times[:, :1] < ends) & (times[:, 1:] > starts)).any(axis=1)
        voice = Voice(channel, times[~is_heard])
        if voice.may_speak:
            passages += _heard(video, voice, whisper)
    return sorted(passages)


def _clearest_first(video: Path, voices: list[Voice], whisper: "Whisper") -> list[Voice]:
    """Without those that are music or noise, unless all seem to be. Only Whisper can tell."""
    confidences = []
    with progress_bar("Looking for the voice", len(voices)) as report:
        for done, voice in enumerate(voices, 1):
            confidences.append(_confidence(video, voice, whisper))
            report(done)
    best = max(confidences)
    first = next(
        at for at, value in enumerate(confidences) if value >= best - _CONFIDENCE_TOLERANCE
    )
    others = [
        at for at, value in enumerate(confidences) if at != first and value >= _MIN_CONFIDENCE
    ]
    return [voices[at] for at in [first, *others]]


def _confidence(video: Path, voice: Voice, whisper: "Whisper") -> float:
    """Of the first probed window that has speech, or else of the likeliest."""
    windows = _windows(voice.times)
    probes = [window for at, window in enumerate(windows) if _is_tried(misses=at)]
    best = 0.0
    for _, parts in _with_samples(video, voice.channel, probes):
        if (best := max(best, whisper.confidence(np.concatenate(parts)))) >= _MIN_CONFIDENCE:
            break
    return best


def _is_tried(misses: int) -> bool:
    return misses < _PATIENCE_WINDOWS or misses % _PROBE_STRIDE == 0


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


def _heard(video: Path, voice: Voice, whisper: "Whisper") -> Iterator[Passage]:
    windows, misses = _windows(voice.times), 0
    with progress_bar("Listening for speech", len(windows)) as report:
        for done, (stretches, parts) in enumerate(_with_samples(video, voice.channel, windows), 1):
            is_tried = _is_tried(misses)
            passages = _listened(whisper, stretches, parts, _MAX_HALVINGS) if is_tried else []
            misses = 0 if passages else misses + 1
            yield from passages
            report(done)


def _listened(
    whisper: Callable[[Floats], list[Passage]],
    stretches: Floats,
    parts: list[Floats],
    halvings: int,
) -> list[Passage]:
    """Whisper may give one of several like sentences, and stretch it over the time of all."""
    passages = whisper(np.concatenate(parts))
    most_seconds = [len(passage.text.encode()) / _MIN_BYTES_PER_SECOND for passage in passages]
    if passages and halvings and len(parts) > 1 and sum(most_seconds) < np.diff(stretches).sum():
        halves = (slice(len(parts) // 2), slice(len(parts) // 2, None))
        return [
            passage
            for half in halves
            for passage in _listened(whisper, stretches[half], parts[half], halvings - 1)
        ]
    timed = (_on_the_clock(passage, stretches) for passage in passages)
    return [
        passage._replace(end=min(passage.end, passage.start + longest))
        for passage, longest in zip(timed, most_seconds, strict=True)
    ]


def _with_samples(
    video: Path, channel: Channel, windows: list[Floats]
) -> Iterator[tuple[Floats, list[Floats]]]:
    blocks, held, held_from = channel_blocks(video, channel), np.empty(0, np.float32), 0
    for stretches in windows:
        parts = []
        for first, end in (stretches * SAMPLES_PER_SECOND).astype(int).tolist():
            while held_from + len(held) < end and (block := next(blocks, None)) is not None:
                passed = min(max(first - held_from, 0), len(held))
                held, held_from = np.concatenate([held[passed:], block]), held_from + passed
            parts.append(held[max(first - held_from, 0) : end - held_from])
        yield stretches, parts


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
