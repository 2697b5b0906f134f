"""2D-TAN (Zhang et al., 2020): every candidate moment on a map of start by end, scored at once."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, conv2d, normalize

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.losses import iou_and_giou
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import TanSettings

# Moments up to this many rows are all on the map. Each doubling halves the density.
_DENSE_LENGTH = 16
_SUPPRESSION_IOU = 0.5
_PREDICTION_COUNT = 5


class Tan(GroundingNetwork):
    one_step_at_a_time = True
    firsts: Tensor
    lasts: Tensor
    neighbour_shares: Tensor

    def __init__(self, settings: TanSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        width, kernel, side = settings.width, settings.kernel_size, settings.rows
        dropout = nn.Dropout(settings.input_dropout)
        self.row_map = nn.Sequential(dropout, nn.Linear(video_width, width), nn.ReLU())
        self.step_map = nn.Sequential(dropout, nn.Linear(step_width, width))
        self.moment_map = nn.Linear(width, width)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, width, kernel, padding="same") for _ in range(settings.layers)
        )
        self.score_head = nn.Linear(width, 1)

        self.lengthenings = nn.ModuleList()
        moments, length, stride = [(first, first) for first in range(side)], 1, 1
        while length + (step := stride * (2 if length == _DENSE_LENGTH * stride else 1)) <= side:
            self.lengthenings.append(_lengthening(settings, thins=step > stride))
            length, stride = length + step, step
            moments += [
                (first, first + length - 1) for first in range(0, side - length + 1, stride)
            ]
        firsts, lasts = torch.tensor(moments).T
        on_map = torch.zeros(1, 1, side, side)
        on_map[..., firsts, lasts] = 1
        neighbours = conv2d(on_map, torch.ones(1, 1, kernel, kernel), padding="same")
        self.register_buffer("firsts", firsts, persistent=False)
        self.register_buffer("lasts", lasts, persistent=False)
        # Each convolution is a mean over the positions of its kernel that hold a moment.
        shares = on_map * kernel**2 / neighbours.clamp(min=1)
        self.register_buffer("neighbour_shares", shares, persistent=False)

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        spans, mask = truth.of(inputs.step_mask)
        ious, _ = iou_and_giou(self._spans()[:, None], spans[:, None])
        low, high = self._settings.min_iou, self._settings.max_iou
        targets = ((ious * mask[:, None]).amax(dim=2) - low) / (high - low)
        return {"map": binary_cross_entropy_with_logits(self._logits(inputs), targets.clamp(0, 1))}

    def predict(self, inputs: Inputs) -> list[Prediction]:
        spans, probabilities = self._spans(), self._logits(inputs).sigmoid()
        picks = []
        for _ in range(_PREDICTION_COUNT):
            picks.append(best := probabilities.max(dim=1))
            ious, _ = iou_and_giou(spans[best.indices, None], spans)
            probabilities = probabilities * (ious <= _SUPPRESSION_IOU)
        kept_probabilities, kept = (
            torch.stack(column, dim=1) for column in zip(*picks, strict=True)
        )
        return self.ranked(spans[kept], kept_probabilities)

    def rate_factors(self) -> dict[str, float]:
        # A long moment passes through every layer of the stack, so their changes multiply.
        return {"lengthenings": self._settings.stack_rate}

    def _spans(self) -> Tensor:
        """[N, 2] the moments on the map."""
        return torch.stack([self.firsts, self.lasts + 1], dim=1) / self._settings.rows

    def _logits(self, inputs: Inputs) -> Tensor:
        """[G, N] for the G real steps."""
        by_length = [self.row_map(inputs.video).mT]
        for lengthening in self.lengthenings:
            by_length.append(lengthening(by_length[-1]))
        moments = self.moment_map(torch.cat(by_length, dim=2).mT)[inputs.step_mask.nonzero()[:, 0]]
        fused = normalize(moments * self.step_map(inputs.steps[inputs.step_mask])[:, None], dim=2)
        side, width = self._settings.rows, self._settings.width
        grid = fused.new_zeros(len(fused), side, side, width)
        grid[:, self.firsts, self.lasts] = fused * width**0.5
        grid = grid.permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            grid = convolution(grid).relu() * self.neighbour_shares
        return self.score_head(grid[:, :, self.firsts, self.lasts].mT)[..., 0].float()


def _lengthening(settings: TanSettings, thins: bool) -> nn.Module:
    """From the moments of one length to those of the next, keeping every second one if `thins`."""
    kernel, stride = (3, 2) if thins else (2, 1)
    if settings.moments == "pool":
        return nn.MaxPool1d(kernel, stride)
    convolution = nn.Conv1d(settings.width, settings.width, kernel, stride)
    # Starting near a mean keeps the signal alive through dozens of these. Biases would add up.
    with torch.no_grad():
        cast(Tensor, convolution.bias).zero_()
        convolution.weight.mul_(0.1).add_(torch.eye(settings.width)[..., None] / kernel)
    return convolution
