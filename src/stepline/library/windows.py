"""Choosing video, window and steps together, among all runs of steps of all candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from stepline._support.arrays import Floats
from stepline.library.clues import NO_FIT, Clue
from stepline.library.storage.entry import Entry

# A step's words or picture mostly show its result. The other reading costs this much.
_OTHER_READING_NATS = 3.0
# A frame loses this much for lying a whole step away from the boundary that it stands for.
_NATS_A_STEP_AWAY = 4.0
# A state is best seen as the step before it ends.
_RESULT_LEAD_STEPS = 0.15
_NATS_A_STEP = 0.05
# A sentence fits any frame of the same kind of scene. Where steps have texts, those decide.
_SEEN_SHARE_BESIDE_TEXTS, _SEEN_NATS_BESIDE_TEXTS, _MAX_SEEN_NATS = 0.2, -6.0, 8.0
# A window that fits this much worse than its halves do elsewhere is no answer to the question.
_MAX_REGRET_NATS = 4.0
_MAX_SHARED_SHARE = 0.5


class Window(NamedTuple):
    """The takes `first` to `last` of a video, both included."""

    entry: Entry
    first: int
    last: int
    confidence: float


def best_windows(
    entries: Sequence[Entry], start: Clue, goal: Clue, step_count: int | None, limit: int
) -> list[Window]:
    """The best first. None unless both halves fit, in this order, better than nothing does."""
    entries = [entry for entry in entries if entry.takes]
    fits = [(_boundary_fits(own, start)[:-1], _boundary_fits(own, goal)[1:]) for own in entries]
    if not fits:
        return []
    # Pairs in the wrong order or of the wrong length count here, and so lower the confidence.
    total = logsumexp([logsumexp(starts) + logsumexp(goals) for starts, goals in fits])
    peak = max(starts.max() + goals.max() for starts, goals in fits)
    options = []
    for entry, (starts, goals) in zip(entries, fits, strict=True):
        counts = np.arange(len(goals)) - np.arange(len(starts))[:, None] + 1
        scores, weaker = starts[:, None] + goals, np.minimum(starts[:, None], goals)
        is_possible = counts > 0 if step_count is None else counts == step_count
        is_answer = is_possible & (weaker > 0) & (scores > peak - _MAX_REGRET_NATS)
        for first, last in np.argwhere(is_answer).tolist():
            score = scores[first, last] - _NATS_A_STEP * (last - first)
            confidence = np.exp(score - total) * expit(weaker[first, last])
            options.append(Window(entry, first, last, float(confidence)))
    chosen: list[Window] = []
    for option in sorted(options, key=lambda own: -own.confidence):
        twin = next((at for at, own in enumerate(chosen) if _are_alike(own, option)), None)
        if twin is not None:
            chosen[twin] = chosen[twin]._replace(
                confidence=chosen[twin].confidence + option.confidence
            )
        elif len(chosen) < limit:
            chosen.append(option)
    return sorted(chosen, key=lambda own: -own.confidence)


def _boundary_fits(entry: Entry, clue: Clue) -> Floats:
    """[n + 1] for the state before each of n takes, and the one after the last."""
    takes = entry.takes
    steps = clue.step_fits(entry.vectors)[[take.step for take in takes]]
    as_result, as_beginning = np.append(NO_FIT, steps), np.append(steps, NO_FIT)
    if clue.says_not_yet:
        as_result, as_beginning = as_beginning, as_result
    named = np.maximum(as_result, as_beginning - _OTHER_READING_NATS)

    # Each frame's place, counted in takes. A pause between two lies on their boundary.
    times = np.maximum.accumulate([at for _, span in takes for at in (span.start, span.end)])
    places = np.interp(entry.vectors.times, times, (np.arange(len(times)) + 1) // 2)
    away = np.abs(places + _RESULT_LEAD_STEPS - np.arange(len(takes) + 1)[:, None])
    seen = (clue.frame_fits(entry.vectors) - _NATS_A_STEP_AWAY * away).max(axis=1)
    if clue.text is not None and entry.vectors.sentences.any():
        seen = np.clip(seen, -_MAX_SEEN_NATS, _MAX_SEEN_NATS)
        return np.logaddexp(named + _SEEN_SHARE_BESIDE_TEXTS * seen, seen + _SEEN_NATS_BESIDE_TEXTS)
    return np.logaddexp(named, seen)


def _are_alike(one: Window, other: Window) -> bool:
    shared = min(one.last, other.last) - max(one.first, other.first) + 1
    whole = max(one.last, other.last) - min(one.first, other.first) + 1
    return one.entry is other.entry and shared / whole > _MAX_SHARED_SHARE
