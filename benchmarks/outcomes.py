"""The outcome of each step, and the tables of calibration that the benchmarks share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from benchmarks.tables import print_table
from stepline import Status, Timeline
from stepline.timeline.metrics import Interval, best_intervals, span_ious

BIN_COUNT = 10


class Outcome(NamedTuple):
    status: Status
    confidence: float
    is_shown: bool
    is_right: bool


def outcomes(timeline: Timeline, truth: Sequence[Sequence[Interval]]) -> list[Outcome]:
    """A step is right if its best span meets one of its true spans at IoU 0.5."""
    return [
        Outcome(
            step.status,
            step.spans[0].confidence if best else 0.0,
            bool(true),
            max(span_ious([best], [true]), default=0) >= 0.5,
        )
        for step, best, true in zip(timeline.steps, best_intervals(timeline), truth, strict=True)
    ]


def calibration(steps: Sequence[Outcome]) -> tuple[float, float]:
    """The expected calibration error in ten equal bins, and the AUROC, of steps with a span."""
    placed = [
        (step.confidence, step.is_right) for step in steps if step.status is not Status.ABSENT
    ]
    confidences, rights = np.array(placed).T
    bins = np.minimum(confidences * BIN_COUNT, BIN_COUNT - 1).astype(int)
    error = np.abs(np.bincount(bins, confidences - rights)).sum() / len(bins)
    hits = rights.sum()
    wins = rankdata(confidences) @ rights - hits * (hits + 1) / 2
    return float(error), float(wins / (hits * (len(rights) - hits)))


def print_doubt(groups: dict[str, list[Outcome]]) -> None:
    rows = []
    for name, steps in groups.items():
        shown = [step for step in steps if step.is_shown]
        found = [step.is_right for step in shown if step.status is Status.FOUND]
        missing = [step.status for step in steps if not step.is_shown]
        shares = [100 * len(found) / len(shown), 100 * sum(found) / max(len(found), 1)]
        counts = " / ".join(str(missing.count(status)) for status in Status)
        rows.append(
            [name, len(steps), *(f"{score:.3f}" for score in calibration(steps)), *shares, counts]
        )
    header = ["", "steps", "calibration error", "AUROC", "shown steps found", "of those, right"]
    print_table([*header, "not shown: found / uncertain / absent"], rows)
