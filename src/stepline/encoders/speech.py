"""What is said in a video. Whisper loads only if something sounds like speech."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from stepline._arrays import Floats
from stepline._cache import Cache
from stepline._progress import progress_bar
from stepline.encoders.pretrained import PretrainedEncoder
from stepline.media.scan import ScannedVideo
from stepline.media.sound import SAMPLES_PER_SECOND, sound_blocks, speech_like_times
from stepline.media.subtitles import Passage

DEFAULT_LISTENER = "openai/whisper-base"

# Part of the cache keys: raise it when sound is cut or filtered differently.
_VERSION = 2
_WINDOW_SECONDS, _MARGIN_SECONDS = 28.0, 0.25
_MIN_SPEECH_SECONDS = 1.0
# After this many windows without a word, only every so many are tried, until one has words.
_PATIENCE_WINDOWS, _PROBE_STRIDE = 2, 6
# In any script, speech makes about 15 bytes of UTF-8 a second.
_MIN_BYTES_PER_SECOND, _MAX_HALVINGS = 4, 2


def transcribe(video: ScannedVideo, listener: str, device: str, cache: Cache) -> list[Passage]:
    """By `listener`, the name or folder of a multilingual Whisper."""
    if (stored := cache.load("voices", _VERSION, video.digest)) is None:
        stored = {"times": speech_like_times(sound_blocks(video.path))}
        cache.store(stored, "voices", _VERSION, video.digest)
    if np.diff(stored["times"]).sum() < _MIN_SPEECH_SECONDS:
        return []
    model = PretrainedEncoder(listener, device, cache, ["whisper"])
    windows = _windows(stored["times"])
    if (stored := cache.load("speech", _VERSION, video.digest, model.identity)) is None:
        passages = list(_heard(video.path, windows, model.folder, device))
        times, texts = [own[:2] for own in passages], [own.text for own in passages]
        stored = {"times": np.reshape(times, (-1, 2)), "texts": np.array(texts, str)}
        cache.store(stored, "speech", _VERSION, video.digest, model.identity)
    pairs = zip(stored["times"].tolist(), stored["texts"].tolist(), strict=True)
    return [Passage(start, end, text) for (start, end), text in pairs]


def _windows(times: Floats) -> list[Floats]:
    """The stretches [n, 2] of each window. Long silences between them are left out."""
    pieces = [
        (max(at - _MARGIN_SECONDS, 0), min(at + _WINDOW_SECONDS, end) + _MARGIN_SECONDS)
        for start, end in times.tolist()
        for at in np.arange(start, end, _WINDOW_SECONDS)
    ]
    windows: list[list[tuple[float, float]]] = [[]]
    for start, end in pieces:
        start = max(start, windows[-1][-1][1]) if windows[-1] else start
        if windows[-1] and np.diff(windows[-1]).sum() + end - start > _WINDOW_SECONDS + 1:
            windows.append([])
        windows[-1].append((start, end))
    return [np.array(own) for own in windows]


def _heard(video: Path, windows: list[Floats], folder: Path, device: str) -> Iterator[Passage]:
    from stepline.encoders.whisper import Whisper

    whisper, misses = Whisper(folder, device), 0
    with progress_bar("Listening for speech", len(windows)) as report:
        for done, (stretches, parts) in enumerate(_with_samples(video, windows), 1):
            is_tried = misses < _PATIENCE_WINDOWS or misses % _PROBE_STRIDE == 0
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
    most_seconds = [len(own.text.encode()) / _MIN_BYTES_PER_SECOND for own in passages]
    if passages and halvings and len(parts) > 1 and sum(most_seconds) < np.diff(stretches).sum():
        halves = (slice(len(parts) // 2), slice(len(parts) // 2, None))
        return [
            own
            for half in halves
            for own in _listened(whisper, stretches[half], parts[half], halvings - 1)
        ]
    timed = (_on_the_clock(own, stretches) for own in passages)
    return [
        own._replace(end=min(own.end, own.start + longest))
        for own, longest in zip(timed, most_seconds, strict=True)
    ]


def _with_samples(video: Path, windows: list[Floats]) -> Iterator[tuple[Floats, list[Floats]]]:
    blocks, held, held_from = sound_blocks(video), np.empty(0, np.float32), 0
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
