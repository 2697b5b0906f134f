"""What can be told from a manual alone: how long its steps take, and which follows which."""

import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.dense_decoder import Habits
from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import Losses

_MAX_OFFSET = 4


class HabitModel(nn.Module):
    """Reads the steps' features, so it also has something to say of a manual that it never saw."""

    def __init__(self, step_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.step_map = nn.Sequential(nn.Dropout(dropout), nn.Linear(step_width, 2 * width))
        self.length_head = nn.Linear(2 * width, 1)
        self.offset_logits = nn.Parameter(torch.zeros(2 * _MAX_OFFSET + 1))

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        log_lengths, log_successors = self._predict(inputs)
        # A window holds only some steps, so its mean step is one of those.
        shown_counts = truth.mask.any(dim=2).sum(dim=1)[:, None, None]
        shares = (truth.spans.diff()[..., 0] * shown_counts)[truth.mask]
        predicted = log_lengths[..., None].expand_as(truth.mask)[truth.mask]

        starts, order = truth.spans[..., 0].where(truth.mask, 2).flatten(1).sort(dim=1, stable=True)
        steps, has_successor = order // truth.mask.shape[2], starts[:, 1:] < 2
        videos = torch.arange(len(steps), device=steps.device)[:, None]
        taken = log_successors[videos, steps[:, :-1], steps[:, 1:]][has_successor]
        return {
            "lengths": smooth_l1_loss(predicted, shares.clamp(min=1e-3).log()),
            "order": -taken.sum() / max(len(taken), 1),
        }

    def habits(self, inputs: Inputs) -> list[Habits]:
        """For each video's manual."""
        lengths, successors = (own.exp().cpu().double().numpy() for own in self._predict(inputs))
        return [
            Habits(lengths[video, :count], successors[video, :count, :count])
            for video, count in enumerate(inputs.step_mask.sum(dim=1).tolist())
        ]

    def _predict(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The logarithms of lengths [B, M] and of successors' probabilities [B, M, M]."""
        steps = self.step_map(inputs.steps).tanh()
        before, after = steps.chunk(2, dim=2)
        places = torch.arange(steps.shape[1], device=steps.device)
        offsets = (places - places[:, None]).clamp(-_MAX_OFFSET, _MAX_OFFSET) + _MAX_OFFSET
        # Scaled up, as one number must move as fast as a whole product does.
        logits = before @ after.mT / before.shape[2] ** 0.5 + 10 * self.offset_logits[offsets]
        logits = logits.float().where(inputs.step_mask[:, None], NEVER)
        return self.length_head(steps)[..., 0].float().clamp(-5, 5), logits.log_softmax(dim=2)
