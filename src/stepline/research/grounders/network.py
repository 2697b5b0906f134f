"""The interface of a grounding network: `forward` gives losses, and `predict` gives spans."""

from abc import ABC, abstractmethod
from typing import TypeAlias

from torch import Tensor, nn

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.predictions import Prediction, rank_predictions

Losses: TypeAlias = dict[str, Tensor]


class Network(nn.Module, ABC):
    """A grounder on prepared features.

    Attributes:
        one_step_at_a_time: Whether it grounds each step independently (the paper's mode "One").
    """

    one_step_at_a_time = False

    @abstractmethod
    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        """The weighted terms of the loss, by name."""

    @abstractmethod
    def predict(self, inputs: Inputs) -> list[Prediction]:
        """A prediction for each real step of the batch, video after video."""


def to_predictions(spans: Tensor, probabilities: Tensor, counts_spans: bool) -> list[Prediction]:
    """`rank_predictions` for `spans` [G, K, 2] and `probabilities` [G, K]."""
    return rank_predictions(
        spans.cpu().double().numpy(), probabilities.cpu().double().numpy(), counts_spans
    )
