"""Where a video's spoken words come from, short of recognising them."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from stepline._support.cache import Cache
from stepline._support.times import format_clock
from stepline.errors import InputError
from stepline.media.captions import Passage, as_sentences
from stepline.media.subtitles import embedded_subtitles, read_subtitles, subtitles_beside
from stepline.media.telemetry import is_telemetry
from stepline.media.timecodes import on_video_clock, subtitle_origin_seconds
from stepline.media.video import check_video
from stepline.timeline import Video

_logger = logging.getLogger(__name__)

_CACHE_KIND, _VERSION = "transcripts", 1


def fitting_subtitles(
    video: Path, duration_seconds: float, given: list[Passage] | None = None
) -> list[Passage]:
    """The first subtitles that fit: given, beside the video or inside it. Empty if none do."""
    fitted = (
        _fitted(passages, source, video, duration_seconds)
        for source, passages in _subtitles(video, given)
    )
    return next(filter(None, fitted), [])


def keep_transcript(passages: list[Passage], video_digest: str, cache: Cache) -> None:
    """Keep the words that were used for a video, whatever their source, for `known_sentences`."""
    if passages and passages != _kept_transcript(video_digest, cache):
        times, texts = [one[:2] for one in passages], [one.text for one in passages]
        arrays = {"times": np.array(times, float), "texts": np.array(texts, str)}
        cache.store(arrays, _CACHE_KIND, _VERSION, video_digest)


def known_sentences(video: Video, cache: Cache) -> list[Passage]:
    """What is said: as it was last used, or else by the video's subtitles. No model is run."""
    passages = _kept_transcript(video.sha256, cache)
    if not passages and video.path:
        with suppress(InputError):
            check_video(video.path)
            passages = fitting_subtitles(video.path, video.duration)
    return as_sentences(passages)


def _kept_transcript(video_digest: str | None, cache: Cache) -> list[Passage]:
    if (stored := cache.load(_CACHE_KIND, _VERSION, video_digest)) is None:
        return []
    pairs = zip(stored["times"].tolist(), stored["texts"].tolist(), strict=True)
    return [Passage(start, end, text) for (start, end), text in pairs]


def _subtitles(video: Path, given: list[Passage] | None) -> Iterator[tuple[str, list[Passage]]]:
    """Each source's name for messages, and its passages, the most trusted first."""
    if given:
        yield f"the subtitles given for {video}", given
    tried: list[Path] = []
    while file := subtitles_beside(video, tried):
        tried.append(file)
        try:
            yield str(file), read_subtitles(file)
        except InputError as error:
            _logger.warning("%s; going on without it", error)
    if embedded := embedded_subtitles(video):
        yield f"the subtitles inside {video}", embedded


def _fitted(passages: list[Passage], source: str, video: Path, duration: float) -> list[Passage]:
    """On the video's clock. Empty, with a warning, if they cannot be its speech."""
    if is_telemetry(passages):
        _logger.warning("%s: a camera's readings, not speech; going on without them", source)
        return []
    if origin := subtitle_origin_seconds(passages, video, duration):
        _logger.warning(
            "%s: the times count from the time code %s, and were shifted to the video's start",
            *(source, format_clock(origin)),
        )
    fitted = on_video_clock(passages, origin, duration)
    if len(fitted) < len(passages) / 2:
        _logger.warning(
            "%s: the times run from %s to %s, outside the video, which ends at %s; %s",
            source,
            *map(format_clock, (max(passages[0].start, 0), max(passages[-1].end, 0), duration)),
            f"using {len(fitted)} of {len(passages)}" if fitted else "going on without them",
        )
    return fitted
