"""Planning by retrieval: scoring every run of steps in every candidate video."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from stepline._support.arrays import Floats
from stepline.library.clues import NO_FIT, Clue
from stepline.library.storage.entry import Entry

# A step's text or picture usually shows its result. Matching it to the state before the step costs
# this much.
_AS_BEGINNING_NATS = 3.0
# A frame's fit to a step boundary falls by this much for each step of distance from it.
_NATS_A_STEP_AWAY = 4.0
# A state is best seen as the step before it ends.
_RESULT_LEAD_STEPS = 0.15
_NATS_A_STEP = 0.05
# A sentence fits any frame of the same kind of scene, so steps' texts outweigh the frames.
_FRAME_SHARE_BESIDE_TEXTS, _FRAME_NATS_BESIDE_TEXTS, _MAX_FRAME_NATS = 0.2, -6.0, 8.0
# A window is dropped if it scores this far below the best start plus the best goal of any video.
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
    """The best windows first. Empty unless a start and a later goal both have positive fits."""
    entries = [entry for entry in entries if entry.takes]
    fits = [
        (_boundary_fits(entry, start)[:-1], _boundary_fits(entry, goal)[1:]) for entry in entries
    ]
    if not fits:
        return []
    # Pairs in the wrong order or of the wrong length count here, and so lower the confidence.
    totals = []
    for entry, (starts, goals) in zip(entries, fits, strict=True):
        cycles = np.array([span.cycle for _, span in entry.takes])
        inside = (cycles == number for number in np.unique(cycles))
        totals += [logsumexp(starts[is_in]) + logsumexp(goals[is_in]) for is_in in inside]
    total = logsumexp(totals)
    peak = max(starts.max() + goals.max() for starts, goals in fits)
    options = []
    for entry, (starts, goals) in zip(entries, fits, strict=True):
        counts = np.arange(len(goals)) - np.arange(len(starts))[:, None] + 1
        scores, weaker = starts[:, None] + goals, np.minimum(starts[:, None], goals)
        is_possible = counts > 0 if step_count is None else counts == step_count
        cycles = np.array([span.cycle for _, span in entry.takes])
        # From one cycle into the next, the work would go backwards.
        is_possible &= cycles[:, None] == cycles
        is_answer = is_possible & (weaker > 0) & (scores > peak - _MAX_REGRET_NATS)
        for first, last in np.argwhere(is_answer).tolist():
            score = scores[first, last] - _NATS_A_STEP * (last - first)
            confidence = np.exp(score - total) * expit(weaker[first, last])
            options.append(Window(entry, first, last, float(confidence)))
    chosen: list[Window] = []
    for option in sorted(options, key=lambda window: -window.confidence):
        duplicate = next(
            (index for index, window in enumerate(chosen) if _are_alike(window, option)), None
        )
        if duplicate is not None:
            chosen[duplicate] = chosen[duplicate]._replace(
                confidence=chosen[duplicate].confidence + option.confidence
            )
        elif len(chosen) < limit:
            chosen.append(option)
    return sorted(chosen, key=lambda window: -window.confidence)


def _boundary_fits(entry: Entry, clue: Clue) -> Floats:
    """[n + 1] the clue's fit to the state before each of n takes, and after the last."""
    takes = entry.takes
    step_fits = clue.step_fits(entry.vectors)[[take.step for take in takes]]
    as_result, as_beginning = np.append(NO_FIT, step_fits), np.append(step_fits, NO_FIT)
    if clue.says_not_yet:
        as_result, as_beginning = as_beginning, as_result
    by_step = np.maximum(as_result, as_beginning - _AS_BEGINNING_NATS)

    # Each frame's position, counted in takes. A pause between two takes lies on their boundary.
    times = np.maximum.accumulate([time for _, span in takes for time in (span.start, span.end)])
    positions = np.interp(entry.vectors.times, times, (np.arange(len(times)) + 1) // 2)
    away = np.abs(positions + _RESULT_LEAD_STEPS - np.arange(len(takes) + 1)[:, None])
    by_frame = (clue.frame_fits(entry.vectors) - _NATS_A_STEP_AWAY * away).max(axis=1)
    if clue.text is not None and entry.vectors.sentences.any():
        by_frame = np.clip(by_frame, -_MAX_FRAME_NATS, _MAX_FRAME_NATS)
        return np.logaddexp(
            by_step + _FRAME_SHARE_BESIDE_TEXTS * by_frame, by_frame + _FRAME_NATS_BESIDE_TEXTS
        )
    return np.logaddexp(by_step, by_frame)


def _are_alike(one: Window, other: Window) -> bool:
    """Much the same takes, or the same steps in another cycle."""
    if one.entry is not other.entry:
        return False
    (steps, spans), (other_steps, other_spans) = (
        zip(*window.entry.takes[window.first : window.last + 1], strict=True)
        for window in (one, other)
    )
    if spans[0].cycle != other_spans[0].cycle:
        return len({*steps} & {*other_steps}) / len({*steps, *other_steps}) > _MAX_SHARED_SHARE
    shared = min(one.last, other.last) - max(one.first, other.first) + 1
    whole = max(one.last, other.last) - min(one.first, other.first) + 1
    return shared / whole > _MAX_SHARED_SHARE
