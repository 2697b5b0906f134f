"""The stored weights, and the way from the network's output to placements with confidences."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy.special import expit, logit, softmax

from stepline._support.arrays import Floats
from stepline._support.files import write_bytes
from stepline.alignment.decoding.pins import Pins, pin_marks
from stepline.alignment.decoding.spans import Placement
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.cut_snapping import placed_at_cuts
from stepline.alignment.model.inputs import at_model_rate, make_inputs
from stepline.alignment.model.network import Network
from stepline.alignment.model.order import even_probabilities
from stepline.alignment.model.placing import parted, place_step
from stepline.timeline import Cue

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.safetensors")
CONFIDENCE_KEY = "confidence"

# Below this probability of being shown, a step is absent.
_MIN_PRESENCE = 0.3
# A cue placed a step if it is trusted this much, and this far above its usual level in the span.
_MIN_TRUST, _MIN_SUPPORT = 0.35, 0.4
_MIN_CUT_STRENGTH = 0.6
_MIN_PIN_GAIN = 0.05
_ORDER_SHARE = 0.6


@dataclass(frozen=True)
class Model:
    """The network's weights, and under CONFIDENCE_KEY a logistic regression for confidence."""

    weights: dict[str, Floats]

    @classmethod
    @cache
    def shipped(cls) -> Self:
        """The one in the package."""
        return cls.load(SHIPPED_WEIGHTS)

    @classmethod
    def load(cls, path: Path) -> Self:
        """One that `save` wrote."""
        return cls(load_file(path))

    def save(self, path: Path) -> None:
        """Write it whole or not at all."""
        write_bytes(path, save(self.weights, {"format": "stepline.built-in/1"}))

    def confidence(self, features: Floats) -> float:
        """The probability that a placement with these features is right at IoU 0.5."""
        return float(expit(features @ self.weights[CONFIDENCE_KEY]))


class Prediction:
    """The model's output for one video, and the placements that follow from it.

    Attributes:
        bins: The time bins that placements count in. They may be fewer than the evidence had.
        probabilities: [M, T] of each bin showing each step.
        presences: [M] of each step being shown at all.
    """

    def __init__(self, model: Model, evidence: Evidence, pins: Pins) -> None:
        evidence = at_model_rate(evidence)
        self.bins, self._inputs = evidence.bins, make_inputs(evidence)
        self._pins, marks = pins, pin_marks(pins, evidence.step_count, self.bins.edges)
        self._marks = marks
        output = Network(model.weights)(self._inputs, marks)[-1]
        self._changes, self._trusts = np.pad(output.changes[1:], 1), output.trusts
        self.probabilities = softmax(output.logits.T.astype(float), axis=0)[1:]
        self.presences = expit(output.presences)
        # With nothing to go by, the network follows noise, or lets its small errors add up.
        if (
            self._sees_nothing(evidence)
            and (even := even_probabilities(self._inputs.shares, marks)) is not None
        ):
            self.probabilities += _ORDER_SHARE * (even - self.probabilities)
            self.presences = self.presences.clip(min=_MIN_PRESENCE)

    def _sees_nothing(self, evidence: Evidence) -> bool:
        cut_count = (self.bins.cut_strengths > _MIN_CUT_STRENGTH).sum()
        is_guided = (
            evidence.mentions or evidence.examples or 2 * cut_count >= evidence.step_count - 1
        )
        return not is_guided and self._trusts.max() < _MIN_TRUST

    @cached_property
    def placements(self) -> list[list[Placement]]:
        """Each step's. One that is probably not shown has none."""
        shares = self._inputs.shares
        placed = [
            place_step(probabilities, shares)
            if presence >= _MIN_PRESENCE or step in self._pins
            else []
            for step, (probabilities, presence) in enumerate(
                zip(self.probabilities, self.presences, strict=True)
            )
        ]
        placed = parted(placed, self.probabilities * shares)
        return placed_at_cuts(
            placed, self.probabilities, shares, self.bins.cut_strengths, self._marks
        )

    def confidence_features(self, step: int, placement: Placement) -> Floats:
        """[N] what tells a right placement from a wrong one, and a last 1."""
        first, end, probability = placement
        mass, shares = self.probabilities[step] * self._inputs.shares, self._inputs.shares
        inside, length = mass[first:end].sum(), shares[first:end].sum()
        overlap = inside / (length + mass.sum() - inside)
        probabilities = np.array([probability, inside / length, overlap, self.presences[step]])
        changes = self._changes[[first, end]].clip(-4, 3)
        return np.array(
            [*logit(probabilities.clip(0.005, 0.995)), np.log(length), *np.sort(changes), 1]
        )

    def most_helpful_pin(self) -> int | None:
        """The doubtful step that contests most of the bins that the others may have."""
        mass = self.probabilities * self._inputs.shares
        claims = mass / (mass.sum(axis=1, keepdims=True) + 0.1)
        gains = (self.probabilities * (claims.sum(axis=0) - claims)).sum(axis=1)
        gains *= [
            1 - placements[0].probability if placements else 1 for placements in self.placements
        ]
        gains[list(self._pins)] = 0
        return int(gains.argmax()) if gains.max() > _MIN_PIN_GAIN else None

    def cues(self, step: int, placement: Placement) -> list[Cue]:
        """Those that speak for this placement, the strongest first."""
        first, end, _ = placement
        values, supports = self._inputs.cue_values[:, :, step], dict[Cue, float]()
        for cue, channels, trust in zip(self._inputs.cues, values, self._trusts, strict=True):
            support = channels[first:end, 0].mean() * (trust > _MIN_TRUST)
            if cue in (Cue.SPEECH, Cue.SCREEN_TEXT):
                # Words last a moment, and may come just before the step.
                support = channels[max(first - 2, 0) : end, :2].max() - 1
            supports[cue] = max(support, supports.get(cue, 0))
        cues = [cue for cue in supports if supports[cue] > _MIN_SUPPORT]
        is_cut = self.bins.cut_strengths[[first, end]].max() > _MIN_CUT_STRENGTH
        return sorted(cues, key=lambda cue: -supports[cue]) + [Cue.CUTS] * bool(is_cut)
