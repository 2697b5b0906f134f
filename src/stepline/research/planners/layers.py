"""Small parts that OSEF and the planners share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from stepline.research.grounders.layers import mlp, sine_code
from stepline.research.planners.settings import NetworkSettings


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
    stack = nn.TransformerEncoder(layer, layers, norm, enable_nested_tensor=False)
    # PyTorch stacks copies of one layer, with equal weights.
    for weight in stack.parameters():
        if weight.ndim > 1:
            nn.init.xavier_uniform_(weight)
    return stack


class MemoryDecoder(nn.Module):
    """A transformer decoder, with no causal mask, whose memory is the same for every episode.

    PyTorch's decoder would map that memory to keys and values once for each episode of a batch.
    """

    def __init__(
        self, settings: NetworkSettings, widening: int = 2, norm_first: bool = False
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            _MemoryLayer(settings, widening, norm_first) for _ in range(settings.layers)
        )
        self.norm = nn.LayerNorm(settings.width) if norm_first else nn.Identity()

    def forward(self, tokens: Tensor, memory: Tensor) -> Tensor:
        """[B, L, W] for `tokens` [B, L, W] and `memory` [P, W]."""
        for layer in self.layers:
            tokens = layer(tokens, memory)
        return self.norm(tokens)


class _MemoryLayer(nn.Module):
    def __init__(self, settings: NetworkSettings, widening: int, norm_first: bool) -> None:
        super().__init__()
        width, self._norm_first = settings.width, norm_first
        self.attention = nn.MultiheadAttention(width, settings.heads, batch_first=True)
        self.recall = nn.MultiheadAttention(width, settings.heads)
        self.feed_forward = mlp(width, widening * width, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, tokens: Tensor, memory: Tensor) -> Tensor:
        def attend(queries: Tensor) -> Tensor:
            return self.attention(queries, queries, queries, need_weights=False)[0]

        def recall(queries: Tensor) -> Tensor:
            recalled, _ = self.recall(queries.flatten(0, 1), memory, memory, need_weights=False)
            return recalled.view_as(queries)

        blocks: list[Callable[[Tensor], Tensor]] = [attend, recall, self.feed_forward]
        for block, norm in zip(blocks, self.norms, strict=True):
            if self._norm_first:
                tokens = tokens + self.dropout(block(norm(tokens)))
            else:
                tokens = norm(tokens + self.dropout(block(tokens)))
        return tokens


def learnt(*shape: int) -> nn.Parameter:
    """Randomly initialised learnable vectors, such as queries or a memory."""
    return nn.Parameter(torch.randn(shape) * 0.5)


def with_positions(tokens: Tensor) -> Tensor:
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
    # The clamp avoids the power's infinite gradient at 0.
    return ((1 - (-losses).exp()).clamp(min=1e-6) ** gamma * losses).mean()
