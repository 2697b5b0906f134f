"""The decoder's states, and which of them may follow which.

A cycle is `before`, then steps with gaps between them, then `after`. Any gap is idle time or other
work. A gap between steps remembers the step before it, so that the order counts across it. Any step
may follow any other, at a price: that is how steps are skipped, swapped and done twice.
"""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from stepline.alignment.decoding.semi_markov import IMPOSSIBLE


class Kind(IntEnum):
    """There is a state of the first three kinds for each step, and one of each other kind."""

    STEP = 0
    IDLE_BETWEEN = 1
    OTHER_WORK_BETWEEN = 2
    IDLE_BEFORE = 3
    OTHER_WORK_BEFORE = 4
    IDLE_AFTER = 5
    OTHER_WORK_AFTER = 6
    NEW_CYCLE = 7
    # The video's start and end. No bin is in this state.
    EDGE = 8


IDLE = [Kind.IDLE_BETWEEN, Kind.IDLE_BEFORE, Kind.IDLE_AFTER, Kind.NEW_CYCLE]
OTHER_WORK = [Kind.OTHER_WORK_BETWEEN, Kind.OTHER_WORK_BEFORE, Kind.OTHER_WORK_AFTER]

_BETWEEN = [Kind.IDLE_BETWEEN, Kind.OTHER_WORK_BETWEEN]
_BEFORE = [Kind.IDLE_BEFORE, Kind.OTHER_WORK_BEFORE]
_AFTER = [Kind.IDLE_AFTER, Kind.OTHER_WORK_AFTER]
_BOUNDS = [Kind.NEW_CYCLE, Kind.EDGE]


class States(NamedTuple):
    """The S states of a manual with M steps, and last the video's edge.

    Attributes:
        kinds: [S + 1].
        steps: [S + 1] the step that a state shows or comes after, and M if there is none.
        moves_on: [S + 1, S + 1] whether a transition goes to a step or ends the task.
        stays: [S + 1, S + 1] whether it is possible, and leaves the place in the task as it is.
    """

    kinds: Tensor
    steps: Tensor
    moves_on: Tensor
    stays: Tensor

    def bin_scores(self, steps: Tensor, others: Tensor) -> Tensor:
        """[T, S] from those of the `steps` [T, M] and of the seven `others` kinds [T, 7]."""
        return torch.cat([steps, others[:, self.kinds[steps.shape[1] : -1] - 1]], dim=1)

    def transition_scores(self, order: Tensor, kinds: Tensor) -> Tensor:
        """[S + 1, S + 1] from the scores [9, 9] of one kind of state following another.

        `order` [M + 1, M + 1] scores going from a step or the start, to a step or the end.
        """
        scores = kinds[self.kinds][:, self.kinds] + order[self.steps][:, self.steps] * self.moves_on
        return scores.masked_fill(~(self.moves_on | self.stays), IMPOSSIBLE)

    def by_kind(self, probabilities: Tensor) -> Tensor:
        """[T, 8] summed from those of the states [T, S]."""
        total = probabilities.new_zeros(len(probabilities), Kind.EDGE)
        return total.index_add(1, self.kinds[:-1], probabilities)


@lru_cache(64)
def states_of(step_count: int) -> States:
    """The states of a manual with this many steps."""
    counts = torch.tensor([step_count] * 3 + [1] * 6)
    kinds = torch.arange(len(Kind)).repeat_interleave(counts)
    steps = torch.cat([torch.arange(step_count).repeat(3), torch.full((6,), step_count)])

    def pairs(sources: list[Kind], targets: list[Kind]) -> Tensor:
        return torch.isin(kinds, torch.tensor(sources))[:, None] & torch.isin(
            kinds, torch.tensor(targets)
        )

    is_same = steps[:, None] == steps
    moves_on = pairs([*_BETWEEN, *_BEFORE, *_BOUNDS], [Kind.STEP])
    moves_on |= pairs([Kind.STEP], [Kind.STEP, *_AFTER, *_BOUNDS]) & ~is_same
    moves_on |= pairs(_BEFORE, [Kind.EDGE])
    stays = pairs([Kind.STEP, *_BETWEEN], _BETWEEN) & is_same
    stays |= pairs([*_BOUNDS, *_BEFORE], _BEFORE) | pairs(_AFTER, [*_AFTER, *_BOUNDS])
    return States(kinds, steps, moves_on, stays)
