"""The joint decoder: all steps are placed together."""

import numpy as np

from stepline._arrays import Floats
from stepline.grounding import priors
from stepline.grounding.evidence import unit_rows
from stepline.grounding.lattice import Posterior, SegmentModel, longest_segment_cells
from stepline.grounding.spans import Placement, add_overlaps, choose_placements
from stepline.grounding.trust import Trust, weigh
from stepline.manual import Step
from stepline.timeline import AlignedStep, Span, Status

_MIN_FOUND_CONFIDENCE = 0.5
_LOOK_ALIKE_CORRELATION = 0.95


def decode(evidence: Floats, edges: Floats, boundaries: Floats) -> list[list[Span]]:
    """Each step's spans.

    Args:
        evidence: [M, T] in standard deviations.
        edges: [T + 1] the cells' edges in seconds.
        boundaries: [T + 1] the log-odds of a step beginning or ending at each edge.
    """
    step_count, cell_count = evidence.shape
    trust = weigh(evidence, edges)
    order = priors.order_prior(step_count)
    max_cells = longest_segment_cells(len(order.steps), cell_count)
    posterior = Posterior(
        SegmentModel(
            trust.log_odds + priors.place_log_odds(edges, step_count),
            *priors.segment_log_chances(edges, boundaries, step_count, max_cells),
            order,
            priors.BACKGROUND_CHANCE,
        )
    )
    placements = [choose_placements(posterior.segment_chances(m), edges) for m in range(step_count)]
    # In murky evidence, two steps that match at once are more often confused than concurrent.
    if trust.distinctness > 0.5:
        margins = _own_margins(evidence, trust)
        placements = [add_overlaps(*step) for step in zip(placements, margins, strict=True)]
    return [
        [_span(placement, step_evidence, edges, trust) for placement in step_placements]
        for step_placements, step_evidence in zip(placements, evidence, strict=True)
    ]


def aligned_step(step: Step, spans: list[Span]) -> AlignedStep:
    """`step` with its spans, and the status that they earn."""
    if not spans:
        status = Status.ABSENT
    elif max(span.confidence for span in spans) >= _MIN_FOUND_CONFIDENCE:
        status = Status.FOUND
    else:
        status = Status.UNCERTAIN
    return AlignedStep.model_validate(dict(step) | {"status": status, "spans": spans})


def _own_margins(evidence: Floats, trust: Trust) -> Floats:
    """[M, T] no match for a step with a twin in the manual, as only order tells those apart."""
    shapes = unit_rows(evidence - evidence.mean(axis=1, keepdims=True))
    has_twin = (shapes @ shapes.T > _LOOK_ALIKE_CORRELATION).sum(axis=1) > 1
    return np.where(has_twin[:, None], -1.0, trust.margins)


def _span(placement: Placement, evidence: Floats, edges: Floats, trust: Trust) -> Span:
    first, end, chance = placement
    # Murky evidence leaves the priors too sure of themselves, most of all where it does not agree.
    agreement = np.interp(evidence[first:end].mean(), [0.0, 1.5], [0.5, 0.9])
    confidence = chance * (agreement + trust.distinctness * (1 - agreement))
    return Span(
        start=_seconds(edges[first]), end=_seconds(edges[end]), confidence=round(confidence, 3)
    )


def _seconds(edge: float) -> float:
    return round(float(edge), 6)
