"""Observations and state descriptions in one space, as SCHEMA and its descendants have them."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from stepline.research.grounders.layers import mlp
from stepline.research.planners.batches import Sizes
from stepline.research.planners.layers import step_losses
from stepline.research.planners.settings import PlannerSettings


class StateSpace(nn.Module):
    """The state encoder, the projection of descriptions, and the task head."""

    def __init__(self, settings: PlannerSettings, sizes: Sizes) -> None:
        super().__init__()
        width, hidden = settings.width, 2 * sizes.video_width
        self.encode = nn.Sequential(
            nn.Dropout(settings.input_dropout),
            nn.Linear(sizes.video_width, hidden),
            nn.Linear(hidden, width),
        )
        self.describe = nn.Linear(sizes.text_width, width)
        self.log_scale = nn.Parameter(torch.tensor(math.log(1 / 0.07)))
        self.task_head = mlp(2 * width, width, sizes.tasks)

    def task_logits(self, ends: Tensor) -> Tensor:
        """[B, C] from the encoded start and goal [B, 2, W]."""
        return self.task_head(ends.flatten(1))

    def alignment_loss(self, ends: Tensor, descriptions: Tensor, plan: Tensor) -> Tensor:
        """The start against the first action's "before", and the goal against the last's "after".

        `ends` are [B, 2, W] and `descriptions` [N, 2, S, W].
        """
        sides = normalize(descriptions, dim=-1).mean(dim=2)
        cosines = torch.einsum("bsw,nsw->bsn", normalize(ends, dim=-1), sides)
        return step_losses(cosines * self.log_scale.exp(), plan[:, [0, -1]]).mean()
