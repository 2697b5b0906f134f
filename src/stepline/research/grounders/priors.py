"""Learns priors from a manual alone: how long its steps take, and which follows which."""

import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.dense_decoder import StepPriors
from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import Losses

_MAX_OFFSET = 4


class PriorModel(nn.Module):
    """Predicts priors from the steps' features, so it also applies to unseen manuals."""

    def __init__(self, step_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.step_map = nn.Sequential(nn.Dropout(dropout), nn.Linear(step_width, 2 * width))
        self.length_head = nn.Linear(2 * width, 1)
        self.offset_logits = nn.Parameter(torch.zeros(2 * _MAX_OFFSET + 1))

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        log_lengths, log_successors = self._predict(inputs)
        # A window contains only some steps, so lengths are relative to the mean of those.
        shown_counts = truth.mask.any(dim=2).sum(dim=1)[:, None, None]
        shares = (truth.spans.diff()[..., 0] * shown_counts)[truth.mask]
        predicted = log_lengths[..., None].expand_as(truth.mask)[truth.mask]

        starts, order = truth.spans[..., 0].where(truth.mask, 2).flatten(1).sort(dim=1, stable=True)
        steps, has_successor = order // truth.mask.shape[2], starts[:, 1:] < 2
        videos = torch.arange(len(steps), device=steps.device)[:, None]
        true_log_probabilities = log_successors[videos, steps[:, :-1], steps[:, 1:]][has_successor]
        return {
            "lengths": smooth_l1_loss(predicted, shares.clamp(min=1e-3).log()),
            "order": -true_log_probabilities.sum() / max(len(true_log_probabilities), 1),
        }

    def priors(self, inputs: Inputs) -> list[StepPriors]:
        """The priors of each video's manual."""
        lengths, successors = (
            log_values.exp().cpu().double().numpy() for log_values in self._predict(inputs)
        )
        return [
            StepPriors(lengths[video, :count], successors[video, :count, :count])
            for video, count in enumerate(inputs.step_mask.sum(dim=1).tolist())
        ]

    def _predict(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The logarithms of lengths [B, M] and of successors' probabilities [B, M, M]."""
        steps = self.step_map(inputs.steps).tanh()
        before, after = steps.chunk(2, dim=2)
        positions = torch.arange(steps.shape[1], device=steps.device)
        offsets = (positions - positions[:, None]).clamp(-_MAX_OFFSET, _MAX_OFFSET) + _MAX_OFFSET
        # The offsets are scaled up, so that one scalar learns as fast as the dot product.
        logits = before @ after.mT / before.shape[2] ** 0.5 + 10 * self.offset_logits[offsets]
        logits = logits.float().where(inputs.step_mask[:, None], NEVER)
        return self.length_head(steps)[..., 0].float().clamp(-5, 5), logits.log_softmax(dim=2)
