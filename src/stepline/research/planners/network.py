"""The interface of the published planners, their inputs, and their tables from training."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes, Targets
from stepline.research.planners.settings import PlannerSettings
from stepline.research.planners.viterbi import transition_table


class Scenes(NamedTuple):
    """A `chain` [B, T, 2, D] of each step's start and end, and the first stage's `hints` on it."""

    chain: Tensor
    hints: Tensor

    @property
    def ends(self) -> Tensor:
        """[B, 2, D] the start and the goal, which are all that most planners look at."""
        return torch.stack([self.chain[:, 0, 0], self.chain[:, -1, 1]], dim=1)


class Knowledge(nn.Module):
    """Tables made from the training episodes alone, and stored with the weights.

    Attributes:
        transition_counts: [N, N].
        task_actions: [C, N] whether a task has an action.
        names: [N, E] the embedding of each action's label.
        descriptions: [N, 2, S, E] its sentences on the states before and after it.
    """

    transition_counts: Tensor
    task_actions: Tensor
    names: Tensor
    descriptions: Tensor

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        actions, text_width = sizes.actions, sizes.text_width
        self.register_buffer("transition_counts", torch.zeros(actions, actions))
        self.register_buffer("task_actions", torch.zeros(sizes.tasks, actions))
        self.register_buffer("names", torch.zeros(actions, text_width))
        self.register_buffer("descriptions", torch.zeros(actions, 2, sizes.sentences, text_width))

    @property
    def transitions(self) -> Tensor:
        """[N, N] the probability that the column's action follows the row's."""
        return transition_table(self.transition_counts)


class PlanningNetwork(nn.Module, ABC):
    """The base class of a planner that goes from scenes to a plan, for `register_model`.

    A subclass is made with its settings and `sizes`. Like the nine published planners, it gets the
    scenes that a trained OSEF found, or the true ones. A batch has B plans of T steps.

    Attributes:
        Settings: A pydantic model of the configuration's `model.` keys. Extend it to add some.
        sizes: Has T as `horizon`, the numbers of `actions` and `tasks`, and the width D of a scene
            as `video_width`. Pass it to this class's constructor.
    """

    Settings: ClassVar[type[PlannerSettings]] = PlannerSettings

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.knowledge = Knowledge(sizes)

    def first_stage(self) -> "PlanningNetwork | None":
        """Return a part that is trained beforehand, on the first and last actions, for `hints`."""
        return None

    def hints(self, chain: Tensor) -> Tensor:
        """Return the trained first stage's output [B, ...] for `chain`."""
        return chain.new_zeros(len(chain), 0)

    @abstractmethod
    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        """Return the weighted terms of the loss, by name.

        Args:
            scenes: Has each step's start and end as `chain` [B, T, 2, D], and the plan's start and
                goal as `ends` [B, 2, D].
            targets: Has the action numbers `plan` [B, T], and the task numbers `task` [B].
        """

    @abstractmethod
    def plan(self, scenes: Scenes) -> Tensor:
        """Return the action numbers [B, T]."""


def fixed_noise(*shape: int) -> Tensor:
    """The same draw for every episode, so that no plan depends on its batch."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def between_ends(ends: Tensor, length: int) -> Tensor:
    """[B, length, W] zeros, with `ends` [B, 2, W] as the first and last."""
    middle = ends.new_zeros(len(ends), length - 2, ends.shape[2])
    return torch.cat([ends[:, :1], middle, ends[:, 1:]], dim=1)
