"""The joint decoder: all steps are placed together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.cues.similarity import standard_similarities
from stepline.alignment.decoding.cycles import fold_pins, repeat_spans
from stepline.alignment.decoding.distinct import distinct_margins, place_distinct
from stepline.alignment.decoding.pins import Pins, keep_pins, pin_marks
from stepline.alignment.decoding.spans import Placement
from stepline.alignment.evidence import Evidence, covered_shares
from stepline.alignment.model.prediction import Model, Reading
from stepline.features.cycles import find_cycles
from stepline.manual import Step
from stepline.timeline import Cue, Span, Timeline, Video, aligned_step

_MIN_MATCH_PROBABILITY = 0.5
# Order can make a span likely, but a step that nothing shows has not been found.
_MAX_CONFIDENCE_BY_ORDER = 0.49
# Text against frames is the weaker match, so it counts for less where a step has a picture.
_TEXT_WEIGHT_ALONE, _TEXT_WEIGHT_BESIDE_PICTURE = 0.5, 0.2


class Decoding(NamedTuple):
    """For M steps and the T bins of the evidence.

    Attributes:
        spans: Each step's.
        cues: What placed each step.
        resemblance: [M, T] how much a bin looks like a step, in standard deviations.
        probabilities: [M, T] of a bin showing a step, by all cues.
        suggested_pin: The index of the step whose pin would help most, if any would.
        match_probability: That the manual is for this video at all.
    """

    spans: list[list[Span]]
    cues: list[list[Cue]]
    resemblance: Floats
    probabilities: Floats
    suggested_pin: int | None
    match_probability: float

    def timeline(self, video: Video, steps: Sequence[Step]) -> Timeline:
        """Of the manual's `steps` in `video`."""
        return Timeline(
            video=video,
            steps=[aligned_step(*own) for own in zip(steps, self.spans, self.cues, strict=True)],
            suggested_pin=None if self.suggested_pin is None else steps[self.suggested_pin].number,
            mismatch=self.match_probability < _MIN_MATCH_PROBABILITY,
        )


def decode(
    evidence: Evidence, pins: Pins, match_probability: float = 1.0, model: Model | None = None
) -> Decoding:
    """With the shipped model, unless another is given or the evidence is too clear to need one."""
    similarity, edges, count = resemblance(evidence), evidence.bins.edges, evidence.step_count
    margins = None if evidence.mentions or evidence.examples else distinct_margins(similarity)
    if margins is not None:
        placed = place_distinct(similarity, margins, evidence.bins, pin_marks(pins, count, edges))
        spans = [
            [_span(at, edges, at.probability * match_probability) for at in own] for own in placed
        ]
        cues = [_seen_cues(evidence, step) if own else [] for step, own in enumerate(placed)]
        probabilities = covered_shares([[(at.start, at.end) for at in own] for own in spans], edges)
        suggested = None
    else:
        model = model or Model.shipped()
        cycles = find_cycles(evidence.bins, evidence.embeddings[-1], count)
        lead = evidence.until(cycles.lead_count) if cycles else evidence
        reading = Reading(model, lead, fold_pins(pins, cycles) if cycles else pins)
        spans, cues = _read(reading, model, match_probability)
        spans = [repeat_spans(own, cycles) for own in spans] if cycles else spans
        moments = cycles.twins if cycles else (edges[:-1] + edges[1:]) / 2
        probabilities = reading.probabilities[:, np.searchsorted(reading.bins.edges[1:-1], moments)]
        suggested = reading.most_helpful_pin()
    spans = keep_pins(spans, pins, edges)
    cues = [[Cue.PIN] if step in pins else own * bool(spans[step]) for step, own in enumerate(cues)]
    return Decoding(spans, cues, similarity, probabilities, suggested, match_probability)


def resemblance(evidence: Evidence) -> Floats:
    """[M, T] by pictures and texts alone. A step with neither has zeros."""
    shape = (evidence.step_count, len(evidence.bins.sample_times))
    means, counts = {}, {}
    for cue in (Cue.PICTURE, Cue.TEXT):
        total, counts[cue] = np.zeros(shape), np.zeros((evidence.step_count, 1))
        for view in (own for own in evidence.views if own.cue is cue):
            total[view.steps] += standard_similarities(view.step_rows, view.bin_rows)
            counts[cue][view.steps] += 1
        means[cue] = total / counts[cue].clip(min=1)
    text_weight = np.where(counts[Cue.PICTURE], _TEXT_WEIGHT_BESIDE_PICTURE, _TEXT_WEIGHT_ALONE)
    return means[Cue.PICTURE] + text_weight * means[Cue.TEXT]


def _read(
    reading: Reading, model: Model, match_probability: float
) -> tuple[list[list[Span]], list[list[Cue]]]:
    spans, cues = [], []
    for step, placements in enumerate(reading.placements):
        placed = []
        for own in placements:
            seen = reading.cues(step, own)
            confidence = model.confidence(reading.signs(step, own)) * match_probability
            confidence = confidence if seen else min(confidence, _MAX_CONFIDENCE_BY_ORDER)
            placed.append((_span(own, reading.bins.edges, confidence), seen or [Cue.ORDER]))
        spans.append([span for span, _ in placed])
        cues.append(max(placed, key=lambda own: own[0].confidence)[1] if placed else [])
    return spans, cues


def _seen_cues(evidence: Evidence, step: int) -> list[Cue]:
    seen = {view.cue for view in evidence.views if step in view.steps}
    return [next((cue for cue in (Cue.PICTURE, Cue.TEXT) if cue in seen), Cue.ORDER)]


def _span(placement: Placement, edges: Floats, confidence: float) -> Span:
    start, end = (round(float(edges[at]), 6) for at in placement[:2])
    return Span(start=start, end=end, confidence=round(confidence, 3))
