"""The metrics of `stepline evaluate`, with confidence intervals from a bootstrap over videos."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.stats import kendalltau

from stepline.timeline.metrics import IOU_TOLERANCE, Interval, pairwise_ious

RANKS = (1, 3, 5)
THRESHOLDS = (0.3, 0.5, 0.7)
_RESAMPLE_COUNT = 2000

# For each metric, what one video adds to its numerator and to its denominator.
Tally: TypeAlias = dict[str, tuple[float, float]]


class Estimate(NamedTuple):
    """A metric and its 95% confidence interval, which is None for a single video."""

    value: float
    interval: tuple[float, float] | None


def tally_video(ranked: Sequence[Sequence[Interval]], truth: Sequence[Sequence[Interval]]) -> Tally:
    """Compare each step's predictions, best first and perhaps none, with its true spans.

    R@k and mIoU count each true span once. The overlap is the time that two steps' best spans
    share, added over all pairs and divided by the number of steps. Kendall's tau-b is between the
    middles of the true spans and of their steps' best spans. Absent steps count in none of them.
    """
    shown = [
        (predictions, spans) for predictions, spans in zip(ranked, truth, strict=True) if spans
    ]
    pairs = [(predictions, true) for predictions, spans in shown for true in spans]
    ious = np.zeros((len(pairs), max(RANKS)))
    for row, (predictions, true) in zip(ious, pairs, strict=True):
        if top := predictions[: len(row)]:
            row[: len(top)] = pairwise_ious(np.array([true]), np.array(top))[0]
    tally: Tally = {
        f"r{k}@{threshold}": (
            100.0 * (ious[:, :k].max(axis=1) >= threshold - IOU_TOLERANCE).sum(),
            len(pairs),
        )
        for k in RANKS
        for threshold in THRESHOLDS
    }
    tally["miou"] = (100 * ious[:, 0].sum(), len(pairs))

    best = [predictions[0] for predictions, _ in shown if predictions]
    shared = sum(
        max(min(first[1], second[1]) - max(first[0], second[0]), 0)
        for first, second in combinations(best, 2)
    )
    tally["overlap_seconds"] = (shared / len(best), 1) if best else (0, 0)
    middles = np.array(
        [(sum(predictions[0]), sum(true)) for predictions, true in pairs if predictions]
    )
    has_order = len(middles) > 1 and np.ptp(middles, axis=0).all()
    tally["kendall_tau"] = (kendalltau(*middles.T).statistic, 1) if has_order else (0, 0)

    # R@k ignores a span predicted for an absent step, so these two metrics measure that.
    right = 100.0 * sum(
        not (predictions or spans) for predictions, spans in zip(ranked, truth, strict=True)
    )
    tally["absent_recall"] = (right, sum(not spans for spans in truth))
    tally["absent_precision"] = (right, sum(not predictions for predictions in ranked))
    return tally


def pool(tallies: Sequence[Tally], video_ids: Sequence[str]) -> dict[str, Estimate]:
    """Pool every metric that is defined. Tallies with the same video id are resampled together."""
    names = list(tallies[0])
    distinct, videos = np.unique(video_ids, return_inverse=True)
    sums = np.zeros((len(distinct), len(names), 2))
    np.add.at(sums, videos, np.array([[tally[name] for name in names] for tally in tallies]))
    uniform = np.full(len(sums), 1 / len(sums))
    draws = np.random.default_rng(0).multinomial(len(sums), uniform, _RESAMPLE_COUNT)
    estimates = {}
    for name, metric_sums in zip(names, sums.swapaxes(0, 1), strict=True):
        if metric_sums[:, 1].any():
            numerators, denominators = (draws @ metric_sums).T
            low, high = np.percentile(
                numerators[denominators > 0] / denominators[denominators > 0], [2.5, 97.5]
            ).tolist()
            interval = (low, high) if np.count_nonzero(metric_sums[:, 1]) > 1 else None
            estimates[name] = Estimate(
                float(metric_sums[:, 0].sum() / metric_sums[:, 1].sum()), interval
            )
    return estimates
