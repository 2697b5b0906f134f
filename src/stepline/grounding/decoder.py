"""The joint decoder: all steps are placed together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stepline._arrays import Floats
from stepline.grounding.built_in.model import Model, Reading
from stepline.grounding.distinct import distinct_margins, place_distinct
from stepline.grounding.evidence import standard_similarities
from stepline.grounding.pins import Pins, keep_pins, pin_marks
from stepline.grounding.rounds import find_rounds
from stepline.grounding.sights import Sights, covered_shares
from stepline.grounding.spans import Placement
from stepline.manual import Step
from stepline.timeline import Cue, Span, Timeline, Video, aligned_step

_MIN_MATCH_CHANCE = 0.5
# Order can make a span likely, but a step that nothing shows has not been found.
_MAX_CONFIDENCE_BY_ORDER = 0.49
# Text against frames is the weaker match, so it counts for less where a step has a picture.
_TEXT_WEIGHT_ALONE, _TEXT_WEIGHT_BESIDE_PICTURE = 0.5, 0.2


class Decoding(NamedTuple):
    """For M steps and the T cells of the sights.

    Attributes:
        spans: Each step's.
        cues: What placed each step.
        resemblance: [M, T] how much a cell looks like a step, in standard deviations.
        chances: [M, T] of a cell showing a step, by all cues.
        suggested_pin: The index of the step whose pin would help most, if any would.
        match_chance: That the manual is for this video at all.
    """

    spans: list[list[Span]]
    cues: list[list[Cue]]
    resemblance: Floats
    chances: Floats
    suggested_pin: int | None
    match_chance: float

    def timeline(self, video: Video, steps: Sequence[Step]) -> Timeline:
        """Of the manual's `steps` in `video`."""
        return Timeline(
            video=video,
            steps=[aligned_step(*own) for own in zip(steps, self.spans, self.cues, strict=True)],
            suggested_pin=None if self.suggested_pin is None else steps[self.suggested_pin].number,
            mismatch=self.match_chance < _MIN_MATCH_CHANCE,
        )


def decode(
    sights: Sights, pins: Pins, match_chance: float = 1.0, model: Model | None = None
) -> Decoding:
    """With the shipped model, unless another is given or the evidence is too clear to need one."""
    evidence, edges, count = resemblance(sights), sights.cells.edges, sights.step_count
    margins = None if sights.mentions or sights.examples else distinct_margins(evidence)
    if margins is not None:
        placed = place_distinct(evidence, margins, sights.cells, pin_marks(pins, count, edges))
        spans = [[_span(at, edges, at.chance * match_chance) for at in own] for own in placed]
        cues = [_seen_cues(sights, step) if own else [] for step, own in enumerate(placed)]
        chances = covered_shares([[(at.start, at.end) for at in own] for own in spans], edges)
        suggested = None
    else:
        model = model or Model.shipped()
        rounds = find_rounds(sights.cells, sights.looks[-1], count)
        lead = sights.until(rounds.lead_count) if rounds else sights
        reading = Reading(model, lead, rounds.fold(pins) if rounds else pins)
        spans, cues = _read(reading, model, match_chance)
        spans = [rounds.spread(own) for own in spans] if rounds else spans
        moments = rounds.twins if rounds else (edges[:-1] + edges[1:]) / 2
        chances = reading.chances[:, np.searchsorted(reading.cells.edges[1:-1], moments)]
        suggested = reading.most_helpful_pin()
    spans = keep_pins(spans, pins, edges)
    cues = [[Cue.PIN] if step in pins else own * bool(spans[step]) for step, own in enumerate(cues)]
    return Decoding(spans, cues, evidence, chances, suggested, match_chance)


def resemblance(sights: Sights) -> Floats:
    """[M, T] by pictures and texts alone. A step with neither has zeros."""
    shape = (sights.step_count, len(sights.cells.sample_times))
    means, counts = {}, {}
    for cue in (Cue.PICTURE, Cue.TEXT):
        total, counts[cue] = np.zeros(shape), np.zeros((sights.step_count, 1))
        for view in (own for own in sights.views if own.cue is cue):
            total[view.steps] += standard_similarities(view.step_rows, view.cell_rows)
            counts[cue][view.steps] += 1
        means[cue] = total / counts[cue].clip(min=1)
    text_weight = np.where(counts[Cue.PICTURE], _TEXT_WEIGHT_BESIDE_PICTURE, _TEXT_WEIGHT_ALONE)
    return means[Cue.PICTURE] + text_weight * means[Cue.TEXT]


def _read(
    reading: Reading, model: Model, match_chance: float
) -> tuple[list[list[Span]], list[list[Cue]]]:
    spans, cues = [], []
    for step, placements in enumerate(reading.placements):
        placed = []
        for own in placements:
            seen = reading.cues(step, own)
            confidence = model.confidence(reading.signs(step, own)) * match_chance
            confidence = confidence if seen else min(confidence, _MAX_CONFIDENCE_BY_ORDER)
            placed.append((_span(own, reading.cells.edges, confidence), seen or [Cue.ORDER]))
        spans.append([span for span, _ in placed])
        cues.append(max(placed, key=lambda own: own[0].confidence)[1] if placed else [])
    return spans, cues


def _seen_cues(sights: Sights, step: int) -> list[Cue]:
    seen = {view.cue for view in sights.views if step in view.steps}
    return [next((cue for cue in (Cue.PICTURE, Cue.TEXT) if cue in seen), Cue.ORDER)]


def _span(placement: Placement, edges: Floats, confidence: float) -> Span:
    start, end = (round(float(edges[at]), 6) for at in placement[:2])
    return Span(start=start, end=end, confidence=round(confidence, 3))
