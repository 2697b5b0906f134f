"""The mix of real and generated samples that the model learns from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from numpy.random import Generator

from stepline.alignment.decoding.pins import Pin, Pins
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.inputs import at_model_rate
from stepline.timeline.metrics import Interval
from tools.default_model.chance import weighted
from tools.default_model.cooking import Recording, draw_cooking
from tools.default_model.exercises import draw_exercise
from tools.default_model.footage import Truth
from tools.default_model.generated import draw_generated, draw_slides
from tools.default_model.narration import Narration, draw_narrated
from tools.default_model.proposals import propose
from tools.default_model.runs import Proposed
from tools.default_model.scripts import Scripts
from tools.default_model.stations import draw_station

_GENERATED_SHARE, _SLIDES_SHARE, _COOKING_SHARE, _NARRATED_SHARE = 0.35, 0.1, 0.42, 0.15
_EXERCISE_SHARE = 0.08
_PINNED_SHARE, _PINNED_EXERCISE_SHARE, _PROPOSED_SHARE = 0.15, 0.5, 0.1


class Sample(NamedTuple):
    """Evidence at the model's rate, with the truth and some of it as pins."""

    evidence: Evidence
    truth: Truth
    pins: Pins


class Material(NamedTuple):
    """The real data that samples are drawn from. Only the `scripts` are needed.

    The `references` give pictures and examples for the `recordings`, and are never aligned.
    The `proposed` videos are never drawn, and only calibrate the confidence.
    If it `is_audited`, every sample has examples, and many have steps that are skipped or rushed.
    """

    scripts: Scripts
    recordings: Sequence[Recording] = ()
    narrations: Sequence[Narration] = ()
    references: Sequence[Recording] = ()
    proposed: Sequence[Proposed] = ()
    is_audited: bool = False

    def draw(self, random: Generator) -> Sample:
        """A new sample, in which some step is shown."""
        evidence, truth = (draw := weighted(random, self._draws()))(random)
        if not any(truth.spans):
            return self.draw(random)
        evidence, step_count = at_model_rate(evidence), len(truth.spans)
        if not (truth.turnovers or self.is_audited) and random.random() < _PROPOSED_SHARE:
            proposals = propose(truth.spans, evidence.bins.edges, random)
            evidence = replace(evidence, views=[], examples=[], proposals=proposals)
            # A run can know a task that is done in any order.
            if not evidence.mentions and random.random() < 0.2:
                order = random.permutation(step_count)
                truth = truth._replace(spans=[truth.spans[step] for step in order])
                proposals = proposals._replace(shares=proposals.shares[:, order])
                evidence = replace(evidence, proposals=proposals)
        pinned_share = _PINNED_EXERCISE_SHARE if draw is draw_exercise else _PINNED_SHARE
        count = random.integers(1, 5) * (random.random() < pinned_share)
        pinned = random.permutation(step_count)[: min(count, step_count - 1)].tolist()
        return Sample(evidence, truth, {step: _pin(truth.spans[step], random) for step in pinned})

    def _draws(self) -> dict[Callable[[Generator], tuple[Evidence, Truth]], float]:
        """Each kind of sample, with its weight."""
        has_footage, is_audited = bool(self.recordings), self.is_audited
        generated = partial(draw_generated, self.scripts, is_audited=is_audited)
        cooking = partial(draw_cooking, self.recordings, self.references, is_audited=is_audited)
        if is_audited:
            station = partial(draw_station, self.scripts)
            return {generated: 0.2, cooking: 0.35 * has_footage, station: 0.45}
        return {
            generated: _GENERATED_SHARE,
            partial(draw_slides, self.scripts): _SLIDES_SHARE,
            cooking: _COOKING_SHARE * has_footage,
            draw_exercise: _EXERCISE_SHARE * has_footage,
            partial(draw_narrated, self.narrations): _NARRATED_SHARE * bool(self.narrations),
        }


def _pin(spans: list[Interval], random: Generator) -> Pin:
    if spans and random.random() < 0.35:
        return Pin(moments=(random.uniform(*spans[0]),))
    return Pin(tuple(spans))
