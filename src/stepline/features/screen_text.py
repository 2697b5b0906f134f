"""What is written in a video's frames. More than a few are read only if those have text."""

import json
import logging
import math
import re
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.devices import core_count
from stepline._support.progress import counted, progress_bar
from stepline.media.captions import Passage
from stepline.media.ocr import READABLE_SCRIPTS, FrameText, has_real_word, ocr_engine, read_frame
from stepline.media.sampling import Bins, merged_bins
from stepline.media.scan import ScannedVideo

_logger = logging.getLogger(__name__)

# Part of the cache key: raise it when frames are read differently.
_VERSION = 3
_FRAME_PX = 640
_PROBE_COUNT, _MIN_PROBES_WITH_TEXT = 6, 2
_MIN_FRAMES = 16
_MIN_DOUBT = 0.3
# Each bin is compared with each, so those of a shift are merged.
_MAX_BINS = 3000
# Frames this alike (1 - cosine) are taken to show the same words.
_SAME_DISTANCE = 0.05
# A line in more of the frames than this is a logo or a menu bar.
_MAX_LINE_SHARE = 0.6
_MIN_LETTERS = 3
_NUMBER = re.compile(r"\d+")


def read_screen(
    video: ScannedVideo,
    bins: Bins,
    embeddings: Floats,
    frame_limit: int,
    cache: Cache,
    is_of_use: Callable[[list[list[str]]], bool] = any,
    doubts: Floats | None = None,
) -> list[Passage]:
    """Each line of text for as long as it stays. `embeddings` [T, D] are the bins' rows.

    It is empty unless the text in a first few frames `is_of_use`. If it is known how
    doubtful each bin is, those frames are taken from the bins with `doubts` [T].
    """
    if not frame_limit:
        return []
    is_open = np.ones(len(embeddings), bool) if doubts is None else doubts > _MIN_DOUBT
    if len(embeddings) > _MAX_BINS:
        merged = merged_bins(bins, _MAX_BINS, math.inf)
        kept = np.searchsorted(bins.sample_times, merged.sample_times)
        bins, embeddings, is_open = merged, embeddings[kept], is_open[kept]
    if not len(open_bins := np.flatnonzero(is_open)):
        return []
    embeddings = unit_rows(embeddings)
    distances = 1 - embeddings @ embeddings.T
    limit = max(frame_limit, _MIN_FRAMES)
    chosen = _most_distinct(distances, limit)
    probes = open_bins[
        _most_distinct(distances[np.ix_(open_bins, open_bins)], _PROBE_COUNT)
    ].tolist()
    probed = _read(video, bins.sample_times[probes], cache)
    with_text = [time_bin for time_bin, text in zip(probes, probed, strict=True) if text.lines]
    cards = _like_cards(distances[with_text])
    if len(with_text) < _MIN_PROBES_WITH_TEXT:
        if len(cards) < _MIN_PROBES_WITH_TEXT:
            _warn_of_other_script(video, probed)
            return []
        chosen = probes
    chosen = list(dict.fromkeys([*probes, *cards, *chosen]))[:limit]
    if not is_of_use([_wordings(text.lines) for text in probed]):
        # A title card is among the probes only once, and that one may be the video's own title.
        probed += _read(video, bins.sample_times[cards[:_PROBE_COUNT]], cache)
        if not is_of_use([_wordings(text.lines) for text in probed]):
            _warn_of_other_script(video, probed)
            return []
    texts = _read(video, bins.sample_times[chosen], cache)
    _warn_of_other_script(video, texts)
    read = [text.lines for text in texts]
    if sum(text.has_other_script for text in texts) >= _MIN_PROBES_WITH_TEXT:
        read = [list(filter(has_real_word, lines)) for lines in read]
    fixtures = _fixtures(read)
    # Cards with other words look the same, so a frame of the same shot comes first.
    shots = np.append(0, distances.diagonal(1) > 2 * _SAME_DISTANCE).cumsum()
    is_other_shot = shots[:, None] != shots[chosen]
    nearest = (distances[:, chosen] + _SAME_DISTANCE * is_other_shot).argmin(axis=1)
    nearest[distances[:, chosen].min(axis=1) > 2 * _SAME_DISTANCE] = -1
    passages = []
    for frame, run in groupby(range(len(nearest)), key=lambda time_bin: nearest[time_bin]):
        bin_indices = list(run)
        start, end = bins.edges[[bin_indices[0], bin_indices[-1] + 1]].tolist()
        lines = [line for line in read[frame] if line not in fixtures] if frame >= 0 else []
        passages += [Passage(start, end, text) for text in _wordings(lines)]
    return passages


