"""The interface of a grounding network: `forward` gives losses, and `predict` gives spans."""

from abc import ABC, abstractmethod
from typing import ClassVar, TypeAlias

from torch import Tensor, nn

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.predictions import Prediction, rank_predictions
from stepline.research.grounders.settings import RowSettings

Losses: TypeAlias = dict[str, Tensor]


class GroundingNetwork(nn.Module, ABC):
    """The base class of a grounder's network, for `register_model`.

    A subclass is made with its settings and the widths D and E of the video's and the steps'
    features. A batch has B videos of T rows, with M steps each and up to S true spans a step. Times
    are fractions of the video.

    Attributes:
        Settings: A pydantic model of the configuration's `model.` keys. Extend it to add some.
        one_step_at_a_time: Whether a training sample is a single step instead of a manual.
    """

    Settings: ClassVar[type[RowSettings]] = RowSettings
    one_step_at_a_time = False

    @abstractmethod
    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        """Return the weighted terms of the loss, by name.

        Args:
            inputs: Has `video` [B, T, D] and `steps` [B, M, E], with `video_mask` [B, T] and
                `step_mask` [B, M], which are false on padding.
            truth: Has the starts and ends `spans` [B, M, S, 2], and their `mask` [B, M, S].
        """

    @abstractmethod
    def predict(self, inputs: Inputs) -> list[Prediction]:
        """Return a prediction for each of the batch's G real steps, as `ranked` makes them."""

    def rate_factors(self) -> dict[str, float]:
        """Return the attributes whose weights learn at a multiple of the learning rate."""
        return {}

    @classmethod
    def ranked(cls, spans: Tensor, probabilities: Tensor) -> list[Prediction]:
        """Return predictions from K candidate `spans` [G, K, 2] and `probabilities` [G, K]."""
        return to_predictions(spans, probabilities, counts_spans=False)


def to_predictions(spans: Tensor, probabilities: Tensor, counts_spans: bool) -> list[Prediction]:
    """`rank_predictions` for `spans` [G, K, 2] and `probabilities` [G, K]."""
    return rank_predictions(
        spans.cpu().double().numpy(), probabilities.cpu().double().numpy(), counts_spans
    )
