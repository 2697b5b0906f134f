"""Builds episodes from annotated videos, and counts everything that was left out."""

import logging
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from stepline._support.progress import counted, progress_bar
from stepline.errors import InputError
from stepline.research.cvspp.episodes import Episode, EpisodeSettings, Role, Window, windows_of
from stepline.research.cvspp.floors import commonest
from stepline.research.cvspp.gate import Audit, Case, audit
from stepline.research.cvspp.negatives import Pool, given_evidence
from stepline.research.datasets.annotated import SPLITS, AnnotatedVideo, Split
from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.splits import Splits, split_by_video

_logger = logging.getLogger(__name__)

# Negatives come from the episode's split, as a model could rule out any other video. These sources
# have too few test videos, so they also use validation videos, which are not trained on.
_SMALL_SOURCES = ("captaincook4d", "library", "own")


class SplitCounts(BaseModel):
    """Each window becomes an episode unless it is quarantined, or dropped for too few negatives."""

    videos: int
    windows: int
    quarantined: int
    dropped: int
    episodes: int
    candidates: int


class GateCounts(BaseModel):
    """The leakage gate over all splits. `passed` includes `cleared`; `found` is by kind of leak."""

    queries: int
    passed: int
    cleared: int
    quarantined: int
    passed_percent: float
    found: dict[str, int]


class Summary(BaseModel):
    """What `stepline data episodes --json` prints. docs/planning.md explains each key."""

    eval_windows: int
    majority: float
    diagnostic: bool
    gate: GateCounts
    splits: dict[Split, SplitCounts]
    split_method: str
    negatives: dict[Role, int]
    unavailable_roles: list[Role]
    videos_without_features: int
    videos_in_two_splits: int


@dataclass(frozen=True)
class EpisodeSet:
    """Episodes, how they were built, and the gate's `cases` if they were built just now."""

    source: str
    settings: EpisodeSettings
    summary: Summary
    episodes: dict[Split, list[Episode]]
    cleared_keys: list[str]
    cases: Counter[Case]


@dataclass(frozen=True)
class Annotations:
    """The `videos` that `source` has in the folder `path`, and the ids of those with features."""

    source: str
    path: Path
    videos: Sequence[AnnotatedVideo]
    usable: Collection[str]

    @classmethod
    def of(cls, source: str, data_set: DataSet) -> Self:
        return cls(source, data_set.path, data_set.videos, data_set.ids_with_features())


def build_episodes(
    annotations: Annotations,
    settings: EpisodeSettings,
    cleared_keys: Collection[str],
    top_up: bool = False,
) -> EpisodeSet:
    """Episodes of the videos that have features, or of all if none has.

    Args:
        annotations: Splits are drawn from all videos, so a missing file moves no other video.
        settings: The horizon, the number of candidates, the regime and the seed.
        cleared_keys: The keys of the quarantined queries that a person has cleared.
        top_up: Whether negatives of other roles fill up where the regime has too few.

    Raises:
        InputError: No video has enough steps, or a split has too few videos for its candidates.
    """
    splits = split_by_video(annotations.videos)
    videos = [video for video in splits.videos if video.id in annotations.usable] or splits.videos
    has_tasks = any(video.task is not None for video in videos)
    _require_possible(videos, settings, has_tasks, annotations.path)
    if settings.reworded:
        videos = [_reworded(video, annotations.path) for video in videos]
    windows = [window for video in videos for window in windows_of(video, settings.horizon)]
    gate = audit(windows, cleared_keys)
    kept = windows if settings.keep_quarantined else gate.legal

    episodes, counts = {}, {}
    for split in SPLITS:
        split_windows = [window for window in kept if window.video.split == split]
        if not any(video.split == split for video in videos):
            raise InputError(annotations.path, f"the {split} split has no video with features")
        if not split_windows:
            cause = (
                f"the {split} split has no window of {settings.horizon} steps that passes the gate"
            )
            raise InputError(annotations.path, cause)
        borrows = split == "test" and annotations.source in _SMALL_SOURCES
        pool = Pool(kept, ["val", split] if borrows else [split])
        count = _candidate_count(split_windows, pool, settings, annotations.path, top_up)
        episodes[split] = _draw(split_windows, pool, count, settings, top_up)
        draws = settings.training_draws if split == "train" else 1
        counts[split] = SplitCounts(
            videos=len({video.video_id for video in videos if video.split == split}),
            windows=sum(window.video.split == split for window in windows),
            quarantined=sum(window.video.split == split for window in gate.quarantined),
            dropped=len(split_windows) - len(episodes[split]) // draws,
            episodes=len(episodes[split]),
            candidates=count,
        )
    roles = Counter(
        candidate.role
        for split_episodes in episodes.values()
        for episode in split_episodes
        for candidate in episode.candidates
    )
    summary = Summary(
        eval_windows=counts["test"].windows,
        majority=_majority_percent(windows, splits),
        diagnostic=settings.keep_quarantined and bool(gate.quarantined),
        gate=_gate_counts(gate),
        splits=counts,
        split_method=splits.method,
        negatives={role: roles[role] for role in Role if role is not Role.RIGHT},
        unavailable_roles=[] if has_tasks else [Role.WRONG_VIDEO, Role.OTHER_TASK],
        videos_without_features=sum(video.id not in annotations.usable for video in splits.videos),
        videos_in_two_splits=len(splits.twice_released),
    )
    return EpisodeSet(
        annotations.source, settings, summary, episodes, sorted(cleared_keys), gate.cases
    )


