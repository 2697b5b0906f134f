"""SCHEMA (Niu et al., 2024): predict the states between start and goal, then the steps."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from stepline.research.grounders.layers import mlp
from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes, Targets
from stepline.research.planners.layers import MemoryDecoder, step_losses, with_positions
from stepline.research.planners.network import PlanningNetwork, Scenes, between_ends
from stepline.research.planners.settings import PlannerSettings
from stepline.research.planners.states import StateSpace
from stepline.research.planners.viterbi import best_paths

_STATE_WEIGHT = 0.1


class Schema(PlanningNetwork):
    """Both decoders cross-attend to the descriptions of every action's states."""

    def __init__(self, settings: PlannerSettings, sizes: Sizes) -> None:
        super().__init__(sizes)
        width = settings.width
        self.space = StateSpace(settings, sizes)
        self.task_input = nn.Linear(sizes.tasks, width)
        self.task_embedding = nn.Embedding(sizes.tasks, width)
        self.state_decoder, self.step_decoder = MemoryDecoder(settings), MemoryDecoder(settings)
        self.head = mlp(width, width, sizes.actions)

    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        plan, ends = targets.plan, self._encode(scenes)
        descriptions = self.space.describe(self.knowledge.descriptions)
        logits, states = self._decode(ends, descriptions, targets.task)
        before, after = descriptions.detach().mean(dim=2).unbind(dim=1)
        true_states = (after[plan[:, :-1]] + before[plan[:, 1:]]) / 2
        return {
            "alignment": self.space.alignment_loss(ends, descriptions, plan),
            "task": cross_entropy(self.space.task_logits(ends), targets.task),
            "state": _STATE_WEIGHT * mse_loss(states.float(), true_states.float()),
            **self._plan_losses(logits, ends, plan),
        }

    def plan(self, scenes: Scenes) -> Tensor:
        ends, descriptions = self._encode(scenes), self.space.describe(self.knowledge.descriptions)
        logits, _ = self._decode(ends, descriptions, self.space.task_logits(ends).argmax(dim=1))
        return best_paths(logits.log_softmax(dim=2), self.knowledge.transitions)

    def _decode(self, ends: Tensor, descriptions: Tensor, task: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [B, T, N] and the states between the steps [B, T - 1, W]."""
        memory = descriptions.flatten(0, 2)
        task_hint = self.task_input(self.space.task_logits(ends).detach())[:, None]
        tokens = with_positions(self._state_tokens(ends)) + task_hint
        inner = self.state_decoder(tokens, memory)[:, 1:-1]
        states = torch.cat([ends[:, :1], inner, ends[:, 1:]], dim=1)
        # State, empty action, state, and so on to the goal.
        interleaved = torch.stack([states, torch.zeros_like(states)], dim=2).flatten(1, 2)[:, :-1]
        tokens = with_positions(interleaved) + self.task_embedding(task)[:, None]
        return self.head(self.step_decoder(tokens, memory)[:, 1::2]), inner

    def _encode(self, scenes: Scenes) -> Tensor:
        """[B, 2, W] the start and the goal."""
        return self.space.encode(scenes.ends)

    def _state_tokens(self, ends: Tensor) -> Tensor:
        """[B, T + 1, W] what the state decoder starts from."""
        return between_ends(ends, self.sizes.horizon + 1)

    def _plan_losses(self, logits: Tensor, ends: Tensor, plan: Tensor) -> Losses:
        return {"plan": step_losses(logits, plan).mean()}
