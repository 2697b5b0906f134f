"""MTID (Zhou et al., 2025): PDPP guided by latent states interpolated from start to goal."""

import torch
from torch import Tensor, nn

from stepline.research.planners.batches import Sizes
from stepline.research.planners.diffusion import Conditions
from stepline.research.planners.layers import encoder
from stepline.research.planners.network import Scenes
from stepline.research.planners.published.pdpp import Pdpp
from stepline.research.planners.settings import DiffusionSettings, MtidSettings
from stepline.research.planners.unet import BLOCK_COUNT


class Mtid(Pdpp):
    """Each of the U-Net's twelve blocks attends to a different mix of the start and the goal."""

    def __init__(self, settings: MtidSettings, sizes: Sizes) -> None:
        width = settings.width
        super().__init__(settings, sizes, guide_width=width)
        # An observation is one row, so the paper's two convolutions are linear maps.
        self.observation_encoder = nn.Sequential(
            nn.Dropout(settings.input_dropout),
            nn.Linear(sizes.video_width, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
        )
        self.mix_logits = nn.Parameter(torch.linspace(-2, 2, BLOCK_COUNT)[:, None])
        self.refiner = encoder(settings, settings.layers)

    def _new_task_encoder(self, settings: DiffusionSettings) -> nn.Module:
        return nn.Sequential(
            nn.Dropout(settings.input_dropout),
            nn.Linear(self.sizes.video_width, settings.width),
            encoder(settings, layers=2),
        )

    def _conditions(self, scenes: Scenes, task: Tensor) -> Conditions:
        start, goal = self.observation_encoder(scenes.ends).chunk(2, dim=1)
        mixes = start + self.mix_logits.sigmoid() * (goal - start)
        return super()._conditions(scenes, task)._replace(guides=mixes + self.refiner(mixes))

    def _row_weights(self, plan: Tensor) -> Tensor:
        """[T] loss weights that fall linearly from both ends to 1 in the middle."""
        from_middle = torch.linspace(-1, 1, plan.shape[1], device=plan.device).abs()
        from_middle = (from_middle - from_middle.min()) / (1 - from_middle.min())
        return 1 + (self._end_weight - 1) * from_middle

    def _start_noise(self, task: Tensor) -> Tensor:
        """The initial noise, masked to the task's actions. The mask is applied only here."""
        return self.diffusion.start_noise * self.knowledge.task_actions[task, None]
