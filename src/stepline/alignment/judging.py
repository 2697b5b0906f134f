"""Deciding which steps of a cycle were done, which were skipped, and which are in doubt."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor

from stepline._support.arrays import Floats, Mask, unit_rows
from stepline.alignment import constants
from stepline.alignment.decoding.pins import Pin, Pins
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.network import AlignmentModel
from stepline.alignment.model.presence import PresenceJudge
from stepline.alignment.reading import Reading, read_task


class Signs(NamedTuple):
    """What the judge goes by: `features` [M, PRESENCE_FEATURES], and `has_example` [M]."""

    features: Tensor
    has_example: Tensor


def read_and_judge(
    model: AlignmentModel, judge: PresenceJudge, evidence: Evidence, pins: Pins
) -> tuple[Reading, set[int]]:
    """A reading of one cycle, and the indices of the steps that may or may not have been done.

    Where the examples show that a step was skipped after all, the cycle is read again without it,
    so that its neighbours get their time back.
    """
    reading, skipped = read_task(model, evidence, pins), dict[int, Pin]()
    evidence = evidence.during(reading.edges[0], reading.edges[-1])
    is_free = np.array([step not in pins for step in range(evidence.step_count)])
    while True:
        signs, clarity = presence_signs(reading), _clarity(reading)
        shown, has_example = (
            judge.log_odds(*signs).detach().sigmoid().numpy(),
            signs.has_example.numpy(),
        )
        is_placed = np.array([bool(placements) for placements in reading.placements])
        limit = constants.MAX_SKIPPED_PER_CLARITY * clarity
        limit = limit if clarity >= constants.MIN_CLARITY else constants.MAX_UNCLEAR_PROBABILITY
        is_skipped = shown < np.where(has_example, limit, constants.MAX_UNSEEN_PROBABILITY)
        invented = np.flatnonzero(is_skipped & is_placed & is_free & has_example)
        if not len(invented) or len(skipped) == constants.MAX_OVERRULED_STEPS:
            break
        skipped[int(invented[shown[invented].argmin()])] = Pin()
        reading = Reading(model, evidence, {**pins, **skipped})
    is_done = (shown >= np.where(has_example, *constants.MIN_DONE_PROBABILITIES)) & _are_timed(
        reading
    )
    is_sure = np.where(is_placed, is_done, is_skipped)
    return reading, set(np.flatnonzero(~is_sure).tolist()) - set(skipped)


def _are_timed(reading: Reading) -> Mask:
    """[M]. The model expects the usual length, and in doubt gives a step its neighbour's time."""
    are_timed = []
    for step, usual_seconds in enumerate(reading.evidence.example_seconds()):
        spans = [span for span, _ in reading.takes(step, 1)]
        is_brief = sum(span.duration for span in spans) < (usual_seconds or 0) / 2
        is_sure = any(span.confidence >= constants.MIN_TIMED_CONFIDENCE for span in spans)
        are_timed.append(is_brief or is_sure)
    return np.array(are_timed)


def presence_signs(reading: Reading) -> Signs:
    """Of each step's best placement. One that the model calls absent has the best that is left."""
    guesses, count = reading.best_guesses(), len(reading.presences)
    weights = np.zeros((count, len(reading.edges) - 1))
    for row, (first, end, _) in zip(weights, guesses, strict=True):
        row[first:end] = 1 / max(end - first, 1)
    encoded = reading.encoded
    likeness = [
        np.mean([_cosines(weights @ rows) for rows in form], axis=0)
        for form in ([one.centred for one in encoded], [one.whitened for one in encoded])
    ]
    scores, has_example = reading.example_scores()
    fits, middles = weights @ scores, weights @ np.arange(weights.shape[1])
    placed = np.flatnonzero([bool(placements) for placements in reading.placements])
    log_odds = logit(
        np.array([reading.presences, [one.probability for one in guesses]]).clip(2e-3, 0.998)
    )
    # Where the evidence is clear, steps differ in their looks, and likeness says more.
    clarity = _clarity(reading)
    rows = []
    for step in range(count):
        others = placed[placed != step]
        offsets = middles[others] - middles[step]
        beside = [
            others[side][np.abs(offsets[side]).argmin()]
            for side in (offsets <= 0, offsets > 0)
            if side.any()
        ]
        lead = fits[step, step] - fits[step, beside].max() if beside else 0
        alike = [form[step, beside].max() if beside else 0 for form in likeness]
        usual = np.append(reading.presences[others], 0.9).mean()
        rows.append(
            [*log_odds[:, step], logit(usual), clarity, *(clarity * np.array([lead, *alike])), lead]
        )
    return Signs(torch.tensor(rows, dtype=torch.float32), has_example)


def _clarity(reading: Reading) -> float:
    """How probable the placed steps' spans are, on average."""
    return float(np.mean([some[0].probability for some in reading.placements if some] or [0]))


def _cosines(rows: Floats) -> Floats:
    units = unit_rows(rows)
    return units @ units.T
