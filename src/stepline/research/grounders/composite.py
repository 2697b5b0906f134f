"""The composite-query decoder (section 3.2, figures 2 and 4)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stepline.research.grounders import layers
from stepline.research.grounders.attention import Attention, composite_mask
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.losses import ScoredQueries
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import CompositeSettings, ValueChoice


class _Context(NamedTuple):
    """The inputs that all decoder layers share.

    Attributes:
        steps, learnt, step_code: [B, MK, W] each query's step features, its learnable query, and
            its step's position code.
        among_queries: [B, MK, MK] the self-attention mask.
        video, video_code: [B, T, W] the video features and their position code.
        on_video: [B, 1, T] the cross-attention mask.
    """

    steps: Tensor
    learnt: Tensor
    step_code: Tensor
    among_queries: Tensor
    video: Tensor
    video_code: Tensor
    on_video: Tensor


class CompositeDecoder(GroundingNetwork):
    """Every step paired with every learnable query, decoded against the video with no encoder."""

    def __init__(self, settings: CompositeSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        width = settings.width
        self.video_projection = layers.input_projection(video_width, settings)
        self.step_projection = layers.input_projection(step_width, settings)
        self.queries = nn.Parameter(torch.randn(settings.queries, width))
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(settings.decoder_layers))
        self.norm = nn.LayerNorm(width)
        self.span_head = layers.mlp(width, width, width, 2)
        self.score_head = layers.mlp(width, width, width, 1)
        self.scored = ScoredQueries(settings, sees_absent_steps=True)

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        return self.scored(*self._decode(inputs), truth.of(inputs.step_mask))

    def predict(self, inputs: Inputs) -> list[Prediction]:
        return self.scored.predict(*self._decode(inputs))

    @torch.no_grad()
    def attention_maps(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """For one video: the last cross-attention [3, M, K, T] and each query's span [M, K, 2].

        The three are the softmax of the content term, of the position term and of their sum, each
        averaged over the heads (figure 7).
        """
        attention = [module for module in self.modules() if isinstance(module, Attention)][-1]
        captured = []
        with attention.register_forward_pre_hook(
            lambda _, arguments: captured.extend(arguments[:2])
        ):
            spans, _ = self._decode(inputs)
        content, position = attention.part_logits(*captured)[:, 0]
        weights = torch.stack([content, position, content + position]).softmax(dim=-1).mean(dim=1)
        return weights.unflatten(1, (-1, len(self.queries))), spans[-1]

    def _decode(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Spans [L, G, K, 2] and logits [L, G, K] of the G real steps after each layer."""
        context = self._context(inputs)
        stream = context.steps if self._settings.self_value == "content" else context.learnt
        outputs = []
        for layer in self.layers:
            stream = layer(stream, context)
            outputs.append(stream.unflatten(1, (-1, len(self.queries))))
        normed = self.norm(torch.stack(outputs)[:, inputs.step_mask])
        spans = layers.start_and_end(self.span_head(normed).float().sigmoid())
        return spans, self.score_head(normed)[..., 0]

    def _context(self, inputs: Inputs) -> _Context:
        """Equation 1: the product of steps and learnable queries, by duplication."""
        query_count, width = self.queries.shape
        video_count, step_count = inputs.step_mask.shape
        step_code = layers.position_code(inputs.step_mask, width)
        return _Context(
            steps=self.step_projection(inputs.steps).repeat_interleave(query_count, dim=1),
            learnt=self.queries.repeat(video_count, step_count, 1),
            step_code=step_code.repeat_interleave(query_count, dim=1),
            among_queries=composite_mask(self._settings.mask, inputs.step_mask, query_count),
            video=self.video_projection(inputs.video),
            video_code=layers.position_code(inputs.video_mask, width),
            on_video=inputs.video_mask[:, None],
        )


class _Layer(nn.Module):
    def __init__(self, settings: CompositeSettings) -> None:
        super().__init__()
        self._settings = settings
        width = settings.width

        def attention(value: ValueChoice) -> Attention:
            value_width = 2 * width if value == "joined" else width
            return Attention(width, settings.heads, settings.dropout, 2, value_width)

        self.self_attention = attention(settings.self_value)
        self.cross_attention = attention(settings.cross_value)
        self.add_self, self.add_cross = layers.AddAndNorm(settings), layers.AddAndNorm(settings)
        self.order_prior = nn.Linear(2 * width, width) if settings.step_position else None
        self.feed_forward = layers.FeedForward(settings)

    def forward(self, stream: Tensor, context: _Context) -> Tensor:
        """Update `stream` [B, MK, W], the half of each composite query that changes by layer."""
        parts = self._content_and_position(stream, context)
        values = _values(self._settings.self_value, *parts)
        attended = self.self_attention(parts, parts, values, context.among_queries)
        stream = self.add_self(stream, attended)

        content, position = self._content_and_position(stream, context)
        if self.order_prior is not None:
            position = self.order_prior(torch.cat([position, context.step_code], dim=-1))
        keys = (context.video, context.video_code)
        values = _values(self._settings.cross_value, *keys)
        attended = self.cross_attention((content, position), keys, values, context.on_video)
        return self.feed_forward(self.add_cross(stream, attended))

    def _content_and_position(self, stream: Tensor, context: _Context) -> tuple[Tensor, Tensor]:
        # Row 1 of table 4 works in feature space, so there the content is what changes.
        if self._settings.self_value == "content":
            return stream, context.learnt
        return context.steps, stream


def _values(choice: ValueChoice, content: Tensor, position: Tensor) -> Tensor:
    """The attention's values (table 4). Its value map projects "joined" back to the width W."""
    if choice == "joined":
        return torch.cat([content, position], dim=-1)
    if choice == "sum":
        return content + position
    return content if choice == "content" else position
