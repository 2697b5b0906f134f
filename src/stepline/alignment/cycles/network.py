"""The cycle finder: dilated convolutions along time, with a look at each bin's look-alikes."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from stepline.alignment.cycles.inputs import CHANNELS
from stepline.alignment.weights import StoredModule

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.safetensors")
# A cycle is divided into this many phases of equal length.
PHASES = 6

_WIDTH = 56
_DILATIONS = (1, 2, 4, 8, 16, 32, 64, 24, 9, 3, 1)


class Output(NamedTuple):
    """For B videos of T bins.

    Attributes:
        phases: [B, T, 1 + PHASES] the logits of a bin being outside any cycle, or in each phase.
        bounds: [B, T, 2] the log-odds of it being a cycle's first bin, and its last.
        is_brief: [B, T] the log-odds of it being in a cycle that has too few bins to be made out.
    """

    phases: Tensor
    bounds: Tensor
    is_brief: Tensor


class Block(nn.Module):
    """Mixes each bin with two others `dilation` away, or also with its look-alikes and the mean."""

    def __init__(self, dilation: int, looks_far: bool) -> None:
        super().__init__()
        self.dilation, self.looks_far, self.norm = dilation, looks_far, nn.LayerNorm(_WIDTH)
        self.mix = nn.Linear((3 + 2 * looks_far) * _WIDTH, _WIDTH)
        self.out = nn.Linear(_WIDTH, _WIDTH)

    def forward(self, state: Tensor, look_alikes: Tensor) -> Tensor:
        even, reach = self.norm(state), self.dilation
        padded = functional.pad(even, (0, 0, reach, reach))
        parts = [padded[:, : -2 * reach], even, padded[:, 2 * reach :]]
        if self.looks_far:
            alike = even.gather(1, look_alikes.flatten(1)[..., None].expand(-1, -1, _WIDTH))
            parts += [alike.unflatten(1, look_alikes.shape[1:]).mean(dim=2)]
            parts += [even.mean(dim=1, keepdim=True).expand_as(even)]
        return state + self.out(self.mix(torch.cat(parts, dim=-1)).relu())


class CycleFinder(StoredModule):
    """docs/model.md describes it."""

    shipped_file, file_format = SHIPPED_WEIGHTS, "stepline.cycle-finder/1"

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(
            nn.Linear(CHANNELS, 2 * _WIDTH), nn.ReLU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )
        self.blocks = nn.ModuleList(
            Block(dilation, index % 3 == 2) for index, dilation in enumerate(_DILATIONS)
        )
        self.last = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, PHASES + 4))

    def forward(self, channels: Tensor, look_alikes: Tensor) -> Output:
        """From `channels` [B, T, CHANNELS], and the indices [B, T, K] of `look_alikes`."""
        state = self.first(channels)
        for block in self.blocks:
            state = block(state, look_alikes)
        phases, bounds, is_brief = self.last(state).split([1 + PHASES, 2, 1], dim=-1)
        # Few bins are a cycle's first or last.
        return Output(2 * phases, 2 * bounds - 4, 2 * is_brief[..., 0])
