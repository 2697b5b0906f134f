"""A complete grounder: feature preprocessing, and the network that a configuration names."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from stepline._support.arrays import Floats
from stepline.research.grounders.batches import Inputs, pad_rows, stack_inputs
from stepline.research.grounders.contrastive import FeatureAligner
from stepline.research.grounders.network import GroundingNetwork
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import RowSettings
from stepline.research.registry import build_network


class Standardiser(nn.Module):
    """Scales each channel to mean 0 and about unit variance. It is the identity until fitted."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, arrays: Sequence[Floats]) -> None:
        """Estimate the mean and the spread from the rows of `arrays`, each [N, D]."""
        count = sum(len(rows) for rows in arrays)
        mean = sum(rows.sum(axis=0, dtype=np.float64) for rows in arrays) / count
        variance = np.sum([np.square(rows - mean).sum(axis=0) for rows in arrays], axis=0) / count
        self.mean.copy_(torch.from_numpy(mean))
        # The floor keeps a column that barely moved in training from being blown up.
        self.spread.copy_(torch.from_numpy(np.sqrt(variance + 0.1 * (variance.mean() or 10))))

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.spread


class Grounder(nn.Module):
    """All the weights of a run. `aligned_width` is None without contrastive alignment."""

    def __init__(
        self,
        settings: RowSettings,
        video_width: int,
        step_width: int,
        aligned_width: int | None,
    ) -> None:
        super().__init__()
        self.settings = settings
        self.video_standardiser = Standardiser(video_width)
        self.step_standardiser = Standardiser(step_width)
        self.aligner = None
        if aligned_width is not None:
            self.aligner = FeatureAligner(video_width, step_width, aligned_width)
            video_width = step_width = aligned_width
        self.network: GroundingNetwork = build_network(settings, video_width, step_width)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.video_standardiser.mean.device

    @torch.no_grad()
    def prepare(self, video_rows: Floats, step_rows: Floats) -> tuple[Floats, Floats]:
        """Standardise and align a whole video [T, D] and its manual [M, E] for the network."""
        video, _ = pad_rows([video_rows], self.device)
        steps, step_mask = pad_rows([step_rows], self.device)
        video, steps = self.video_standardiser(video), self.step_standardiser(steps)
        if self.aligner is not None:
            progress = (torch.arange(len(video_rows), device=self.device) + 0.5) / len(video_rows)
            video = self.aligner.align_rows(video, progress[None])
            steps = self.aligner.align_steps(steps, step_mask)
        return video[0].cpu().numpy(), steps[0].cpu().numpy()

    def inputs(self, video_rows: Floats, step_rows: Floats) -> Inputs:
        """A batch of one, from raw features."""
        video, steps = self.prepare(video_rows, step_rows)
        return stack_inputs([video], [steps], self.settings, self.device)

    @torch.no_grad()
    def predict(
        self, video_rows: Floats, step_rows: Floats, seconds_per_row: float, duration_seconds: float
    ) -> list[Prediction]:
        """A prediction for each step, in seconds, from raw features."""
        predictions = self.network.eval().predict(self.inputs(video_rows, step_rows))
        whole_seconds = len(video_rows) * seconds_per_row
        return [
            prediction.in_seconds(whole_seconds, duration_seconds) for prediction in predictions
        ]
