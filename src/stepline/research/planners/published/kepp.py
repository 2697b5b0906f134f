"""KEPP (Nagasinghe et al., 2024): diffusion conditioned on walks in a graph of training plans."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes, Targets
from stepline.research.planners.diffusion import Conditions, Diffusion, end_weights
from stepline.research.planners.network import Knowledge, PlanningNetwork, Scenes
from stepline.research.planners.settings import KeppSettings
from stepline.research.planners.viterbi import ranked_paths

_STEP_MODEL_WEIGHT = 10.0


class Kepp(PlanningNetwork):
    """The plan model. Its condition columns hold the recommendation, and no task."""

    def __init__(self, settings: KeppSettings, sizes: Sizes) -> None:
        super().__init__(sizes)
        self._settings = settings
        self.step_model = _StepModel(settings, sizes)
        self.diffusion = Diffusion(settings, sizes, condition_width=sizes.actions)

    def first_stage(self) -> PlanningNetwork:
        return self.step_model

    def hints(self, chain: Tensor) -> Tensor:
        """The recommended walks. Training too uses the step model's predictions for them."""
        prediction = self.step_model.plan(Scenes(chain, self.step_model.hints(chain)))
        return recommend(prediction, self.knowledge, self._settings.walks)

    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        clean = one_hot(targets.plan, self.sizes.actions).float()
        weights = end_weights(targets.plan, self._settings.end_weight)
        return {"plan": self.diffusion.loss(clean, Conditions(scenes.hints, scenes.ends), weights)}

    def plan(self, scenes: Scenes) -> Tensor:
        known = Conditions(scenes.hints, scenes.ends)
        return self.diffusion.sample(known, self.diffusion.start_noise).argmax(dim=2)


def recommend(prediction: Tensor, knowledge: Knowledge, count: int) -> Tensor:
    """[B, T, N] the two best walks between the ends of `prediction` [B, T], weighted 2:1."""
    horizon, action_count = prediction.shape[1], len(knowledge.transition_counts)
    allowed = one_hot(prediction, action_count).float()
    allowed[:, 1:-1] = 1
    graph = knowledge.transitions * (knowledge.transition_counts > 0)
    walks, scores = ranked_paths(allowed.log(), graph, count)
    is_early = torch.arange(horizon, device=prediction.device) < horizon / 2
    no_walk = torch.where(is_early, prediction[:, :1], prediction[:, -1:])
    first = torch.where(scores[:, :1].isfinite(), walks[:, 0], no_walk)
    second = torch.where(scores[:, -1:].isfinite(), walks[:, -1], first)
    return (2 * one_hot(first, action_count) + one_hot(second, action_count)) / 3


class _StepModel(PlanningNetwork):
    """Predicts the first and the last action only."""

    def __init__(self, settings: KeppSettings, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.diffusion = Diffusion(settings, sizes, condition_width=0, ends_only=True)

    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        clean = one_hot(targets.plan, self.sizes.actions).float()
        weights = end_weights(targets.plan, _STEP_MODEL_WEIGHT, between=0.0)
        return {"ends": self.diffusion.loss(clean, self._conditions(scenes), weights)}

    def plan(self, scenes: Scenes) -> Tensor:
        sample = self.diffusion.sample(self._conditions(scenes), self.diffusion.start_noise)
        return sample.argmax(dim=2)

    def _conditions(self, scenes: Scenes) -> Conditions:
        return Conditions(scenes.chain[:, :, 0, :0], scenes.ends)
