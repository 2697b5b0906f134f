"""The planning metrics. Plans are compared by label, one episode at a time."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from stepline.research.cvspp.episodes import Episode, Plan
from stepline.research.statistics import Estimate, Tally, pool
from stepline.timeline.metrics import IOU_TOLERANCE, Interval, pairwise_ious

Standing: TypeAlias = Literal["rankable", "floor-adjacent", "memorisation risk"]

_RANKS = (1, 2, 3, 5, 10)
_THRESHOLDS = (0.3, 0.5)
_MEMORISATION_PERCENT = 90.0


class Response(NamedTuple):
    """A model's answer: the candidates' indices, best first, and a window in the best one."""

    ranking: tuple[int, ...]
    window: Interval
    plan: Plan


def iou(first: Interval, second: Interval) -> float:
    return float(pairwise_ious(np.array([first]), np.array([second]))[0, 0])


def tally_episode(episode: Episode, response: Response) -> Tally:
    """One episode's scores. R@1 is always given, and R@k for k below the number of candidates."""
    rank = response.ranking.index(episode.right) + 1
    steps_right = [
        predicted == true for predicted, true in zip(response.plan, episode.plan, strict=True)
    ]
    overlap = iou(response.window, episode.window) if rank == 1 else 0.0
    is_full = rank == 1 and all(steps_right)
    shares: dict[str, float] = {
        **{f"r{k}": rank <= k for k in _RANKS if k < max(len(episode.candidates), 2)},
        "mrr": 1 / rank,
        "span_iou": overlap,
        "macc": sum(steps_right) / len(steps_right),
        "plan_sr": all(steps_right),
        "full_sr": is_full,
        **{
            f"full@{threshold}": is_full and overlap >= threshold - IOU_TOLERANCE
            for threshold in _THRESHOLDS
        },
    }
    tally: Tally = {name: (100.0 * share, 1) for name, share in shares.items()}
    return tally | {"span_iou": (100 * overlap, rank == 1)}


def summarise(episodes: Sequence[Episode], responses: Sequence[Response]) -> dict[str, Estimate]:
    """Each metric in percent, with a confidence interval from resampling the right videos."""
    tallies = [tally_episode(*pair) for pair in zip(episodes, responses, strict=True)]
    return pool(tallies, [episode.footage for episode in episodes])


def seen_percent(training: Sequence[Episode], episodes: Sequence[Episode]) -> float:
    """The percentage of episodes whose query and plan also occur together in training."""
    seen = {(episode.query, episode.plan) for episode in training}
    return 100 * sum((episode.query, episode.plan) in seen for episode in episodes) / len(episodes)


def is_above(estimate: Estimate, floor: float) -> bool:
    """Whether the whole confidence interval lies above `floor`."""
    return (estimate.interval or (estimate.value,))[0] > floor


def standing(full_sr: Estimate, majority_percent: float, seen: float) -> Standing:
    """Whether FULL-SR can rank methods here, or is too near the floor, or could be memorised."""
    if not is_above(full_sr, majority_percent):
        return "floor-adjacent"
    return "memorisation risk" if seen >= _MEMORISATION_PERCENT else "rankable"
