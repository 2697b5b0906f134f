"""DETR's encoder and decoder, as Moment-DETR, EaTR and LVTR use them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stepline.research.grounders import layers
from stepline.research.grounders.attention import Attention
from stepline.research.grounders.batches import Inputs
from stepline.research.grounders.settings import TransformerSettings


class Memory(NamedTuple):
    """What a decoder attends to: `tokens` and their position `code` [B, N, W], `mask` [B, N]."""

    tokens: Tensor
    code: Tensor
    mask: Tensor


class JointEncoder(nn.Module):
    """Projects the video's T rows and the M steps, and encodes them as one sequence."""

    def __init__(
        self,
        settings: TransformerSettings,
        feature_widths: tuple[int, int],
        layer_count: int,
        step_position: bool,
    ) -> None:
        super().__init__()
        self._width, self._step_position = settings.width, step_position
        self.video_projection = layers.input_projection(feature_widths[0], settings)
        self.step_projection = layers.input_projection(feature_widths[1], settings)
        self.layers = nn.ModuleList(_EncoderLayer(settings) for _ in range(layer_count))

    def forward(self, inputs: Inputs) -> tuple[Memory, Tensor]:
        """The memory of T + M tokens, and the same tokens [B, T + M, W] before they were mixed."""
        projected = torch.cat(
            [self.video_projection(inputs.video), self.step_projection(inputs.steps)], dim=1
        )
        step_code = layers.position_code(inputs.step_mask, self._width) * self._step_position
        code = torch.cat([layers.position_code(inputs.video_mask, self._width), step_code], dim=1)
        memory = Memory(projected, code, torch.cat([inputs.video_mask, inputs.step_mask], dim=1))
        for layer in self.layers:
            memory = memory._replace(tokens=layer(memory))
        return memory, projected


class QueryDecoder(nn.Module):
    """DETR's decoder: learnable queries with zero content, and a head that predicts spans."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        width = settings.width
        self.queries = nn.Parameter(torch.randn(settings.queries, width))
        self.layers = nn.ModuleList(_DecoderLayer(settings) for _ in range(settings.decoder_layers))
        self.norm = nn.LayerNorm(width)
        self.span_head = layers.mlp(width, width, width, 2)

    def forward(self, memory: Memory) -> tuple[Tensor, Tensor]:
        """Each layer's spans [L, B, Q, 2] and outputs [L, B, Q, W]."""
        code = self.queries.expand(len(memory.tokens), -1, -1)
        streams = [torch.zeros_like(code)]
        for layer in self.layers:
            streams.append(layer(streams[-1], code, memory))
        outputs = self.norm(torch.stack(streams[1:]))
        return layers.start_and_end(self.span_head(outputs).float().sigmoid()), outputs


class SelfAttention(nn.Module):
    """Self-attention with the position code added to queries and keys, and a residual."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = Attention(settings.width, settings.heads, settings.dropout)
        self.add = layers.AddAndNorm(settings)

    def forward(self, stream: Tensor, code: Tensor, allowed: Tensor) -> Tensor:
        placed = [stream + code]
        return self.add(stream, self.attention(placed, placed, stream, allowed))


class _EncoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.self_attention = SelfAttention(settings)
        self.feed_forward = layers.FeedForward(settings)

    def forward(self, memory: Memory) -> Tensor:
        attended = self.self_attention(memory.tokens, memory.code, memory.mask[:, None])
        return self.feed_forward(attended)


class _DecoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.self_attention = SelfAttention(settings)
        self.cross_attention = Attention(settings.width, settings.heads, settings.dropout)
        self.add = layers.AddAndNorm(settings)
        self.feed_forward = layers.FeedForward(settings)

    def forward(self, stream: Tensor, code: Tensor, memory: Memory) -> Tensor:
        stream = self.self_attention(stream, code, memory.mask.new_ones(1, 1, stream.shape[1]))
        attended = self.cross_attention(
            [stream + code], [memory.tokens + memory.code], memory.tokens, memory.mask[:, None]
        )
        return self.feed_forward(self.add(stream, attended))
