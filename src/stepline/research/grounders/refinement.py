"""Composite queries that refine the dense grounder's spans."""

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

# A step's queries start from its coarse span, from a narrower one and from a wider one.
_WIDTH_FACTORS = (1.0, 0.7, 1.4)
# Coarse spans are nearly perfect on training videos, so they are jittered in training.
_JITTER_WIDTHS = 0.25


class Refinement(nn.Module):
    """Refines `coarse` predictions, given the dense `rows` [B, T, W] and `steps` [B, M, W]."""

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
        self, inputs: Inputs, rows: Tensor, steps: Tensor, coarse: list[Prediction], truth: Truth
    ) -> Losses:
        return self.scored(*self._decode(inputs, rows, steps, coarse), truth.of(inputs.step_mask))

    def refine(
        self, inputs: Inputs, rows: Tensor, steps: Tensor, coarse: list[Prediction]
    ) -> list[Prediction]:
        """Each prediction with its best span replaced by that of the step's best query."""
        spans, logits = self._decode(inputs, rows, steps, coarse)
        refined = spans[-1, torch.arange(len(coarse)), logits[-1].argmax(dim=1)].cpu().numpy()
        return [
            prediction._replace(spans=np.vstack([span, prediction.spans[1:]]))
            if len(prediction.spans)
            else prediction
            for prediction, span in zip(coarse, refined, strict=True)
        ]

    def _decode(
        self, inputs: Inputs, rows: Tensor, steps: Tensor, coarse: list[Prediction]
    ) -> tuple[Tensor, Tensor]:
        """Spans [L, G, K, 2] and logits [L, G, K]."""
        query_count, width = self.queries.shape
        best = np.array(
            [prediction.spans[0] if len(prediction.spans) else (0, 1) for prediction in coarse]
        )
        anchors = self.queries.new_full((*inputs.step_mask.shape, 2), 0.5)
        anchors[inputs.step_mask] = layers.centre_and_width(anchors.new_tensor(best))
        if self.training:
            anchors = anchors + _JITTER_WIDTHS * anchors[..., 1:] * torch.randn_like(anchors)
        anchors = anchors[:, :, None] * anchors.new_tensor(
            [[1, factor] for factor in _WIDTH_FACTORS]
        )
        outputs = self.decoder(
            (steps[:, :, None] + self.queries).flatten(1, 2),
            anchors.flatten(1, 2),
            steps.repeat_interleave(query_count, dim=1),
            composite_mask("D", inputs.step_mask, query_count),
            Memory(rows, layers.position_code(inputs.video_mask, width), inputs.video_mask),
        )
        spans, logits = (
            output.unflatten(2, (-1, query_count))[:, inputs.step_mask] for output in outputs
        )
        return spans, logits
