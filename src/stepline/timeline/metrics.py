"""R@1 and mIoU as the grounding literature counts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from stepline._support.arrays import Floats
from stepline.timeline import Timeline

Interval: TypeAlias = tuple[float, float]

# So that an IoU of exactly 0.5 is not lost to rounding.
IOU_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Score:
    """Percentages over all true spans: those hit at three IoU thresholds, and the mean IoU."""

    r1_at_03: float
    r1_at_05: float
    r1_at_07: float
    miou: float
    true_span_count: int

    @classmethod
    def from_ious(cls, ious: Sequence[float]) -> Self:
        """Pool the IoUs of one or more true spans."""
        values = np.array(ious)
        low, middle, high = (float((values >= at - IOU_TOLERANCE).mean()) for at in (0.3, 0.5, 0.7))
        return cls(100 * low, 100 * middle, 100 * high, 100 * float(values.mean()), len(values))

    def as_dict(self) -> dict[str, float]:
        """The figures under the names that `stepline score --json` prints."""
        return {
            "r1@0.3": self.r1_at_03,
            "r1@0.5": self.r1_at_05,
            "r1@0.7": self.r1_at_07,
            "miou": self.miou,
            "true_spans": self.true_span_count,
        }


def pairwise_ious(first: Floats, second: Floats) -> Floats:
    """[A, B] for intervals [A, 2] and [B, 2], of which at least one side has a length."""
    latest_start = np.maximum(first[:, None, 0], second[None, :, 0])
    shared = np.maximum(np.minimum(first[:, None, 1], second[None, :, 1]) - latest_start, 0)
    return shared / (np.diff(first) + np.diff(second).T - shared)


def best_intervals(timeline: Timeline) -> list[Interval | None]:
    """Each step's most confident span, or None for an absent step."""
    return [(s.spans[0].start, s.spans[0].end) if s.spans else None for s in timeline.steps]


def span_ious(best: Sequence[Interval | None], truth: Sequence[Sequence[Interval]]) -> list[float]:
    """An IoU for each true span, against its step's one best span. No prediction scores zero.

    A step with no true span counts for nothing, whatever was predicted for it.
    """
    return [
        float(pairwise_ious(np.array([predicted]), np.array([true]))[0, 0]) if predicted else 0.0
        for predicted, true_spans in zip(best, truth, strict=True)
        for true in true_spans
    ]
