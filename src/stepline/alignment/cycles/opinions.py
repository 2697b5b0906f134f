"""What the model makes of a stretch of video, in the few figures that checking cycles needs."""

from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.network import AlignmentModel
from stepline.alignment.reading import Reading
from stepline.timeline import Cycle

# A step counts as shown in full once this many bins are expected to show it.
_SHOWN_BINS = 2


class Opinion(NamedTuple):
    """For M steps, and the T bins that the model saw.

    Attributes:
        found: The share of the steps that is expected to be placed rightly.
        new_starts: How often the task is expected to begin again.
        middles: [T] in seconds.
        agreements: [T] as the reading gives them.
        probabilities: [M, T] of each bin showing each step.
    """

    found: float
    new_starts: float
    middles: Floats
    agreements: Floats
    probabilities: Floats

    @classmethod
    def of(cls, model: AlignmentModel, evidence: Evidence, stretch: Cycle) -> Self:
        reading = Reading(model, evidence.during(stretch.start, stretch.end), {})
        takes = (reading.takes(step, 1) for step in range(evidence.step_count))
        found = np.mean([max((span.confidence for span, _ in some), default=0) for some in takes])
        middles = (reading.edges[:-1] + reading.edges[1:]) / 2
        figures = (reading.agreements(), reading.probabilities.copy())
        return cls(float(found), reading.new_cycle_count, middles, *figures)

    def agreement(self, part: Cycle) -> float:
        """The mean z-score of the cues for the steps that are read into a part of the stretch."""
        inside = (part.start <= self.middles) & (self.middles < part.end)
        # Where hardly any step is read, there is nothing to agree with.
        weight = max(self.probabilities[:, inside].sum(), inside.sum() / 2, 1)
        return float(self.agreements[inside].sum() / weight)

    def shown(self, part: Cycle) -> Floats:
        """[M] from 0 to 1, whether a part of the stretch shows each step."""
        inside = (part.start <= self.middles) & (self.middles < part.end)
        return np.minimum(self.probabilities[:, inside].sum(axis=1) / _SHOWN_BINS, 1)
