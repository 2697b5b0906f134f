"""Drawing an episode's candidates so that nothing but their content tells the right one."""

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
    """The videos that can be negatives: those of `splits`.

    A video is drawn in proportion to its windows, as it is right in that proportion. Otherwise the
    longest candidate would mostly be the answer.
    """

    def __init__(self, windows: Sequence[Window], splits: Sequence[Split]) -> None:
        videos = [own.video for own in windows if own.video.split in splits]
        counts = Counter(video.video_id for video in videos)
        by_footage = {video.video_id: video for video in videos}
        self._videos = [by_footage[name] for name in sorted(counts)]
        self._weights = np.array([counts[video.video_id] for video in self._videos])
        self._places = {video.video_id: place for place, video in enumerate(self._videos)}
        self._tasks = np.unique([own.task or "" for own in self._videos], return_inverse=True)[1]
        self._has_task = np.array([video.task is not None for video in self._videos], bool)

    def __len__(self) -> int:
        return len(self._videos)

    def capacity(self, window: Window, regime: Regime) -> int:
        """The most candidates that a window can have without a WO."""
        return 1 + sum(len(self._eligible(window.video, role)) for role in _ROLES[regime])

    def draw(
        self, window: Window, count: int, regime: Regime, seed: str, top_up: bool = False
    ) -> tuple[Candidate, ...] | None:
        """`count` candidates in random order, or None if there are too few.

        With `top_up`, other roles fill what the regime's own cannot.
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
                (own[at], role) for at in range(count) for role, own in queues.items() if own[at:]
            ]
            for video, role in in_turn[: count - len(candidates)]:
                # Beside two halves, a whole video would be known to be wrong.
                own_half = None if half is None else int(random.integers(2))
                candidates.append(Candidate(_clip(video, own_half), role))
        if len(candidates) < count:
            return None
        return tuple(candidates[place] for place in random.permutation(count))

    def _eligible(self, video: AnnotatedVideo, role: Role) -> Integers:
        place = self._places[video.video_id]
        are_typed = self._has_task & self._has_task[place]
        is_same = self._tasks == self._tasks[place]
        fits = (
            ~are_typed
            if role is Role.UNTYPED
            else are_typed & (is_same == (role is Role.WRONG_VIDEO))
        )
        fits[place] = False
        return np.flatnonzero(fits)

    def _shuffled(
        self, video: AnnotatedVideo, role: Role, count: int, random: np.random.Generator
    ) -> list[AnnotatedVideo]:
        places = self._eligible(video, role)
        if not len(places):
            return []
        weights = self._weights[places]
        drawn_count = min(_SPARE_FACTOR * count, len(places))
        drawn = random.choice(places, drawn_count, replace=False, p=weights / weights.sum())
        # Two of one task would both be known to be wrong, so a task's second video comes last.
        turns = np.tril(self._tasks[drawn, None] == self._tasks[drawn]).sum(axis=1)
        return [self._videos[drawn[at]] for at in np.argsort(turns, kind="stable")]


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
    """The half of its video that holds the window, if one does and the plan is not repeated."""
    labels, horizon = [action.label for action in window.video.actions], len(window.plan)
    if sum(tuple(labels[at : at + horizon]) == window.plan for at in range(len(labels))) > 1:
        return None
    (start, end), middle = _interval(window), window.video.duration_seconds / 2
    return 0 if end <= middle else 1 if start >= middle else None
