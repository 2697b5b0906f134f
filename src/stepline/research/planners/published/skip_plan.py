"""Skip-Plan (Li et al., 2023): each inner action is planned from the two ends alone."""

import torch
from torch import Tensor, nn

from stepline.research.grounders.layers import mlp
from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes, Targets
from stepline.research.planners.layers import MemoryDecoder, focal_loss, learnt, with_positions
from stepline.research.planners.network import PlanningNetwork, Scenes
from stepline.research.planners.settings import SkipPlanSettings

_FOCAL_GAMMA = 1.5


class SkipPlan(PlanningNetwork):
    """T - 2 sub-chains (first action, action t, last action), each with a separate decoder."""

    def __init__(self, settings: SkipPlanSettings, sizes: Sizes) -> None:
        super().__init__(sizes)
        width, horizon = settings.width, sizes.horizon
        self._positions = [[0, inner, horizon - 1] for inner in range(1, horizon - 1)]
        self.observation_encoder = nn.Sequential(
            nn.Dropout(settings.input_dropout), mlp(sizes.video_width, width, width)
        )
        self.sub_chains = nn.ModuleList(_SubChain(settings, sizes) for _ in self._positions)
        self.merge = None
        if horizon > 3:
            length = horizon * len(self._positions)
            self.merge = mlp(length, 3 * length, horizon)
            self.head = mlp(width, width // 2, sizes.actions)

    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        parts, whole = self._logits(scenes)
        losses = [
            focal_loss(logits, targets.plan[:, positions], _FOCAL_GAMMA)
            for logits, positions in zip(parts, self._positions, strict=True)
        ]
        merged = (
            {} if self.merge is None else {"plan": focal_loss(whole, targets.plan, _FOCAL_GAMMA)}
        )
        return {"sub-chains": torch.stack(losses).sum(), **merged}

    def plan(self, scenes: Scenes) -> Tensor:
        return self._logits(scenes)[1].argmax(dim=2)

    def _logits(self, scenes: Scenes) -> tuple[list[Tensor], Tensor]:
        """[B, 3, N] for each sub-chain, and [B, T, N] for the plan."""
        ends = self.observation_encoder(scenes.ends)
        outputs, parts = zip(*(sub_chain(ends) for sub_chain in self.sub_chains), strict=True)
        if self.merge is None:
            return list(parts), parts[0]
        spread = outputs[0].new_zeros(len(ends), len(outputs), self.sizes.horizon, ends.shape[2])
        for index, (output, positions) in enumerate(zip(outputs, self._positions, strict=True)):
            spread[:, index, positions] = output
        return list(parts), self.head(self.merge(spread.flatten(1, 2).mT).mT)


class _SubChain(nn.Module):
    def __init__(self, settings: SkipPlanSettings, sizes: Sizes) -> None:
        super().__init__()
        width = settings.width
        self.queries, self.memory = learnt(2, width), learnt(settings.memory_size, width)
        self.decoder = MemoryDecoder(settings, widening=1, norm_first=True)
        self.head = mlp(width, width // 2, sizes.actions)

    def forward(self, ends: Tensor) -> tuple[Tensor, Tensor]:
        """Outputs [B, 3, W] and their logits. The start and the goal are the outer queries."""
        inner = self.queries.expand(len(ends), -1, -1)
        tokens = torch.cat([ends[:, :1], inner, ends[:, 1:]], dim=1)
        outputs = self.decoder(with_positions(tokens), self.memory)[:, :3]
        return outputs, self.head(outputs)
