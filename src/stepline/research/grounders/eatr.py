"""EaTR (Jang et al., 2023), and composite queries on it.

How the paper combines the two was never published, so this design is ours. EaTR's K event slots
replace the learnable queries: each is paired with every step, and gives the pair its first span.
A pair's content is its slot concatenated with its step and the step's position code, projected
back. The encoder runs once over the video and all steps. The self-attention mask, the content and
values of cross-attention, and the matching are the composite decoder's. Saliency is the product of
a row and a step.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stepline.research.grounders import layers
from stepline.research.grounders.anchors import AnchorDecoder, span_head
from stepline.research.grounders.attention import composite_mask
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.detr import JointEncoder
from stepline.research.grounders.events import SlotAttention, pseudo_events
from stepline.research.grounders.losses import ScoredQueries, matched_span_losses, saliency_loss
from stepline.research.grounders.network import Losses, Network
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import CompositeEatrSettings, EatrSettings, MaskType


class _Decoded(NamedTuple):
    """`spans` [L, G, K, 2], `logits` [L, G, K], `saliency` [G, T], and `events` [B, K, 2]."""

    spans: Tensor
    logits: Tensor
    saliency: Tensor
    events: Tensor


class Eatr(Network):
    def __init__(
        self, settings: EatrSettings | CompositeEatrSettings, video_width: int, step_width: int
    ) -> None:
        super().__init__()
        self._settings = settings
        composite = settings if isinstance(settings, CompositeEatrSettings) else None
        self.one_step_at_a_time = composite is None
        self._mask: MaskType = composite.mask if composite else "A"
        width = settings.width
        self.encoder = JointEncoder(
            settings,
            (video_width, step_width),
            settings.encoder_layers,
            step_position=composite is not None and composite.step_position,
        )
        self.slot_attention = SlotAttention(width, settings.queries, settings.slot_iterations)
        self.event_head = span_head(width)
        self.pairing = nn.Linear(3 * width, width) if composite else None
        self.decoder = AnchorDecoder(settings, composite is not None)
        self.saliency_head = nn.Linear(width, width if composite else 1)
        self.scored = ScoredQueries(settings, sees_absent_steps=composite is not None)

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        batch = self._network_inputs(inputs)
        decoded = self._decode(batch)
        event_losses, _ = matched_span_losses(
            decoded.events,
            decoded.events.new_zeros(()),
            pseudo_events(batch.video, batch.video_mask),
            self._settings,
        )
        coverage = truth.coverage(inputs.video_mask)[inputs.step_mask]
        row_mask = inputs.video_mask[inputs.step_mask.nonzero()[:, 0]]
        hinge = saliency_loss(decoded.saliency, coverage, row_mask)
        return self.scored(decoded.spans, decoded.logits, truth.of(inputs.step_mask)) | {
            "saliency": self._settings.saliency_weight * hinge,
            "events": self._settings.event_weight * (event_losses["l1"] + event_losses["giou"]),
        }

    def predict(self, inputs: Inputs) -> list[Prediction]:
        decoded = self._decode(self._network_inputs(inputs))
        return self.scored.predict(decoded.spans, decoded.logits)

    def _network_inputs(self, inputs: Inputs) -> Inputs:
        return inputs.one_step_each() if self.one_step_at_a_time else inputs

    def _decode(self, inputs: Inputs) -> _Decoded:
        memory, projected = self.encoder(inputs)
        sizes = [inputs.video.shape[1], inputs.steps.shape[1]]
        rows, steps = projected.split(sizes, dim=1)
        row_code, step_code = memory.code.split(sizes, dim=1)
        slots = self.slot_attention(rows + row_code, inputs.video_mask)
        events = self.event_head(slots).float().sigmoid()

        slot_count, step_count = slots.shape[1], steps.shape[1]
        stream, anchors = slots.repeat(1, step_count, 1), events.repeat(1, step_count, 1)
        query_steps = steps.repeat_interleave(slot_count, dim=1)
        encoded_rows, encoded_steps = memory.tokens.split(sizes, dim=1)
        saliency = self.saliency_head(encoded_rows).mT
        if self.pairing is not None:
            query_step_code = step_code.repeat_interleave(slot_count, dim=1)
            stream = self.pairing(torch.cat([stream, query_steps, query_step_code], dim=-1))
            saliency = encoded_steps @ saliency / steps.shape[-1] ** 0.5
        allowed = composite_mask(self._mask, inputs.step_mask, slot_count)
        spans, logits = (
            output.unflatten(2, (step_count, slot_count))[:, inputs.step_mask]
            for output in self.decoder(stream, anchors, query_steps, allowed, memory)
        )
        return _Decoded(spans, logits, saliency[inputs.step_mask], layers.start_and_end(events))
