"""The model: cue maps in, and out the decoder's probabilities for every bin, span and step.

It works in stages. Each weighs the cues, mixes along time and along the steps, and scores the parts
of a path. The decoder turns those scores into beliefs that respect lengths and order, and the next
stage judges the cues against these.
"""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from stepline.alignment.decoding.semi_markov import posterior
from stepline.alignment.decoding.states import Kind, states_of
from stepline.alignment.evidence import Evidence
from stepline.alignment.model import inputs as sizes
from stepline.alignment.model import layers
from stepline.alignment.model.doubt import Confidence, Match
from stepline.alignment.model.inputs import Inputs
from stepline.alignment.model.layers import PAIR_WIDTH, WIDTH, PairLinear, State, normalised
from stepline.alignment.model.scoring import Scorer
from stepline.alignment.weights import StoredModule

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.safetensors")

_BLOCKS_BY_STAGE = (2, 2)


class Belief(NamedTuple):
    """The decoder's probabilities, for T bins and M steps.

    Attributes:
        steps: [T, M] of a bin showing a step.
        kinds: [T, 8] of a bin being in each `Kind` of state.
        segments: [T, D, M] of a step lasting from bin t to bin t + d.
    """

    steps: Tensor
    kinds: Tensor
    segments: Tensor


class Output(NamedTuple):
    """What the model says about one video.

    Attributes:
        beliefs: After each stage, the final one last.
        under_way: [T, M] the log-odds of a step going on. Unlike in a path, several can at once.
        presences: [M] the log-odds of each step being shown at all.
    """

    beliefs: list[Belief]
    under_way: Tensor
    presences: Tensor


class Stage(nn.Module):
    """One round of weighing, mixing and decoding."""

    def __init__(self, block_count: int) -> None:
        super().__init__()
        self.weigher, self.scorer = layers.CueWeigher(), Scorer()
        self.blocks = nn.ModuleList(layers.Block() for _ in range(block_count))
        self.pairs, self.bins = PairLinear(7, PAIR_WIDTH), nn.Linear(Kind.EDGE + 3, WIDTH)
        self.steps = nn.Linear(6, WIDTH)

    def forward(
        self, state: State, cues: Tensor, weights: Tensor, inputs: Inputs
    ) -> tuple[State, Belief]:
        """The new state, which knows the belief. `weights` [T, M] say where steps were believed."""
        weights, middles = weights.detach() + 1e-3, inputs.edges[:-1] + inputs.edges.diff() / 2
        state = self.weigher(state, cues, weights, inputs)
        for block in self.blocks:
            state = block(state, weights, inputs)
        even = State(layers.normalised_pairs(state.pairs), *map(normalised, state[1:]))
        places = middles @ weights.square() / weights.square().sum(dim=0)
        bins, segments, _ = posterior(self.scorer(even, places, inputs))
        belief = Belief(bins[:, : len(places)], states_of(len(places)).by_kind(bins), segments)
        return self._told(state, belief, inputs), belief

    def _told(self, state: State, belief: Belief, inputs: Inputs) -> State:
        shown, widths, starts = belief.steps, inputs.edges.diff(), belief.segments.sum(dim=1)
        begun, counts, lengths = starts.cumsum(dim=0), starts.sum(dim=0), widths @ shown
        relative, busy = shown / (shown.amax(dim=0) + 0.05), (belief.kinds[:, 0] * widths).cumsum(0)
        # Where each step would be if all took equal shares of the time that is spent on steps.
        offsets = (
            (busy / (busy[-1] + 0.01) * len(counts))[:, None] - torch.arange(len(counts)) - 0.5
        )
        pairs = [3 * shown, (shown + 0.01).log() / 2 + 1, 2 * relative, 3 * starts]
        pairs += [begun.clamp(max=3), (begun - shown).clamp(max=3), (offsets / 2).tanh()]
        cycles = belief.kinds[:, Kind.NEW_CYCLE].sum().log1p().expand_as(busy)
        bins = torch.stack([2 * shown.amax(dim=1), 2 * starts.sum(dim=1), cycles], dim=1)
        steps = [(counts + 0.05).log(), (counts - 1).abs().log1p(), 2 * shown.amax(dim=0)]
        steps += [
            (lengths + 0.05).log(),
            inputs.expected[1],
            widths @ shown.square() / (lengths + 0.01),
        ]
        return State(
            state.pairs + self.pairs(torch.stack(pairs)),
            state.bins + self.bins(torch.cat([2 * belief.kinds, bins], dim=1)),
            state.steps + self.steps(torch.stack(steps, dim=1)),
            state.whole,
        )


class AlignmentModel(StoredModule):
    """The default model. docs/model.md describes it."""

    shipped_file, file_format = SHIPPED_WEIGHTS, "stepline.built-in/2"

    def __init__(self) -> None:
        super().__init__()
        self.cues, self.pairs = layers.CueReader(), PairLinear(sizes.PAIR_CHANNELS, PAIR_WIDTH)
        self.bins = nn.Linear(sizes.BIN_CHANNELS, WIDTH)
        self.steps = nn.Linear(sizes.STEP_CHANNELS, WIDTH)
        self.whole = nn.Linear(sizes.WHOLE_CHANNELS, WIDTH)
        self.stages = nn.ModuleList(map(Stage, _BLOCKS_BY_STAGE))
        self.under_way = PairLinear(PAIR_WIDTH, 1)
        self.presence = layers.perceptron(WIDTH, 1)
        self.confidence, self.match = Confidence(), Match()

    def forward(self, inputs: Inputs) -> Output:
        cues, weights, beliefs = self.cues(inputs), inputs.pairs[0], []
        state = State(
            self.pairs(inputs.pairs),
            self.bins(inputs.bins),
            self.steps(inputs.steps),
            self.whole(inputs.whole),
        )
        for stage in self.stages:
            state, belief = stage(state, cues, weights, inputs)
            weights = belief.steps
            beliefs.append(belief)
        under_way = 2 * self.under_way(layers.normalised_pairs(state.pairs))[0]
        steps = normalised(state.steps)
        counts = belief.segments.sum(dim=(0, 1)).detach().clamp(0.005, 0.98)
        return Output(beliefs, under_way, counts.logit() + 2 * self.presence(steps)[:, 0])


class ExampleModel(AlignmentModel):
    """The same network, trained further on takes with examples in which steps are often rushed."""

    shipped_file = SHIPPED_WEIGHTS.with_name("example-weights.safetensors")

    @staticmethod
    def suits(evidence: Evidence) -> bool:
        """Whether it places these steps. It has not been trained on a run's proposals."""
        return bool(evidence.examples) and evidence.proposals is None


def shipped_model(evidence: Evidence) -> AlignmentModel:
    """The one that places the steps of this evidence."""
    return (ExampleModel if ExampleModel.suits(evidence) else AlignmentModel).shipped()
