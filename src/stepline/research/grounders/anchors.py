"""A decoder whose queries are anchor spans that each layer refines (DAB-DETR, as in EaTR)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from stepline.research.grounders import layers
from stepline.research.grounders.attention import Attention
from stepline.research.grounders.detr import Memory, SelfAttention
from stepline.research.grounders.settings import TransformerSettings

_MIN_FRACTION = 1e-3


def span_head(width: int) -> nn.Sequential:
    """An MLP with two outputs, initialised to output zeros."""
    head = layers.mlp(width, width, width, 2)
    for parameter in head[-1].parameters():
        nn.init.zeros_(parameter)
    return head


class AnchorDecoder(nn.Module):
    """Refines anchors layer by layer. The first layer also gates each query's step into it.

    If `composite`, cross-attention is the composite decoder's: the content of a query is its step,
    and the values are content and position joined.
    """

    def __init__(self, settings: TransformerSettings, composite: bool) -> None:
        super().__init__()
        width = self._width = settings.width
        self.layers = nn.ModuleList(
            _Layer(settings, index == 0, composite) for index in range(settings.decoder_layers)
        )
        self.anchor_code = layers.mlp(2 * width, width, width)
        self.centre_scale = layers.mlp(width, width, width)
        self.wanted_width = layers.mlp(width, width, 1)
        self.norm = nn.LayerNorm(width)
        self.shift_head = span_head(width)
        self.score_head = nn.Linear(width, 1)

    def forward(
        self,
        stream: Tensor,
        anchors: Tensor,
        steps: Tensor,
        allowed: Tensor,
        memory: Memory,
        surroundings: Callable[[Tensor], Tensor] | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Each layer's spans [L, B, Q, 2] and logits [L, B, Q].

        Args:
            stream: [B, Q, W] the queries' content.
            anchors: [B, Q, 2] their centres and widths.
            steps: [B, Q, W] the step that each one is looking for.
            allowed: [B, Q, Q] the self-attention mask, true where attention is allowed.
            memory: The tokens for cross-attention.
            surroundings: Gives [B, Q, W] for each layer's anchors, to add to the content.
        """
        spans, logits = [], []
        for layer in self.layers:
            anchors = anchors.detach().clamp(_MIN_FRACTION, 1 - _MIN_FRACTION)
            if surroundings is not None:
                stream = stream + surroundings(anchors)
            sines = layers.sine_code(anchors, self._width)
            # A narrow anchor sharpens the attention around its centre.
            sharpness = self.wanted_width(stream).sigmoid() / anchors[..., 1:]
            centre_code = sines[..., 0, :] * self.centre_scale(stream) * sharpness
            code = self.anchor_code(sines.flatten(-2))
            stream = layer(stream, code, centre_code, steps, allowed, memory)
            output = self.norm(stream)
            anchors = (anchors.logit() + self.shift_head(output).float()).sigmoid()
            spans.append(layers.start_and_end(anchors))
            logits.append(self.score_head(output)[..., 0])
        return torch.stack(spans), torch.stack(logits)


class _Layer(nn.Module):
    def __init__(self, settings: TransformerSettings, fuses: bool, composite: bool) -> None:
        super().__init__()
        self._composite = composite
        self.self_attention = SelfAttention(settings)
        self.fusion = _GatedFusion(settings) if fuses else None
        value_width = settings.width * (2 if composite else 1)
        self.cross_attention = Attention(
            settings.width, settings.heads, settings.dropout, 2, value_width
        )
        self.add = layers.AddAndNorm(settings)
        self.feed_forward = layers.FeedForward(settings)

    def forward(
        self,
        stream: Tensor,
        code: Tensor,
        centre_code: Tensor,
        steps: Tensor,
        allowed: Tensor,
        memory: Memory,
    ) -> Tensor:
        stream = self.self_attention(stream, code, allowed)
        if self.fusion is not None:
            stream = self.fusion(stream, steps, allowed)
        query, key, values = stream, memory.tokens, memory.tokens
        if self._composite:
            query, values = steps, torch.cat([memory.tokens, memory.code], dim=-1)
        elif self.fusion is not None:
            query, key = stream + code, key + memory.code
        attended = self.cross_attention(
            (query, centre_code), (key, memory.code), values, memory.mask[:, None]
        )
        return self.feed_forward(self.add(stream, attended))


class _GatedFusion(nn.Module):
    """Mixes a step's features into the queries that are similar to it."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        # EaTR attends to the one pooled sentence, and attention with one key is a linear map.
        self.step_map = nn.Linear(settings.width, settings.width)
        self.attention = Attention(settings.width, 1, settings.dropout)
        self.output_map = nn.Linear(settings.width, settings.width)
        self.add = layers.AddAndNorm(settings)

    def forward(self, stream: Tensor, steps: Tensor, allowed: Tensor) -> Tensor:
        steps = self.step_map(steps)
        both = stream + steps
        gated = (stream * steps).sigmoid() * self.attention([both], [both], both, allowed)
        return self.add(stream, self.output_map(gated).relu())
