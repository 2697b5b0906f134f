"""ViterbiPlanNet (Seminara et al., 2026): emissions learnt through a differentiable Viterbi."""

from torch import Tensor, nn
from torch.nn.functional import logsigmoid, mse_loss, one_hot

from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes, Targets
from stepline.research.planners.layers import encoder
from stepline.research.planners.network import PlanningNetwork, Scenes
from stepline.research.planners.settings import ViterbiPlanNetSettings
from stepline.research.planners.states import StateSpace
from stepline.research.planners.viterbi import NO_TRANSITION, best_paths, soft_plan


class ViterbiPlanNet(PlanningNetwork):
    """The transition table is fixed, so the network only has to say what each step looks like."""

    def __init__(self, settings: ViterbiPlanNetSettings, sizes: Sizes) -> None:
        super().__init__(sizes)
        width = settings.width
        self.space = StateSpace(settings, sizes)
        self.mixer = encoder(settings, settings.layers)
        self.emissions = nn.Sequential(
            nn.Linear(2 * width, 4 * width),
            nn.Sigmoid(),
            nn.Linear(4 * width, sizes.horizon * sizes.actions),
            nn.Unflatten(1, (sizes.horizon, sizes.actions)),
        )

    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        ends = self.space.encode(scenes.ends)
        descriptions = self.space.describe(self.knowledge.descriptions)
        true_plan = one_hot(targets.plan, self.sizes.actions).float()
        true_task = one_hot(targets.task, self.sizes.tasks).float()
        return {
            "plan": mse_loss(self._soft_plan(ends), true_plan),
            "alignment": self.space.alignment_loss(ends, descriptions, targets.plan),
            "task": mse_loss(self.space.task_logits(ends).float(), true_task),
        }

    def plan(self, scenes: Scenes) -> Tensor:
        soft = self._soft_plan(self.space.encode(scenes.ends))
        return best_paths(soft.clamp(min=NO_TRANSITION).log(), self.knowledge.transitions)

    def _soft_plan(self, ends: Tensor) -> Tensor:
        log_emissions = logsigmoid(self.emissions(self.mixer(ends).flatten(1)))
        return soft_plan(log_emissions, self.knowledge.transitions)
