"""Small parts that OSEF and the planners share."""

from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from stepline.grounding.models.layers import sine_code
from stepline.planning.models.settings import NetworkSettings

_Stack = TypeVar("_Stack", bound=nn.Module)


def encoder(
    settings: NetworkSettings, layers: int, widening: int = 2, norm_first: bool = False
) -> nn.TransformerEncoder:
    """Self-attention over [B, L, W]."""
    width = settings.width
    layer = nn.TransformerEncoderLayer(
        width,
        settings.heads,
        widening * width,
        settings.dropout,
        "gelu",
        batch_first=True,
        norm_first=norm_first,
    )
    norm = nn.LayerNorm(width) if norm_first else None
    return _reset(nn.TransformerEncoder(layer, layers, norm, enable_nested_tensor=False))


def decoder(
    settings: NetworkSettings, widening: int = 2, norm_first: bool = False
) -> nn.TransformerDecoder:
    """All of [B, L, W] at once, with cross-attention to a memory."""
    width = settings.width
    layer = nn.TransformerDecoderLayer(
        width,
        settings.heads,
        widening * width,
        settings.dropout,
        batch_first=True,
        norm_first=norm_first,
    )
    norm = nn.LayerNorm(width) if norm_first else None
    return _reset(nn.TransformerDecoder(layer, settings.layers, norm))


def _reset(stack: _Stack) -> _Stack:
    # PyTorch stacks copies of one layer, with equal weights.
    for weight in stack.parameters():
        if weight.ndim > 1:
            nn.init.xavier_uniform_(weight)
    return stack


def learnt(*shape: int) -> nn.Parameter:
    """Vectors such as queries or a memory."""
    return nn.Parameter(torch.randn(shape) * 0.5)


def with_places(tokens: Tensor) -> Tensor:
    """[B, L, W] with the usual sinusoidal code of each index added."""
    indices = torch.arange(tokens.shape[1], device=tokens.device)
    return tokens + index_code(indices, tokens.shape[2])


def index_code(indices: Tensor, width: int) -> Tensor:
    """[..., width] for whole numbers [...]."""
    return sine_code(indices / (2 * torch.pi), width)


def step_losses(logits: Tensor, plan: Tensor) -> Tensor:
    """[B, T] the cross-entropy of `logits` [B, T, N] at each step."""
    return cross_entropy(logits.mT.float(), plan, reduction="none")


def focal_loss(logits: Tensor, plan: Tensor, gamma: float) -> Tensor:
    """The mean cross-entropy, with the steps that are already right weighed down."""
    losses = step_losses(logits, plan)
    # The power has no finite slope at 0.
    return ((1 - (-losses).exp()).clamp(min=1e-6) ** gamma * losses).mean()