def _require_possible(
    videos: Sequence[AnnotatedVideo], settings: EpisodeSettings, has_tasks: bool, data: Path
) -> None:
    most_actions = max((len(video.actions) for video in videos), default=0)
    if most_actions < settings.horizon:
        cause = f"the horizon is {settings.horizon}, but no video has more than"
        raise InputError(data, f"{cause} {counted(most_actions, 'step')}")
    if settings.regime == "same-task" and not has_tasks:
        raise InputError(data, "this source names no tasks, so it has no same-task negatives (WV)")


def _reworded(video: AnnotatedVideo, data: Path) -> AnnotatedVideo:
    """With the second wording of its states, unless it is trained on."""
    if video.split == "train":
        return video
    if not all(action.reworded_states for action in video.actions):
        cause = f"episodes.reworded needs a second wording of every state, which {video.id} lacks"
        raise InputError(data, cause)
    actions = [action._replace(states=action.reworded_states) for action in video.actions]
    return replace(video, actions=actions)


def _candidate_count(
    windows: list[Window], pool: Pool, settings: EpisodeSettings, data: Path, top_up: bool
) -> int:
    if settings.evidence_given:
        return 1
    split, wanted = windows[0].video.split, settings.candidates
    by_video = {window.video.id: window for window in windows}
    regime = "mixed" if top_up else settings.regime
    by_id = {name: pool.capacity(window, regime) for name, window in by_video.items()}
    capacities = [by_id[window.video.id] for window in windows]
    if max(capacities) >= wanted:
        return wanted
    # Validation only selects the best epoch, and can do that with fewer candidates.
    if split == "val" and (median_capacity := statistics.median_low(capacities)) > 1:
        _logger.warning("%s: validation has videos for only %d candidates", data, median_capacity)
        return median_capacity
    raise InputError(
        data,
        f"too few videos for {wanted} {settings.regime} candidates: the {split} split draws from "
        f"{counted(len(pool), 'video')}, enough for {max(capacities)}",
    )


def _draw(
    windows: list[Window], pool: Pool, count: int, settings: EpisodeSettings, top_up: bool
) -> list[Episode]:
    split, episodes = windows[0].video.split, []
    with progress_bar(f"Drawing {split} episodes", len(windows)) as report:
        for done, window in enumerate(windows, 1):
            video = window.video
            spans = tuple((action.start, action.end) for action in window.actions)
            for draw in range(settings.training_draws if split == "train" else 1):
                name = f"{video.id}:{window.first + 1}" + f"/{draw + 1}" * bool(draw)
                candidates = (
                    given_evidence(window)
                    if settings.evidence_given
                    else pool.draw(
                        window, count, settings.regime, f"{settings.seed} {name}", top_up
                    )
                )
                if candidates:
                    known = (video.video_id, video.task, window.query)
                    episodes.append(Episode(name, split, *known, candidates, window.plan, spans))
            report(done)
    return episodes


def _majority_percent(windows: Sequence[Window], splits: Splits) -> float:
    """The majority plan's success rate as papers report it: full training set, before the gate."""
    plan = commonest(
        window.plan for window in windows if window.video.split in splits.reference_splits
    )
    return 100 * statistics.mean(
        window.plan == plan for window in windows if window.video.split == "test"
    )


def _gate_counts(gate: Audit) -> GateCounts:
    total = len(gate.legal) + len(gate.quarantined)
    found = Counter(
        kind
        for case in gate.cases.elements()
        for kind in {leak_kind for leak_kind, _ in case.leaks}
    )
    return GateCounts(
        queries=total,
        passed=len(gate.legal),
        cleared=gate.cases.total() - len(gate.quarantined),
        quarantined=len(gate.quarantined),
        passed_percent=100 * len(gate.legal) / total,
        found={kind: found[kind] for kind in ("label", "id", "time")},
    )
