"""PDPP (Wang et al., 2023): the whole plan is denoised at once, given a predicted task."""

from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from stepline.research.grounders.layers import mlp
from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes, Targets
from stepline.research.planners.diffusion import Conditions, Diffusion, end_weights
from stepline.research.planners.network import PlanningNetwork, Scenes
from stepline.research.planners.settings import DiffusionSettings


class Pdpp(PlanningNetwork):
    """The task classifier shares no weight with the denoiser, so both train side by side."""

    def __init__(
        self,
        settings: DiffusionSettings,
        sizes: Sizes,
        attention: bool = False,
        guide_width: int = 0,
    ) -> None:
        super().__init__(sizes)
        self._end_weight = settings.end_weight
        self.task_encoder = self._new_task_encoder(settings)
        self.task_head = nn.Linear(settings.width, sizes.tasks)
        self.diffusion = Diffusion(settings, sizes, sizes.tasks, attention, guide_width)

    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        clean = one_hot(targets.plan, self.sizes.actions).float()
        known = self._conditions(scenes, targets.task)
        weights, shift = self._row_weights(targets.plan), self._noise_shift(targets.plan)
        return {
            "plan": self.diffusion.loss(clean, known, weights, shift),
            "task": cross_entropy(self._task_logits(scenes), targets.task),
        }

    def plan(self, scenes: Scenes) -> Tensor:
        task = self._task_logits(scenes).argmax(dim=1)
        sample = self.diffusion.sample(self._conditions(scenes, task), self._start_noise(task))
        return sample.argmax(dim=2)

    def _task_logits(self, scenes: Scenes) -> Tensor:
        return self.task_head(self.task_encoder(scenes.ends).mean(dim=1))

    def _new_task_encoder(self, settings: DiffusionSettings) -> nn.Module:
        """From [B, 2, D] to [B, 2, W]."""
        widths = (self.sizes.video_width, settings.width, 12 * settings.width, settings.width)
        return nn.Sequential(nn.Dropout(settings.input_dropout), mlp(*widths))

    def _conditions(self, scenes: Scenes, task: Tensor) -> Conditions:
        columns = one_hot(task, self.sizes.tasks).float()[:, None]
        return Conditions(columns.expand(-1, self.sizes.horizon, -1), scenes.ends)

    def _row_weights(self, plan: Tensor) -> Tensor:
        return end_weights(plan, self._end_weight)

    def _noise_shift(self, plan: Tensor) -> Tensor | float:
        return 0.0

    def _start_noise(self, task: Tensor) -> Tensor:
        return self.diffusion.start_noise
