"""Telling a drone's, a dashcam's or a camcorder's telemetry from subtitles of speech."""

import re
from collections import Counter

import numpy as np

from stepline.media.captions import Passage

_NUMBER, _WORD = re.compile(r"\d+"), re.compile(r"[^\W\d_]+")
_MIN_READINGS = 3
# Runs of digits: a position or a date and time has many, and a time of day has a few.
_MANY_NUMBERS, _FEW_NUMBERS = 6, 3
_MAX_TICK_SECONDS, _MIN_TICKS = 1.1, 10


def is_telemetry(passages: list[Passage]) -> bool:
    """Whether the passages repeat one template with changing numbers.

    "Step 1", "Step 2" and "Step 3" do that too. So the fewer numbers a passage has, the more
    regular and frequent the passages must be.
    """
    if len(passages) < _MIN_READINGS:
        return False
    numbers = np.median([len(_NUMBER.findall(passage.text)) for passage in passages])
    if not numbers or not _share_their_labels(passages):
        return False
    intervals = np.diff([passage.start for passage in passages])
    period = np.median(intervals)
    is_regular = np.mean(abs(intervals - period) <= period / 10) > 0.75
    is_ticking = period <= _MAX_TICK_SECONDS and len(passages) >= _MIN_TICKS
    return bool(
        numbers >= _MANY_NUMBERS or (is_regular and (numbers >= _FEW_NUMBERS or is_ticking))
    )


def _share_their_labels(passages: list[Passage]) -> bool:
    """Whether most of their text is numbers, and words that most of them have."""
    words = [set(_WORD.findall(passage.text)) for passage in passages]
    counts = Counter(word for passage_words in words for word in passage_words)
    labels = sum(count for count in counts.values() if count > len(passages) / 2)
    numbers = sum(len(_NUMBER.findall(passage.text)) for passage in passages)
    return labels + numbers >= 2 * (counts.total() - labels)
