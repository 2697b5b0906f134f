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
    """How well predicted spans match the true ones, by intersection over union (IoU).

    Attributes:
        r1_at_03: The percentage of true spans that their step's best span matches at an IoU of 0.3
            or more.
        r1_at_05: The same at an IoU of 0.5.
        r1_at_07: The same at an IoU of 0.7.
        miou: The mean IoU over all true spans, as a percentage.
        true_span_count: How many true spans were scored.
        absent_count: How many steps have no true span.
        called_absent_count: How many steps the timeline calls `absent`.
        rightly_absent_count: How many steps are in both of these counts. In a shift, each of the
            three counts a step once for each cycle.
        cycle_count: How many cycles the timeline has.
        true_cycle_count: How many the truth names, or 1.
    """

    r1_at_03: float
    r1_at_05: float
    r1_at_07: float
    miou: float
    true_span_count: int
    absent_count: int = 0
    called_absent_count: int = 0
    rightly_absent_count: int = 0
    cycle_count: int = 1
    true_cycle_count: int = 1

    @classmethod
    def from_ious(cls, ious: Sequence[float]) -> Self:
        """Compute a score from IoUs.

        Args:
            ious: One for each true span, from 0 to 1. There must be at least one.
        """
        values = np.array(ious)
        low, middle, high = (
            float((values >= threshold - IOU_TOLERANCE).mean()) for threshold in (0.3, 0.5, 0.7)
        )
        return cls(100 * low, 100 * middle, 100 * high, 100 * float(values.mean()), len(values))

    def as_dict(self) -> dict[str, float]:
        """Return the figures under the names that `stepline score --json` prints."""
        cycles = {"cycles": self.cycle_count, "true_cycles": self.true_cycle_count}
        return {
            "r1@0.3": self.r1_at_03,
            "r1@0.5": self.r1_at_05,
            "r1@0.7": self.r1_at_07,
            "miou": self.miou,
            "true_spans": self.true_span_count,
            "absent": self.absent_count,
            "called_absent": self.called_absent_count,
            "rightly_absent": self.rightly_absent_count,
        } | (cycles if max(cycles.values()) > 1 else {})


def pairwise_ious(first: Floats, second: Floats) -> Floats:
    """IoUs [A, B] of intervals [A, 2] and [B, 2]. In each pair, at least one must have a length."""
    latest_start = np.maximum(first[:, None, 0], second[None, :, 0])
    shared = np.maximum(np.minimum(first[:, None, 1], second[None, :, 1]) - latest_start, 0)
    return shared / (np.diff(first) + np.diff(second).T - shared)


def best_intervals(timeline: Timeline) -> list[Interval | None]:
    """Each step's most confident span, or None for an absent step."""
    return [(step.spans[0].start, step.spans[0].end) if step.spans else None for step in timeline]


def span_ious(best: Sequence[Interval | None], truth: Sequence[Sequence[Interval]]) -> list[float]:
    """An IoU for each true span, against its step's one best span. No prediction scores zero.

    A step with no true span counts for nothing, whatever was predicted for it.
    """
    return [
        float(pairwise_ious(np.array([predicted]), np.array([true]))[0, 0]) if predicted else 0.0
        for predicted, true_spans in zip(best, truth, strict=True)
        for true in true_spans
    ]
