"""Finding a video's cycles, whose length is not known beforehand.

The search begins with the examples' length, or else with the whole video. It looks closer for as
long as the finder says that the cycles are too brief, and samples the video again if it must.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from stepline.alignment import constants
from stepline.alignment.cycles.checks import Checks
from stepline.alignment.cycles.looks import look_for_cycles
from stepline.alignment.cycles.network import CycleFinder
from stepline.alignment.cycles.rates import usual_cycle
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.network import AlignmentModel
from stepline.timeline import Cycle


@dataclass(frozen=True)
class CycleSearch:
    """The `finder` proposes cycles, and the `model` gives a second opinion."""

    finder: CycleFinder = field(default_factory=CycleFinder.shipped)
    model: AlignmentModel = field(default_factory=AlignmentModel.shipped)

    def sample_and_divide(
        self,
        gather: Callable[[float], Evidence],
        first_guess_seconds: float,
        given: int | Sequence[Cycle] | None = None,
        least_seconds: float = 0,
    ) -> tuple[Evidence, list[Cycle]]:
        """Evidence that is dense enough, and its cycles. With none, the video is one take.

        `gather` samples the video for cycles of a length in seconds, which is at first the guess
        and never less than `least_seconds`. A count of cycles may be `given`, or the cycles.
        """
        if given and not isinstance(given, int):
            return gather(first_guess_seconds), list(given)
        first = evidence = gather(first_guess_seconds)
        if (count := given if isinstance(given, int) else None) == 1:
            return evidence, []
        for resamplings in range(constants.MAX_RESAMPLINGS, -1, -1):
            cycles, is_too_coarse = look_for_cycles(evidence, self.finder, count)
            if is_too_coarse and not count:
                seconds = (
                    constants.BRIEF_CYCLE_BINS / 2 * float(np.diff(evidence.bins.edges).mean())
                )
            else:
                cycles = cycles if count else self._checked(evidence, cycles)
                seconds = usual_cycle(cycles).duration if cycles[1:] else first_guess_seconds
            if not resamplings or seconds >= first_guess_seconds:
                break
            denser = gather(max(seconds, least_seconds))
            if len(denser.bins.edges) < 1.5 * len(evidence.bins.edges):
                break
            evidence = denser
        if is_too_coarse and not count:
            cycles = self._checked(evidence, cycles)
        busy_share = sum(cycle.duration for cycle in cycles) / np.ptp(evidence.bins.edges)
        if len(cycles) > 1 or 0 < busy_share < constants.LEAST_TASK_SHARE:
            return evidence, cycles
        return first, []

    def _checked(self, evidence: Evidence, cycles: list[Cycle]) -> list[Cycle]:
        return Checks(evidence, self.finder, self.model).checked(cycles)
