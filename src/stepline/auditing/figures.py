"""The statistics of a time study. Nothing that is unsure enters them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from stepline.auditing.results import Audit, AuditedCycle, Mark, Result, Verdict


class Spread(NamedTuple):
    """Of some times in seconds. Half of them lie between `low` and `high`, the quartiles."""

    least: float
    low: float
    median: float
    high: float
    most: float

    @classmethod
    def of(cls, times: Iterable[float | None]) -> Self | None:
        """None if no time is known."""
        known = [seconds for seconds in times if seconds is not None]
        return cls(*np.quantile(known, np.linspace(0, 1, 5)).round(3).tolist()) if known else None


class StepFigures(NamedTuple):
    """One step's times, and how often it got each verdict and each mark."""

    seconds: Spread | None
    counts: Counter[Verdict | Mark]


class Figures(NamedTuple):
    """Of some cycles.

    Attributes:
        seconds: The cycle times.
        idle_seconds: The time between cycles, in all.
        idle_share: That as a share of the time from each video's first cycle to its last.
    """

    cycles: Sequence[AuditedCycle]
    results: Counter[Result]
    pass_rate: float | None
    seconds: Spread | None
    idle_seconds: float | None
    idle_share: float | None
    steps: list[StepFigures]

    @classmethod
    def of(cls, audit: Audit) -> Self:
        cycles, steps = audit.cycles, []
        for column in zip(*(cycle.steps for cycle in cycles), strict=True):
            counts = Counter(finding for step in column for finding in (step.verdict, *step.marks))
            steps.append(StepFigures(Spread.of(step.seconds for step in column), counts))
        gaps = [cycle.idle_seconds for cycle in cycles if cycle.idle_seconds is not None]
        shifts = {cycle.name for cycle in cycles if cycle.idle_seconds is not None}
        busy = sum(cycle.end - cycle.start for cycle in cycles if cycle.name in shifts)
        return cls(
            cycles,
            Counter(cycle.result for cycle in cycles),
            audit.pass_rate,
            Spread.of(cycle.seconds for cycle in cycles),
            round(sum(gaps), 3) if gaps else None,
            sum(gaps) / (sum(gaps) + busy) if gaps else None,
            steps,
        )


def by_group(audit: Audit) -> dict[str, Figures]:
    """For each folder of videos."""
    groups: dict[str, list[AuditedCycle]] = {}
    for cycle in audit.cycles:
        groups.setdefault(cycle.group, []).append(cycle)
    return {
        name: Figures.of(audit.model_copy(update={"cycles": some})) for name, some in groups.items()
    }
