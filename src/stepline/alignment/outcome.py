"""What decoding gives, and the timeline that is made of it."""

from collections.abc import Sequence
from typing import NamedTuple

from stepline._support.arrays import Floats
from stepline.alignment import constants
from stepline.manual import Step
from stepline.timeline import AlignedStep, Cue, Cycle, Span, Timeline, Video, aligned_step
from stepline.timeline.cycles import join_cycles
from stepline.timeline.metrics import Interval


class Placed(NamedTuple):
    """The outcome in one cycle.

    Attributes:
        task: When the task is done, without any other work around it.
        spans: The spans of each step.
        cues: The cues that placed each step.
        unsure: The indices of the steps that may or may not have been done.
    """

    cycle: Cycle
    task: Interval
    spans: list[list[Span]]
    cues: list[list[Cue]]
    unsure: set[int]


class Decoding(NamedTuple):
    """The outcome for M steps, and the T bins of the evidence.

    Attributes:
        probabilities: [M, T] the probability that a bin shows a step.
        suggested_pin: The index of the step whose pin would help most, if any would.
        match_probability: The probability that the manual belongs to this video.
        example_seconds: How long each step takes in the examples, if they show it.
    """

    cycles: list[Placed]
    probabilities: Floats
    suggested_pin: int | None
    match_probability: float
    example_seconds: list[float | None]

    def tightened(self) -> "Decoding":
        """With each of several cycles running from its first step to its last."""
        return self._replace(cycles=list(map(_tightened, self.cycles))) if self.cycles[1:] else self

    def timeline(self, video: Video, steps: Sequence[Step]) -> Timeline:
        """The timeline of the manual's `steps` in `video`."""
        first = self.cycles[0].cycle
        is_whole = first.start == 0 and abs(first.end - video.duration) < 1e-3 and not first.edited
        parts = [
            Timeline(
                video=video,
                steps=[self._step(step, index, placed) for index, step in enumerate(steps)],
                cycles=[] if is_whole else [placed.cycle],
                suggested_pin=None if (pin := self.suggested_pin) is None else steps[pin].number,
                mismatch=self.match_probability <= constants.MIN_MATCH_PROBABILITY,
            )
            for placed in self.cycles
        ]
        return join_cycles(parts)

    def _step(self, step: Step, index: int, placed: Placed) -> AlignedStep:
        # In a shift, only this mark tells the cycles that a pin speaks of from the others.
        is_set = len(self.cycles) > 1 and placed.cues[index] == [Cue.PIN]
        fields = {
            "edited": ["times"] * is_set,
            "unsure_cycles": [1] * (index in placed.unsure),
            "example_seconds": self.example_seconds[index],
        }
        return aligned_step(step, placed.spans[index], placed.cues[index]).model_copy(update=fields)


def _tightened(placed: Placed) -> Placed:
    if not (spans := [span for step_spans in placed.spans for span in step_spans]):
        return placed
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    return placed._replace(cycle=Cycle(start=start, end=end))
