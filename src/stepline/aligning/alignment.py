"""A timeline together with what it was decoded from."""

from dataclasses import dataclass

import numpy as np

from stepline._arrays import Floats
from stepline.media.sampling import Cells
from stepline.media.scan import ScannedVideo
from stepline.timeline import Span, Timeline


@dataclass(frozen=True)
class Alignment:
    """`evidence` [steps, cells] is how much each cell looks like each step."""

    timeline: Timeline
    video: ScannedVideo
    cells: Cells
    evidence: Floats

    def best_frame_times(self) -> list[float | None]:
        """For each step, the moment of its best span that looks most like it."""
        middles = (self.cells.edges[:-1] + self.cells.edges[1:]) / 2

        def best_time(span: Span, evidence: Floats) -> float:
            is_inside = (span.start < middles) & (middles < span.end)
            # A trained model's span can be shorter than a cell.
            is_inside[np.abs(middles - (span.start + span.end) / 2).argmin()] = True
            return float(self.cells.sample_times[np.where(is_inside, evidence, -np.inf).argmax()])

        return [
            best_time(step.spans[0], evidence) if step.spans else None
            for step, evidence in zip(self.timeline.steps, self.evidence, strict=True)
        ]
