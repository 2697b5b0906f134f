"""The layers that work on every pair of a bin and a step, and on the summaries beside them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from stepline.alignment.model.inputs import (
    LOOK_CHANNELS,
    LOOK_CUES,
    STEP_MIXERS,
    TIME_MIXERS,
    WORD_CHANNELS,
    WORD_CUES,
    Inputs,
)

PAIR_WIDTH, WIDTH = 32, 48
_HIDDEN_WIDTH, _CUE_WIDTH, _MIXED_WIDTH, _POOLED_WIDTH = 64, 16, 4, 8
# The hidden layer takes so many pairs at once, which fit into the processor's cache.
_CHUNK_PAIRS = 6000


class State(NamedTuple):
    """What the model makes of T bins and M steps.

    Attributes:
        pairs: [PAIR_WIDTH, T, M].
        bins: [T, WIDTH].
        steps: [M, WIDTH].
        whole: [WIDTH].
    """

    pairs: Tensor
    bins: Tensor
    steps: Tensor
    whole: Tensor


class PairLinear(nn.Linear):
    """A linear layer over the first axis of [C, T, M]."""

    def forward(self, pairs: Tensor) -> Tensor:
        flat = torch.addmm(self.bias[:, None], self.weight, pairs.flatten(1))
        return flat.view(-1, *pairs.shape[1:])


class CueReader(nn.Module):
    """Turns each cue's maps into vectors. Cues of one family share the layer."""

    def __init__(self) -> None:
        super().__init__()
        self.looks = PairLinear(LOOK_CHANNELS, _CUE_WIDTH)
        self.words = PairLinear(WORD_CHANNELS, _CUE_WIDTH)
        self.kinds = nn.Parameter(torch.zeros(len(LOOK_CUES + WORD_CUES), _CUE_WIDTH, 1, 1))

    def forward(self, inputs: Inputs) -> Tensor:
        """[K, C, T, M] for the K cues that there are."""
        vectors = [
            ((self.looks if cue in LOOK_CUES else self.words)(maps) + self.kinds[kind]).relu()
            * maps[-1]
            for kind, (cue, maps) in zip(cue_kinds(inputs), inputs.cues.items(), strict=True)
        ]
        return torch.stack(vectors)


