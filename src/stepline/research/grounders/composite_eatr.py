"""Composite queries on EaTR. How the paper joins the two was never published, so this is ours.

The encoder runs once over the video and all steps, and saliency is the product of a row and a
step. EaTR's slots divide the video into events, and each step picks the K that best overlap its
saliency. Its k-th composite query has the k-th event's span as its anchor. That query's content
joins the event's slot, the step, the step's position code and the k-th learnable query, and each
layer adds the saliency around the anchor. The self-attention mask, the content and values of
cross-attention, and the matching are the composite decoder's.
"""

from functools import partial

import torch
from torch import nn

from stepline.research.grounders import layers
from stepline.research.grounders.anchors import AnchorDecoder, span_head
from stepline.research.grounders.attention import composite_mask
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.detr import JointEncoder
from stepline.research.grounders.eatr import Decoded
from stepline.research.grounders.events import SlotAttention, event_loss
from stepline.research.grounders.losses import ScoredQueries, saliency_loss
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.picking import Surroundings, pick_events, picking_loss, step_curves
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import CompositeEatrSettings


class CompositeEatr(GroundingNetwork):
    def __init__(self, settings: CompositeEatrSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        width, widths = settings.width, (video_width, step_width)
        self.encoder = JointEncoder(
            settings, widths, settings.encoder_layers, settings.step_position
        )
        slot_count = settings.slots or settings.queries
        self.slot_attention = SlotAttention(width, slot_count, settings.slot_iterations)
        self.event_head = span_head(width)
        self.pairing = nn.Linear(3 * width, width)
        self.decoder = AnchorDecoder(settings, composite=True)
        self.saliency_head = nn.Linear(width, width)
        self.scored = ScoredQueries(settings, sees_absent_steps=True)
        if settings.slots:
            # Without these a step's queries cannot tell which of them has the best event.
            self.queries = nn.Parameter(torch.randn(settings.queries, width))
            self.surroundings = Surroundings(width)

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        decoded, settings = self._decode(inputs), self._settings
        coverage = truth.coverage(inputs.video_mask)[inputs.step_mask]
        row_mask = inputs.video_mask[inputs.step_mask.nonzero()[:, 0]]
        loss = picking_loss if settings.slots else saliency_loss
        return self.scored(decoded.spans, decoded.logits, truth.of(inputs.step_mask)) | {
            "saliency": settings.saliency_weight * loss(decoded.saliency, coverage, row_mask),
            "events": event_loss(decoded.events, inputs, settings),
        }

    def predict(self, inputs: Inputs) -> list[Prediction]:
        decoded = self._decode(inputs)
        return self.scored.predict(decoded.spans, decoded.logits)

    def _decode(self, inputs: Inputs) -> Decoded:
        memory, projected = self.encoder(inputs)
        query_count, step_count = self._settings.queries, inputs.steps.shape[1]
        sizes = [inputs.video.shape[1], step_count]
        (rows, steps), (row_code, step_code), (encoded_rows, encoded_steps) = (
            tokens.split(sizes, dim=1) for tokens in (projected, memory.code, memory.tokens)
        )
        slots = self.slot_attention(rows + row_code, inputs.video_mask)
        events = self.event_head(slots).float().sigmoid()
        event_spans = layers.start_and_end(events)
        saliency = encoded_steps @ self.saliency_head(encoded_rows).mT / steps.shape[-1] ** 0.5

        surroundings = None
        picks = torch.arange(query_count, device=slots.device).repeat(len(slots), step_count)
        if self._settings.slots:
            curves = step_curves(saliency, inputs)
            picks = pick_events(curves, event_spans, inputs.video_mask, query_count).flatten(1)
            surroundings = partial(self.surroundings, curves, inputs.video_mask)
        slots, anchors = (part.take_along_dim(picks[..., None], 1) for part in (slots, events))
        steps, step_code = (part.repeat_interleave(query_count, 1) for part in (steps, step_code))
        stream = self.pairing(torch.cat([slots, steps, step_code], dim=-1))
        if self._settings.slots:
            stream = stream + self.queries.repeat(step_count, 1)
        allowed = composite_mask(self._settings.mask, inputs.step_mask, query_count)
        spans, logits = (
            output.unflatten(2, (step_count, query_count))[:, inputs.step_mask]
            for output in self.decoder(stream, anchors, steps, allowed, memory, surroundings)
        )
        return Decoded(spans, logits, saliency[inputs.step_mask], event_spans)
