"""One run of the model over a stretch of video, and the spans that follow from it."""

from functools import cached_property

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor

from stepline._support.arrays import Floats
from stepline.alignment import constants
from stepline.alignment.cues.mentions import WORD_SCORE_MAP
from stepline.alignment.cues.similarity import Embeddings
from stepline.alignment.decoding.overlaps import extended, parted
from stepline.alignment.decoding.pins import Pin, Pins, pins_between
from stepline.alignment.decoding.spans import Placement, absent_steps, choose_placements
from stepline.alignment.decoding.states import Kind
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.inputs import WORD_CUES, at_model_rate, make_inputs
from stepline.alignment.model.network import AlignmentModel
from stepline.timeline import Cue, Span

_NEGLIGIBLE = 1e-6
# A confidence of 1 is kept for what a person has set.
_NEARLY_SURE = 0.999


class Reading:
    """For M steps, and the T bins that the model saw.

    Attributes:
        evidence: As the model saw it.
        encoded: Its embeddings.
        edges: [T + 1] in seconds.
        probabilities: [M, T] of each bin showing each step.
        presences: [M] of each step being shown at all.
    """

    def __init__(self, model: AlignmentModel, evidence: Evidence, pins: Pins) -> None:
        self._model, self.evidence = model, (evidence := at_model_rate(evidence))
        self.edges, self._cuts = evidence.bins.edges, evidence.bins.cut_strengths
        self._pins = pins_between(pins, self.edges[0], self.edges[-1])
        self._proposals = evidence.proposals
        self.encoded = list(map(Embeddings, evidence.embeddings))
        self._inputs = make_inputs(evidence, self._pins, self.encoded)
        with torch.no_grad():
            output = model(self._inputs)
        self._belief, self._widths = output.beliefs[-1], self._inputs.edges.diff().numpy()
        self._under_way = output.under_way.T.sigmoid().numpy()
        self.probabilities = self._belief.steps.T.numpy()
        self.presences = output.presences.sigmoid().numpy()

    @property
    def new_cycle_count(self) -> float:
        """How often the task is expected to end and begin again."""
        return float(self._belief.kinds[:, Kind.NEW_CYCLE].sum())

    def task_bins(self) -> tuple[int, int]:
        """The first and end bins of the task, without the other work around it."""
        kinds = self._belief.kinds.numpy()
        outside = kinds[:, [Kind.OTHER_WORK_BEFORE, Kind.OTHER_WORK_AFTER]].sum(axis=1)
        others, busy = np.flatnonzero(outside > constants.SURE_ENOUGH_TO_CUT), kinds[:, Kind.STEP]
        middle = np.searchsorted(busy.cumsum(), busy.sum() / 2)
        first = others[others < middle].max(initial=-1) + 1
        return int(first), int(others[others > middle].min(initial=len(kinds)))

    @cached_property
    def placements(self) -> list[list[Placement]]:
        """Each step's. One that is probably not shown has none."""
        segments = self._belief.segments.numpy()
        chosen = [
            []
            if (is_absent and step not in self._pins) or self._pins.get(step) == Pin()
            else choose_placements(segments[..., step], self.edges, _NEGLIGIBLE)
            for step, is_absent in enumerate(absent_steps(self.presences))
        ]
        chosen = parted(chosen, self.probabilities * self._widths)
        return extended(chosen, self._under_way)

    def best_guesses(self) -> list[Placement]:
        """Each step's best placement, even if it is called absent. It is empty if none is left."""
        segments = self._belief.segments.numpy()
        found = (
            some or choose_placements(segments[..., step], self.edges, _NEGLIGIBLE)
            for step, some in enumerate(self.placements)
        )
        return [some[0] if some else Placement(0, 0, 0) for some in found]

    def example_scores(self) -> tuple[Floats, Tensor]:
        """[T, M] each bin's likeness to each step of the examples; [M] whether any shows it."""
        if (maps := self._inputs.cues.get(Cue.EXAMPLE)) is None:
            return np.zeros_like(self.probabilities.T), torch.zeros(
                len(self.presences), dtype=torch.bool
            )
        return maps[:2].mean(dim=0).numpy(), maps[-1, 0] > 0

    def agreements(self) -> Floats:
        """[T] how well each bin fits the steps that it is given, in z-scores of the best cue."""
        by_cue = [
            (maps[:2].mean(dim=0).numpy() * self.probabilities.T).sum(axis=1)
            for maps in self._inputs.cues.values()
        ]
        return max(by_cue, key=np.sum, default=np.zeros(len(self._widths)))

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
            takes.append(
                (
                    Span(start=start, end=end, confidence=min(round(confidence, 3), _NEARLY_SURE)),
                    cues,
                )
            )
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


def read_task(model: AlignmentModel, evidence: Evidence, pins: Pins) -> Reading:
    """Of evidence that shows the task once.

    Cues are measured against the rest of the video, so other work blurs them. Where the model finds
    such, it looks again at the task alone.
    """
    reading = Reading(model, evidence, pins)
    for _ in range(constants.CLOSER_LOOKS):
        task = evidence.during(*reading.edges[list(reading.task_bins())])
        if len(task.bins.edges) == len(evidence.bins.edges):
            break
        evidence, reading = task, Reading(model, task, pins)
    return reading