class CueWeigher(nn.Module):
    """Trusts each cue, for each step, as far as it agrees with where the steps are believed."""

    def __init__(self) -> None:
        super().__init__()
        kind_count = len(LOOK_CUES + WORD_CUES)
        self.judge, self.context = nn.Linear(4 * _CUE_WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.kinds = nn.Parameter(torch.zeros(kind_count, 1, WIDTH))
        self.gate, self.steps = small(nn.Linear(WIDTH, _CUE_WIDTH)), nn.Linear(WIDTH, WIDTH)
        self.out = nn.Parameter(torch.randn(kind_count * _CUE_WIDTH, PAIR_WIDTH) / 8)

    def forward(self, state: State, cues: Tensor, belief: Tensor, inputs: Inputs) -> State:
        """For `cues` [K, C, T, M] and `belief` [T, M]."""
        kinds, usual = cue_kinds(inputs), cues.mean(dim=2)
        believed = (cues * (belief / belief.sum(dim=0))).sum(dim=2)
        by_step = torch.cat([usual, believed - usual], dim=1).mT
        by_step = torch.cat([by_step, by_step.mean(dim=1, keepdim=True).expand_as(by_step)], dim=2)
        context = self.kinds[kinds] + self.context(normalised(state.whole))
        judged = (self.judge(by_step) + context).relu()
        trusted = cues * (2 * self.gate(judged).sigmoid()).mT[:, :, None]
        weights = self.out.view(-1, _CUE_WIDTH, PAIR_WIDTH)[kinds].flatten(0, 1)
        heard = (weights.T @ trusted.flatten(0, 1).flatten(1)).view_as(state.pairs)
        verdicts = self.steps(judged.sum(dim=0))
        return State(
            state.pairs + heard, state.bins, state.steps + verdicts, state.whole + verdicts.mean(0)
        )


class Block(nn.Module):
    """Mixes along time and along the steps."""

    def __init__(self) -> None:
        super().__init__()
        self._sizes = [TIME_MIXERS * _MIXED_WIDTH, STEP_MIXERS * _MIXED_WIDTH, _POOLED_WIDTH]
        self.split = PairLinear(PAIR_WIDTH, sum(self._sizes))
        self.bins_split = nn.Linear(WIDTH + 2 * _POOLED_WIDTH, TIME_MIXERS * _MIXED_WIDTH)
        self.bins = perceptron(2 * WIDTH + 2 * _POOLED_WIDTH + self._sizes[0], WIDTH)
        self.steps = perceptron(2 * WIDTH + 2 * _POOLED_WIDTH, WIDTH)
        self.whole = perceptron(3 * WIDTH, WIDTH)
        self.hidden = PairLinear(PAIR_WIDTH + sum(self._sizes[:2]), _HIDDEN_WIDTH)
        self.of_bin = nn.Linear(WIDTH, _HIDDEN_WIDTH)
        self.of_step = nn.Linear(WIDTH, _HIDDEN_WIDTH)
        self.out = small(PairLinear(_HIDDEN_WIDTH, PAIR_WIDTH))

    def forward(self, state: State, belief: Tensor, inputs: Inputs) -> State:
        """Summaries weigh the pairs by the `belief` [T, M], beside taking their maximum."""
        pairs, shape = normalised_pairs(state.pairs), state.pairs.shape[1:]
        timed, stepped, pooled = self.split(pairs).split(self._sizes)
        timed = timed.mT.reshape(TIME_MIXERS, -1, shape[0]) @ inputs.time_mixers.mT
        timed = timed.view(-1, *reversed(shape)).mT
        stepped = stepped.view(STEP_MIXERS, -1, shape[1]) @ inputs.step_mixers.mT

        weighted, whole = pooled * belief, normalised(state.whole)
        of_bins = torch.cat([pooled.amax(dim=2), weighted.sum(dim=2) / belief.sum(dim=1)]).T
        of_bins = torch.cat([normalised(state.bins), of_bins], dim=1)
        around = self.bins_split(of_bins).view(shape[0], TIME_MIXERS, -1).transpose(0, 1)
        around = (inputs.time_mixers @ around).transpose(0, 1).flatten(1)
        bins = state.bins + self.bins(torch.cat([of_bins, around, whole.expand(shape[0], -1)], 1))
        of_steps = torch.cat([pooled.amax(dim=1), weighted.sum(dim=1) / belief.sum(dim=0)]).T
        of_steps = torch.cat([normalised(state.steps), of_steps, whole.expand(shape[1], -1)], 1)
        steps = state.steps + self.steps(of_steps)
        even_bins, even_steps = normalised(bins), normalised(steps)
        whole = self.whole(torch.cat([whole, even_bins.mean(dim=0), even_steps.mean(dim=0)]))

        mixed = pairs, timed, stepped.view(-1, *shape)
        of_bin, of_step = self.of_bin(even_bins).T[..., None], self.of_step(even_steps).T[:, None]
        size, changes = max(_CHUNK_PAIRS // shape[1], 1), []
        for some in (slice(first, first + size) for first in range(0, shape[0], size)):
            hidden = self.hidden(torch.cat([part[:, some] for part in mixed]))
            changes.append(self.out((hidden + of_bin[:, some] + of_step).relu()))
        return State(state.pairs + torch.cat(changes, dim=1), bins, steps, state.whole + whole)


def cue_kinds(inputs: Inputs) -> list[int]:
    """The index of each cue that there is, among all that there can be."""
    return [(LOOK_CUES + WORD_CUES).index(cue) for cue in inputs.cues]


def perceptron(input_width: int, output_width: int) -> nn.Module:
    """One hidden layer."""
    layers = (
        nn.Linear(input_width, _HIDDEN_WIDTH),
        nn.ReLU(),
        nn.Linear(_HIDDEN_WIDTH, output_width),
    )
    return nn.Sequential(*layers[:2], small(layers[2]))


def small(layer: nn.Linear) -> nn.Linear:
    """The layer, made to begin close to doing nothing."""
    nn.init.normal_(layer.weight, std=0.2 / layer.in_features**0.5)
    nn.init.zeros_(layer.bias)
    return layer


def normalised(vectors: Tensor) -> Tensor:
    """Along the last axis."""
    return functional.layer_norm(vectors, vectors.shape[-1:])


def normalised_pairs(pairs: Tensor) -> Tensor:
    """Along the first axis."""
    return pairs * (pairs.square().mean(dim=0) + 1e-5).rsqrt()
