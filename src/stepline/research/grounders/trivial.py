"""The two baselines that learn nothing."""

import zlib

import numpy as np
import torch
from torch import Tensor

from stepline.research.grounders.baselines import even_split
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.predictions import Prediction, rank_predictions
from stepline.research.grounders.settings import EvenSplitSettings, RandomSettings

_RANDOM_PREDICTION_COUNT = 5


class EvenSplit(GroundingNetwork):
    """Equal parts in the manual's order."""

    def __init__(self, settings: EvenSplitSettings, video_width: int, step_width: int) -> None:
        super().__init__()

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        return {}

    def predict(self, inputs: Inputs) -> list[Prediction]:
        counts = inputs.step_mask.sum(dim=1).tolist()
        spans = np.array([[span] for count in counts for span in even_split(1.0, count)])
        return rank_predictions(spans, np.zeros(spans.shape[:2]), counts_spans=False)


class RandomSpans(GroundingNetwork):
    """A uniformly random span for each step. It is seeded by the video, whatever its batch."""

    seed: Tensor

    def __init__(self, settings: RandomSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self.register_buffer("seed", torch.randint(2**31, ()))

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        return {}

    def predict(self, inputs: Inputs) -> list[Prediction]:
        predictions = []
        for rows, row_mask, _, step_mask in zip(*inputs, strict=True):
            content = zlib.crc32(rows[row_mask].cpu().numpy().tobytes())
            shape = (int(step_mask.sum()), _RANDOM_PREDICTION_COUNT, 2)
            spans = np.sort(np.random.default_rng([int(self.seed), content]).random(shape))
            predictions += rank_predictions(spans, np.zeros(shape[:2]), counts_spans=False)
        return predictions
