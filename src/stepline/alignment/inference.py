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
from stepline.alignment.model.prediction import Model, Prediction
from stepline.features.cycles import find_cycles
from stepline.manual import Step
from stepline.timeline import Cue, Span, Timeline, Video, aligned_step

_MIN_MATCH_PROBABILITY = 0.5
# A span that rests on order alone may be likely, but the step does not count as found.
_MAX_CONFIDENCE_BY_ORDER = 0.49
# Text against frames is the weaker match, so it counts for less where a step has a picture.
_TEXT_WEIGHT_ALONE, _TEXT_WEIGHT_BESIDE_PICTURE = 0.5, 0.2


class Decoding(NamedTuple):
    """The decoder's output, for M steps and the T bins of the evidence.

    Attributes:
        spans: The spans of each step.
        cues: The cues that placed each step.
        resemblance: [M, T] the visual similarity of each step and bin, in standard deviations.
        probabilities: [M, T] the probability that a bin shows a step, given all cues.
        suggested_pin: The index of the step whose pin would help most, if any would.
        match_probability: The probability that the manual belongs to this video.
    """

    spans: list[list[Span]]
    cues: list[list[Cue]]
    resemblance: Floats
    probabilities: Floats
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
            mismatch=self.match_probability < _MIN_MATCH_PROBABILITY,
        )


def decode(
    evidence: Evidence, pins: Pins, match_probability: float = 1.0, model: Model | None = None
) -> Decoding:
    """Place all steps with `model`, which defaults to the shipped one.

    Similarities that are clear enough are decoded without any model: see `distinct_margins`.
    """
    similarity, edges, step_count = resemblance(evidence), evidence.bins.edges, evidence.step_count
    margins = None if evidence.mentions or evidence.examples else distinct_margins(similarity)
    if margins is not None:
        placed = place_distinct(
            similarity, margins, evidence.bins, pin_marks(pins, step_count, edges)
        )
        spans = [
            [
                _span(placement, edges, placement.probability * match_probability)
                for placement in placements
            ]
            for placements in placed
        ]
        cues = [
            _seen_cues(evidence, step) if placements else []
            for step, placements in enumerate(placed)
        ]
        probabilities = covered_shares(
            [[(span.start, span.end) for span in step_spans] for step_spans in spans], edges
        )
        suggested = None
    else:
        model = model or Model.shipped()
        cycles = find_cycles(evidence.bins, evidence.embeddings[-1], step_count)
        first_cycle = evidence.until(cycles.lead_count) if cycles else evidence
        prediction = Prediction(model, first_cycle, fold_pins(pins, cycles) if cycles else pins)
        spans, cues = _spans_and_cues(prediction, model, match_probability)
        spans = [repeat_spans(step_spans, cycles) for step_spans in spans] if cycles else spans
        moments = cycles.twins if cycles else (edges[:-1] + edges[1:]) / 2
        probabilities = prediction.probabilities[
            :, np.searchsorted(prediction.bins.edges[1:-1], moments)
        ]
        suggested = prediction.most_helpful_pin()
    spans = keep_pins(spans, pins, edges)
    cues = [
        [Cue.PIN] if step in pins else step_cues * bool(spans[step])
        for step, step_cues in enumerate(cues)
    ]
    return Decoding(spans, cues, similarity, probabilities, suggested, match_probability)


def resemblance(evidence: Evidence) -> Floats:
    """[M, T] similarity by the steps' pictures and texts alone. Zero for a step with neither."""
    shape = (evidence.step_count, len(evidence.bins.sample_times))
    means, counts = {}, {}
    for cue in (Cue.PICTURE, Cue.TEXT):
        total, counts[cue] = np.zeros(shape), np.zeros((evidence.step_count, 1))
        for view in (view for view in evidence.views if view.cue is cue):
            total[view.steps] += standard_similarities(view.step_rows, view.bin_rows)
            counts[cue][view.steps] += 1
        means[cue] = total / counts[cue].clip(min=1)
    text_weight = np.where(counts[Cue.PICTURE], _TEXT_WEIGHT_BESIDE_PICTURE, _TEXT_WEIGHT_ALONE)
    return means[Cue.PICTURE] + text_weight * means[Cue.TEXT]


def _spans_and_cues(
    prediction: Prediction, model: Model, match_probability: float
) -> tuple[list[list[Span]], list[list[Cue]]]:
    spans, cues = [], []
    for step, placements in enumerate(prediction.placements):
        placed = []
        for placement in placements:
            supporting = prediction.cues(step, placement)
            confidence = (
                model.confidence(prediction.confidence_features(step, placement))
                * match_probability
            )
            confidence = confidence if supporting else min(confidence, _MAX_CONFIDENCE_BY_ORDER)
            placed.append(
                (_span(placement, prediction.bins.edges, confidence), supporting or [Cue.ORDER])
            )
        spans.append([span for span, _ in placed])
        cues.append(
            max(placed, key=lambda span_and_cues: span_and_cues[0].confidence)[1] if placed else []
        )
    return spans, cues


def _seen_cues(evidence: Evidence, step: int) -> list[Cue]:
    seen = {view.cue for view in evidence.views if step in view.steps}
    return [next((cue for cue in (Cue.PICTURE, Cue.TEXT) if cue in seen), Cue.ORDER)]


def _span(placement: Placement, edges: Floats, confidence: float) -> Span:
    start, end = (round(float(edges[edge]), 6) for edge in placement[:2])
    return Span(start=start, end=end, confidence=round(confidence, 3))
