"""One run of the model over a stretch of video, and the spans that follow from it."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor

from stepline._support.arrays import Floats
from stepline.alignment import constants
from stepline.alignment.cues.mentions import WORD_SCORE_MAP
from stepline.alignment.decoding.overlaps import extended, parted
from stepline.alignment.decoding.pins import Pins, pins_between
from stepline.alignment.decoding.spans import Placement, absent_steps, choose_placements
from stepline.alignment.decoding.states import Kind
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.inputs import WORD_CUES, at_model_rate, make_inputs
from stepline.alignment.model.network import AlignmentModel
from stepline.timeline import Cue, Span
from stepline.timeline.metrics import Interval

_NEGLIGIBLE = 1e-6


class Reading:
    """For M steps, and the T bins that the model saw.

    Attributes:
        edges: [T + 1] in seconds.
        probabilities: [M, T] of each bin showing each step.
        presences: [M] of each step being shown at all.
    """

    def __init__(self, model: AlignmentModel, evidence: Evidence, pins: Pins) -> None:
        evidence = at_model_rate(evidence)
        self._model, self.edges, self._cuts = (
            model,
            evidence.bins.edges,
            evidence.bins.cut_strengths,
        )
        self._pins = pins_between(pins, self.edges[0], self.edges[-1])
        self._proposals = evidence.proposals
        self._inputs = make_inputs(evidence, self._pins)
        with torch.no_grad():
            output = model(self._inputs)
        self._belief, self._widths = output.beliefs[-1], self._inputs.edges.diff().numpy()
        self._under_way = output.under_way.T.sigmoid().numpy()
        self.probabilities = self._belief.steps.T.numpy()
        self.presences = output.presences.sigmoid().numpy()

    def cycles(self) -> list[Interval]:
        """When the task is done, each time, without the other work around it."""
        kinds, edges = self._belief.kinds.numpy(), self.edges
        begun = kinds[:, Kind.NEW_CYCLE].cumsum()
        count = int(begun[-1] + 1 - constants.SURE_ENOUGH_TO_CUT)
        turnovers = np.searchsorted(begun, (np.arange(count) + 0.5) / max(count, 1) * begun[-1])
        bounds = np.unique([0, *turnovers, len(kinds)])
        outside = kinds[:, [Kind.OTHER_WORK_BEFORE, Kind.OTHER_WORK_AFTER]].sum(axis=1)
        others = np.flatnonzero(outside > constants.SURE_ENOUGH_TO_CUT)
        cycles = []
        for first, end in pairwise(bounds):
            busy = kinds[first:end, Kind.STEP].cumsum()
            middle = first + np.searchsorted(busy, busy[-1] / 2)
            first = max(first, others[others < middle].max(initial=-1) + 1)
            cycles.append((edges[first], edges[others[others > middle].min(initial=end)]))
        return cycles

    @cached_property
    def placements(self) -> list[list[Placement]]:
        """Each step's. One that is probably not shown has none."""
        segments = self._belief.segments.numpy()
        chosen = [
            []
            if is_absent and step not in self._pins
            else choose_placements(segments[..., step], self.edges, _NEGLIGIBLE)
            for step, is_absent in enumerate(absent_steps(self.presences))
        ]
        chosen = parted(chosen, self.probabilities * self._widths)
        return extended(chosen, self._under_way)

    def takes(self, step: int, match_probability: float) -> list[tuple[Span, list[Cue]]]:
        """A step's spans, each with the cues that speak for it."""
        takes = []
        for placement in self.placements[step]:
            log_odds = self._model.confidence(self.confidence_features(step, placement)).detach()
            # Not their product: weak evidence lowers both, and would then count twice.
            confidence = min(float(log_odds.sigmoid()), match_probability)
            cues = self._cues(step, placement)
            if not cues:
                confidence, cues = min(confidence, constants.MAX_CONFIDENCE_BY_ORDER), [Cue.ORDER]
            start, end = (round(float(self.edges[edge]), 6) for edge in placement[:2])
            takes.append((Span(start=start, end=end, confidence=round(confidence, 3)), cues))
        return takes

    def confidence_features(self, step: int, placement: Placement) -> Tensor:
        """[SPAN_FEATURES] what tells a right placement from a wrong one."""
        first, end, probability = placement
        mass, length = self.probabilities[step] * self._widths, self._widths[first:end].sum()
        inside, has_pin = mass[first:end].sum(), step in self._pins
        usual = np.mean([some[0].probability for some in self.placements if some])
        overlap = inside / (length + mass.sum() - inside)
        under_way = self._under_way[step, first:end].mean()
        chances = [probability, overlap, inside / length, under_way, self.presences[step], usual]
        cues = [cue in self._inputs.cues for cue in (Cue.EXAMPLE, Cue.SPEECH)]
        run_errors = 2 * (1 - self._proposals.skill) if self._proposals else 0
        others = [run_errors, np.log(length), len(self.placements[step]) > 1, has_pin]
        log_odds = logit(np.array(chances).clip(0.01, 0.99))
        return torch.tensor([*log_odds, *cues, *others], dtype=torch.float32)

    def probabilities_at(self, times: Floats) -> Floats:
        """[M, N] of each step being shown at these `times` [N]. Zero outside this stretch."""
        bins = np.searchsorted(self.edges, times, side="right")
        return np.pad(self.probabilities, ((0, 0), (1, 1)))[:, bins]

    def pin_gains(self) -> Floats:
        """[M] how doubtful each step is, times how much of the others' time it contests."""
        mass = self.probabilities * self._widths
        claims = mass / (mass.sum(axis=1, keepdims=True) + 0.1)
        gains = (self.probabilities * (claims.sum(axis=0) - claims)).sum(axis=1)
        return gains * [1 - some[0].probability if some else 1 for some in self.placements]

    def _cues(self, step: int, placement: Placement) -> list[Cue]:
        """The strongest first."""
        (first, end, _), supports = placement, {}
        for cue, maps in self._inputs.cues.items():
            scores = maps[:2, :, step].numpy()
            if cue in WORD_CUES:
                # Words last a moment, and may come just before the step.
                by_word = maps[WORD_SCORE_MAP, first:end, step].mean()
                supports[cue] = max(scores[:, max(first - 2, 0) : end].max() - 1, float(by_word))
            else:
                outside = np.delete(scores, slice(first, end), axis=1)
                supports[cue] = scores[:, first:end].mean() - outside.sum() / max(outside.size, 1)
        cues = [cue for cue, support in supports.items() if support > constants.MIN_SUPPORT]
        is_cut = self._cuts[[first, end]].max() > constants.CLEAR_CUT_STRENGTH
        return sorted(cues, key=lambda cue: -supports[cue]) + [Cue.CUTS] * bool(is_cut)


def read_cycles(
    model: AlignmentModel, evidence: Evidence, pins: Pins, depth: int = constants.CLOSER_LOOKS
) -> list[Reading]:
    """One for each time that the task is done.

    Cues are measured against the rest of the video, so other work and other cycles blur them. Where
    the model finds such, it looks again at each cycle alone.
    """
    reading, edges = Reading(model, evidence, pins), evidence.bins.edges
    windows = np.abs(np.array(reading.cycles())[..., None] - edges).argmin(axis=-1).tolist()
    windows = [(first, end) for first, end in windows if first < end]
    if not depth or windows in ([], [(0, len(edges) - 1)]):
        return [reading]
    return [
        closer
        for window in windows
        for closer in read_cycles(model, evidence.between(*window), pins, depth - 1)
    ]
