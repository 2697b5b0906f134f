"""Small parts that the networks share."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from stepline.research.grounders.settings import TransformerSettings

# The logit of padding. Unlike minus infinity it survives a product with zero, and half precision.
NEVER = -1e4


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers from the first width to the last, with ReLU between them."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def input_projection(feature_width: int, settings: TransformerSettings) -> nn.Sequential:
    """Projects an encoder's features to the network's width."""
    return nn.Sequential(
        nn.LayerNorm(feature_width),
        nn.Dropout(settings.input_dropout),
        nn.Linear(feature_width, settings.projection_width),
        nn.ReLU(),
        nn.LayerNorm(settings.projection_width),
        nn.Dropout(settings.input_dropout),
        nn.Linear(settings.projection_width, settings.width),
    )


def sine_code(fractions: Tensor, width: int) -> Tensor:
    """[..., width] sines and cosines, interleaved, of 2 pi times `fractions` [...]."""
    exponents = torch.arange(0, width, 2, device=fractions.device) / width
    angles = 2 * math.pi * fractions[..., None] / 10_000**exponents
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)


def relative_positions(mask: Tensor) -> Tensor:
    """[B, N] (i + 1) / L for each index i of `mask` [B, N], L being the length without padding."""
    return mask.cumsum(dim=1) / mask.sum(dim=1, keepdim=True)


def position_code(mask: Tensor, width: int) -> Tensor:
    """[B, N, width] for rows or steps alike, so that the two can be compared."""
    return sine_code(relative_positions(mask), width)


def start_and_end(centre_and_width: Tensor) -> Tensor:
    """[..., 2] starts and ends, from centres and widths [..., 2]."""
    centre, width = centre_and_width.float().unbind(dim=-1)
    return torch.stack([centre - width / 2, centre + width / 2], dim=-1)


def centre_and_width(spans: Tensor) -> Tensor:
    """[..., 2] centres and widths, from starts and ends [..., 2]."""
    return torch.stack([spans.mean(dim=-1), spans[..., 1] - spans[..., 0]], dim=-1)


class AddAndNorm(nn.Module):
    """The residual connection of a post-norm transformer."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.dropout = nn.Dropout(settings.dropout)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, stream: Tensor, update: Tensor) -> Tensor:
        return self.norm(stream + self.dropout(update))


class FeedForward(nn.Module):
    """The block that ends a transformer layer, with its residual connection."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.layers = mlp(settings.width, settings.feed_forward_width, settings.width)
        self.layers.insert(2, nn.Dropout(settings.dropout))
        self.add = AddAndNorm(settings)

    def forward(self, stream: Tensor) -> Tensor:
        return self.add(stream, self.layers(stream))
