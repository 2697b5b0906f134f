"""PlanLLM (Yang et al., 2025): its closed-set stage, which has no language model."""

import torch
from torch import Tensor

from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes
from stepline.research.planners.layers import encoder, focal_loss, with_positions
from stepline.research.planners.network import Scenes
from stepline.research.planners.published.schema import Schema
from stepline.research.planners.q_former import QFormer
from stepline.research.planners.settings import PlanLlmSettings

_FORMER_WEIGHT = 0.1
_FOCAL_GAMMA = 1.0


class PlanLlm(Schema):
    """SCHEMA with interacting states and a Q-Former. It alone reads the chain's inner states."""

    def __init__(self, settings: PlanLlmSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.state_mixer, self.end_mixer = encoder(settings, layers=2), encoder(settings, layers=2)
        self.former = QFormer(settings, sizes)

    def _encode(self, scenes: Scenes) -> Tensor:
        states = torch.cat([scenes.chain[:, :, 0], scenes.chain[:, -1:, 1]], dim=1)
        mixed = self.state_mixer(with_positions(self.space.encode(states)))
        return self.end_mixer(mixed[:, [0, -1]])

    def _state_tokens(self, ends: Tensor) -> Tensor:
        return super()._state_tokens(ends) + self.former(ends)

    def _plan_losses(self, logits: Tensor, ends: Tensor, plan: Tensor) -> Losses:
        former = self.former.caption_losses(ends, self.knowledge.names[plan], plan)
        weighted = {name: _FORMER_WEIGHT * loss for name, loss in former.items()}
        return {"plan": focal_loss(logits, plan, _FOCAL_GAMMA), **weighted}
