"""From evidence to each step's spans: all steps are placed together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment import constants
from stepline.alignment.cues.subject import subject_fits
from stepline.alignment.decoding.pins import Pins, keep_pins
from stepline.alignment.evidence import Evidence
from stepline.manual import Step
from stepline.timeline import Cue, Span, Timeline, Video, aligned_step
from stepline.timeline.metrics import Interval

if TYPE_CHECKING:
    from stepline.alignment.model.network import AlignmentModel


class Decoding(NamedTuple):
    """The outcome for M steps, and the T bins of the evidence.

    Attributes:
        spans: The spans of each step.
        cues: The cues that placed each step.
        probabilities: [M, T] the probability that a bin shows a step.
        cycles: When the task is done, each time.
        suggested_pin: The index of the step whose pin would help most, if any would.
        match_probability: The probability that the manual belongs to this video.
    """

    spans: list[list[Span]]
    cues: list[list[Cue]]
    probabilities: Floats
    cycles: list[Interval]
    suggested_pin: int | None
    match_probability: float

    def timeline(self, video: Video, steps: Sequence[Step]) -> Timeline:
        """The timeline of the manual's `steps` in `video`."""
        return Timeline(
            video=video,
            steps=[
                aligned_step(step, spans, cues)
                for step, spans, cues in zip(steps, self.spans, self.cues, strict=True)
            ],
            suggested_pin=None if self.suggested_pin is None else steps[self.suggested_pin].number,
            mismatch=self.match_probability <= constants.MIN_MATCH_PROBABILITY,
        )


def decode(
    evidence: Evidence, pins: Pins, model: "AlignmentModel | None" = None, is_doubted: bool = False
) -> Decoding:
    """Place all steps with `model`, which defaults to the shipped one.

    A manual that `is_doubted` was called wrong before, and stays so unless a step is pinned.
    """
    # PyTorch takes seconds to import, and most commands never align.
    from stepline.alignment.model.network import AlignmentModel
    from stepline.alignment.reading import read_cycles

    model, edges = model or AlignmentModel.shipped(), evidence.bins.edges
    # Whoever pins a step has seen it in the video.
    if any(pin.spans or pin.moments for pin in pins.values()):
        match = 1.0
    else:
        match = model.match.probability(subject_fits(evidence))
        match = min(match, constants.MIN_MATCH_PROBABILITY) if is_doubted else match
    readings = read_cycles(model, evidence, pins)
    found = [
        [take for reading in readings for take in reading.takes(step, match)]
        for step in range(evidence.step_count)
    ]
    spans = keep_pins([[span for span, _ in takes] for takes in found], pins, edges)
    cues = [
        max(takes, key=lambda take: take[0].confidence)[1] if step_spans and takes else []
        for takes, step_spans in zip(found, spans, strict=True)
    ]
    cues = [[Cue.PIN] if step in pins else step_cues for step, step_cues in enumerate(cues)]
    middles = (edges[:-1] + edges[1:]) / 2
    probabilities = np.sum([reading.probabilities_at(middles) for reading in readings], axis=0)
    gains = np.max([reading.pin_gains() for reading in readings], axis=0)
    gains[list(pins)] = 0
    suggested = int(gains.argmax()) if gains.max() > constants.MIN_PIN_GAIN else None
    cycles = [(reading.edges[0], reading.edges[-1]) for reading in readings]
    return Decoding(spans, cues, probabilities, cycles, suggested, match)
