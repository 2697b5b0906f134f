"""Composite queries that move the spans found in dense evidence."""

import numpy as np
import torch
from torch import Tensor, nn

from stepline.research.grounders import layers
from stepline.research.grounders.anchors import AnchorDecoder
from stepline.research.grounders.attention import composite_mask
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.detr import Memory
from stepline.research.grounders.losses import ScoredQueries
from stepline.research.grounders.network import Losses
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import BestSettings, CompositeSettings

# A step's queries start from its rough span as it is, narrower and wider.
_WIDTH_FACTORS = (1.0, 0.7, 1.4)
# Evidence is nearly perfect on training videos, so there the rough spans are shaken.
_JITTER_WIDTHS = 0.25


class Refinement(nn.Module):
    """Takes the dense network's `rows` [B, T, W] and `steps` [B, M, W], and a prediction a step."""

    def __init__(self, settings: BestSettings) -> None:
        super().__init__()
        decoder = CompositeSettings(
            width=settings.width,
            heads=4,
            decoder_layers=settings.refine_layers,
            feed_forward_width=2 * settings.width,
        )
        self.queries = nn.Parameter(torch.randn(len(_WIDTH_FACTORS), settings.width))
        self.decoder = AnchorDecoder(decoder, composite=True)
        self.scored = ScoredQueries(decoder, sees_absent_steps=True)

    def forward(
        self, inputs: Inputs, rows: Tensor, steps: Tensor, rough: list[Prediction], truth: Truth
    ) -> Losses:
        return self.scored(*self._decode(inputs, rows, steps, rough), truth.of(inputs.step_mask))

    def refine(
        self, inputs: Inputs, rows: Tensor, steps: Tensor, rough: list[Prediction]
    ) -> list[Prediction]:
        """Each prediction with its best span replaced by that of the step's best query."""
        spans, logits = self._decode(inputs, rows, steps, rough)
        moved = spans[-1, torch.arange(len(rough)), logits[-1].argmax(dim=1)].cpu().numpy()
        return [
            prediction._replace(spans=np.vstack([span, prediction.spans[1:]]))
            if len(prediction.spans)
            else prediction
            for prediction, span in zip(rough, moved, strict=True)
        ]

    def _decode(
        self, inputs: Inputs, rows: Tensor, steps: Tensor, rough: list[Prediction]
    ) -> tuple[Tensor, Tensor]:
        """Spans [L, G, K, 2] and logits [L, G, K]."""
        query_count, width = self.queries.shape
        best = np.array(
            [prediction.spans[0] if len(prediction.spans) else (0, 1) for prediction in rough]
        )
        anchors = self.queries.new_full((*inputs.step_mask.shape, 2), 0.5)
        anchors[inputs.step_mask] = layers.centre_and_width(anchors.new_tensor(best))
        if self.training:
            anchors = anchors + _JITTER_WIDTHS * anchors[..., 1:] * torch.randn_like(anchors)
        anchors = anchors[:, :, None] * anchors.new_tensor([[1, own] for own in _WIDTH_FACTORS])
        outputs = self.decoder(
            (steps[:, :, None] + self.queries).flatten(1, 2),
            anchors.flatten(1, 2),
            steps.repeat_interleave(query_count, dim=1),
            composite_mask("D", inputs.step_mask, query_count),
            Memory(rows, layers.position_code(inputs.video_mask, width), inputs.video_mask),
        )
        spans, logits = (
            own.unflatten(2, (-1, query_count))[:, inputs.step_mask] for own in outputs
        )
        return spans, logits
