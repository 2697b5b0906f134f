"""Draws an episode's candidates, so that only their content reveals the right one."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from stepline._support.arrays import Integers
from stepline.research.cvspp.episodes import Candidate, Clip, Regime, Role, Window, enclosing
from stepline.research.datasets.annotated import AnnotatedVideo, Split
from stepline.timeline.metrics import Interval

_SPARE_FACTOR = 8
_ROLES: dict[Regime, tuple[Role, ...]] = {
    "distinct-task": (Role.OTHER_TASK, Role.UNTYPED),
    "same-task": (Role.WRONG_VIDEO,),
    "mixed": (Role.WRONG_VIDEO, Role.OTHER_TASK, Role.UNTYPED),
}


class Pool:
    """The videos of `splits`, from which negatives are drawn.

    A video is drawn in proportion to its number of windows, because that is how often it is the
    right one. Otherwise the longest candidate would usually be the answer.
    """

    def __init__(self, windows: Sequence[Window], splits: Sequence[Split]) -> None:
        videos = [window.video for window in windows if window.video.split in splits]
        counts = Counter(video.video_id for video in videos)
        by_footage = {video.video_id: video for video in videos}
        self._videos = [by_footage[name] for name in sorted(counts)]
        self._weights = np.array([counts[video.video_id] for video in self._videos])
        self._indices = {video.video_id: index for index, video in enumerate(self._videos)}
        task_names = [video.task or "" for video in self._videos]
        self._tasks = np.unique(task_names, return_inverse=True)[1]
        self._has_task = np.array([video.task is not None for video in self._videos], bool)

    def __len__(self) -> int:
        return len(self._videos)

    def capacity(self, window: Window, regime: Regime) -> int:
        """The most candidates that a window can have, not counting a wrong-window (WO) negative."""
        return 1 + sum(len(self._eligible(window.video, role)) for role in _ROLES[regime])

    def draw(
        self, window: Window, count: int, regime: Regime, seed: str, top_up: bool = False
    ) -> tuple[Candidate, ...] | None:
        """`count` candidates in random order, or None if there are too few.

        With `top_up`, negatives of other roles fill up where the regime has too few.
        """
        random = np.random.default_rng(list(hashlib.sha256(seed.encode(errors="replace")).digest()))
        half = _half_with(window) if regime == "mixed" and count > 2 else None
        candidates = [Candidate(_clip(window.video, half), Role.RIGHT)]
        if half is not None:
            candidates.append(Candidate(_clip(window.video, 1 - half), Role.WRONG_WINDOW))
        spare = tuple(role for role in _ROLES["mixed"] if role not in _ROLES[regime] and top_up)
        for roles in (_ROLES[regime], spare):
            queues = {role: self._shuffled(window.video, role, count, random) for role in roles}
            in_turn = [
                (queue[turn], role)
                for turn in range(count)
                for role, queue in queues.items()
                if queue[turn:]
            ]
            for video, role in in_turn[: count - len(candidates)]:
                # Use a half here too, or its length would mark it as a negative.
                negative_half = None if half is None else int(random.integers(2))
                candidates.append(Candidate(_clip(video, negative_half), role))
        if len(candidates) < count:
            return None
        return tuple(candidates[index] for index in random.permutation(count))

    def _eligible(self, video: AnnotatedVideo, role: Role) -> Integers:
        index = self._indices[video.video_id]
        are_typed = self._has_task & self._has_task[index]
        is_same = self._tasks == self._tasks[index]
        fits = (
            ~are_typed
            if role is Role.UNTYPED
            else are_typed & (is_same == (role is Role.WRONG_VIDEO))
        )
        fits[index] = False
        return np.flatnonzero(fits)

    def _shuffled(
        self, video: AnnotatedVideo, role: Role, count: int, random: np.random.Generator
    ) -> list[AnnotatedVideo]:
        indices = self._eligible(video, role)
        if not len(indices):
            return []
        weights = self._weights[indices]
        drawn_count = min(_SPARE_FACTOR * count, len(indices))
        drawn = random.choice(indices, drawn_count, replace=False, p=weights / weights.sum())
        # Two videos of one task could both be ruled out, so a task's second video comes last.
        turns = np.tril(self._tasks[drawn, None] == self._tasks[drawn]).sum(axis=1)
        return [self._videos[drawn[index]] for index in np.argsort(turns, kind="stable")]


def given_evidence(window: Window) -> tuple[Candidate, ...]:
    """Classic procedure planning: the true window is the only candidate."""
    return (Candidate(Clip(window.video.id, *_interval(window)), Role.RIGHT),)


def _interval(window: Window) -> Interval:
    return enclosing([(action.start, action.end) for action in window.actions])


def _clip(video: AnnotatedVideo, half: int | None) -> Clip:
    if half is None:
        return Clip(video.id, 0.0, video.duration_seconds)
    return Clip(
        video.id, half * video.duration_seconds / 2, (half + 1) * video.duration_seconds / 2
    )


def _half_with(window: Window) -> int | None:
    """Which half of its video contains the window. None if neither does, or the plan repeats."""
    labels, horizon = [action.label for action in window.video.actions], len(window.plan)
    plans = [tuple(labels[first : first + horizon]) for first in range(len(labels))]
    if plans.count(window.plan) > 1:
        return None
    (start, end), middle = _interval(window), window.video.duration_seconds / 2
    return 0 if end <= middle else 1 if start >= middle else None