def _fixtures(read: list[list[str]]) -> set[str]:
    """The lines of logos and menus. A lasting "Step 2" is none, if "Step 3" comes too."""
    counts = Counter(line for lines in read for line in set(lines))
    forms = Counter(_NUMBER.sub("0", line) for line in counts)
    usual = (line for line, count in counts.items() if count > max(_MAX_LINE_SHARE * len(read), 1))
    return {line for line in usual if forms[_NUMBER.sub("0", line)] == 1}


def _wordings(lines: list[str]) -> list[str]:
    """A sentence may run over several lines, or be one line among many."""
    return list(dict.fromkeys(filter(None, [*lines, " ".join(lines)])))


def _warn_of_other_script(video: ScannedVideo, texts: list[FrameText]) -> None:
    if any(text.has_other_script for text in texts):
        message = "%s: some text on screen cannot be read, and is not used (%s)"
        _logger.warning(message, video.path, READABLE_SCRIPTS)


def _like_cards(distances: Floats) -> list[int]:
    """The bins at which a picture with text suddenly appears, by `distances` [N, T] to N such.

    Title cards differ only in their words, so the most distinct frames hold just one of them.
    """
    before = np.pad(distances[:, :-1], ((0, 0), (1, 0)), constant_values=np.inf)
    appears = (distances < 2 * _SAME_DISTANCE) & (before > 4 * _SAME_DISTANCE)
    return np.flatnonzero(appears.any(axis=0)).tolist()


def _most_distinct(distances: Floats, limit: int) -> list[int]:
    """Each next frame is the one least like those chosen, so a brief title is not left out."""
    chosen = [int(distances.sum(axis=1).argmin())]
    nearest = distances[chosen[0]]
    while len(chosen) < limit and nearest.max() > _SAME_DISTANCE / 5:
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return chosen


def _read(video: ScannedVideo, times: Floats, cache: Cache) -> list[FrameText]:
    key = (_VERSION, _FRAME_PX, video.digest)
    stored = cache.load("screens", *key)
    known = dict(json.loads(str(stored["frames"]))) if stored else {}
    done = 0
    if missing := sorted(set(times.tolist()) - known.keys()):
        with (
            progress_bar(
                f"Reading text in {counted(len(missing), 'frame')}", len(missing)
            ) as report,
            # Much of the reading runs on one core, so two frames are read at once.
            ThreadPoolExecutor(min(core_count(), 2)) as pool,
        ):
            # Or each thread would load one.
            ocr_engine(False)
            frames = video.pictures_at(missing, _FRAME_PX)
            while some := list(islice(frames, _PROBE_COUNT)):
                for text in pool.map(read_frame, some):
                    known[missing[done]] = text
                    report(done := done + 1)
        cache.store({"frames": np.array(json.dumps(list(known.items())))}, "screens", *key)
    texts = [FrameText(*known[at]) for at in times.tolist()]
    return [text._replace(lines=list(filter(_has_letters, text.lines))) for text in texts]


def _has_letters(line: str) -> bool:
    return sum(map(str.isalpha, line)) >= _MIN_LETTERS - (not line.isascii())
