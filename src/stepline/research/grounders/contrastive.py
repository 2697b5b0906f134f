"""Contrastive alignment of clips and steps (Zhang et al., 2023), the stage before the grounder."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from stepline.research.grounders.layers import NEVER, relative_positions
from stepline.research.grounders.network import Losses

_FIRST_TEMPERATURE = 0.07
_FIRST_SPREAD_STEPS = 2.0
_MATCH_LOGIT = 10.0


class Clips(NamedTuple):
    """B clips, each of one step, and the N manuals that they come from.

    Attributes:
        rows: [B, D] each clip's mean feature.
        progress: [B] its position in its video, from 0 to 1.
        manual_indices, step_indices: [B] the step that it shows.
        manuals: [N, M, E].
        step_mask: [N, M].
    """

    rows: Tensor
    progress: Tensor
    manual_indices: Tensor
    step_indices: Tensor
    manuals: Tensor
    step_mask: Tensor


class FeatureAligner(nn.Module):
    """Maps clips and steps, each with its relative position, onto a shared unit sphere."""

    def __init__(self, video_width: int, step_width: int, width: int) -> None:
        super().__init__()
        self.video_map = nn.Linear(video_width + 2, width)
        self.step_map = nn.Linear(step_width + 2, width)
        self.log_temperatures = nn.Parameter(torch.full((3,), math.log(_FIRST_TEMPERATURE)))
        self.log_spread = nn.Parameter(torch.tensor(math.log(_FIRST_SPREAD_STEPS)))

    def align_rows(self, rows: Tensor, progress: Tensor) -> Tensor:
        """[..., W] for `rows` [..., D] and `progress` [...]."""
        return _align(self.video_map, rows, progress)

    def align_steps(self, steps: Tensor, step_mask: Tensor) -> Tensor:
        """[N, M, W] for `steps` [N, M, E] and `step_mask` [N, M]."""
        return _align(self.step_map, steps, relative_positions(step_mask))

    def forward(self, clips: Clips) -> Losses:
        rows = self.align_rows(clips.rows, clips.progress)
        manuals = self.align_steps(clips.manuals, clips.step_mask)
        batch_temperature, manual_temperature, step_temperature = self.log_temperatures.exp()

        # Clips of the same step all count as matches.
        shown = torch.stack([clips.manual_indices, clips.step_indices], dim=1)
        matches = _MATCH_LOGIT * (shown[:, None] == shown).all(dim=2)
        logits = rows @ manuals[clips.manual_indices, clips.step_indices].T / batch_temperature
        in_batch = (_divergence(logits, matches) + _divergence(logits.T, matches)) / 2

        # Steps that are near each other in the manual should stay alike.
        positions = torch.arange(manuals.shape[1], device=manuals.device)
        spread = self.log_spread.exp()
        density = (-(((positions[:, None] - positions) / spread) ** 2) / 2).exp()
        density = density / (spread * math.sqrt(2 * math.pi))
        similarities, proximities = (
            values.where(clips.step_mask[:, None], NEVER)[clips.step_mask]
            for values in (manuals @ manuals.mT / step_temperature, density)
        )
        return {
            "batch": in_batch,
            "manual": cross_entropy(
                _cosines(rows, manuals, clips) / manual_temperature, clips.step_indices
            ),
            "within": _divergence(similarities, proximities),
        }

    def retrieves_right_step(self, clips: Clips) -> Tensor:
        """[B] whether each clip is nearest to its true step, among the steps of its manual."""
        rows = self.align_rows(clips.rows, clips.progress)
        manuals = self.align_steps(clips.manuals, clips.step_mask)
        return _cosines(rows, manuals, clips).argmax(dim=1) == clips.step_indices


def _align(linear: nn.Linear, rows: Tensor, progress: Tensor) -> Tensor:
    angles = math.pi * progress[..., None]
    extended = torch.cat([normalize(rows, dim=-1), angles.sin(), angles.cos()], dim=-1)
    return normalize(linear(normalize(extended, dim=-1)).float(), dim=-1)


def _cosines(rows: Tensor, manuals: Tensor, clips: Clips) -> Tensor:
    """[B, M] between each clip and the steps of its manual."""
    cosines = (manuals[clips.manual_indices] * rows[:, None]).sum(dim=2)
    return cosines.where(clips.step_mask[clips.manual_indices], NEVER)


def _divergence(first_logits: Tensor, second_logits: Tensor) -> Tensor:
    """The mean Jensen-Shannon divergence between the softmaxes of rows [N, C]."""
    both = torch.stack([first_logits.float(), second_logits.float()]).log_softmax(dim=-1)
    middle = both.logsumexp(dim=0) - math.log(2)
    return (both.exp() * (both - middle)).sum(dim=-1).mean()
