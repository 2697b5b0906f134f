"""EaTR (Jang et al., 2023): event slots become the queries of an anchor decoder."""

from typing import NamedTuple

from torch import Tensor, nn

from stepline.research.grounders import layers
from stepline.research.grounders.anchors import AnchorDecoder, span_head
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.detr import JointEncoder
from stepline.research.grounders.events import SlotAttention, event_loss
from stepline.research.grounders.losses import ScoredQueries, saliency_loss
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import EatrSettings


class Decoded(NamedTuple):
    """`spans` [L, G, K, 2], `logits` [L, G, K], `saliency` [G, T], and the slots' `events`."""

    spans: Tensor
    logits: Tensor
    saliency: Tensor
    events: Tensor


class Eatr(GroundingNetwork):
    one_step_at_a_time = True

    def __init__(self, settings: EatrSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        width, widths = settings.width, (video_width, step_width)
        self.encoder = JointEncoder(settings, widths, settings.encoder_layers, step_position=False)
        self.slot_attention = SlotAttention(width, settings.queries, settings.slot_iterations)
        self.event_head = span_head(width)
        self.decoder = AnchorDecoder(settings, composite=False)
        self.saliency_head = nn.Linear(width, 1)
        self.scored = ScoredQueries(settings, sees_absent_steps=False)

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        alone, settings = inputs.one_step_each(), self._settings
        decoded = self._decode(alone)
        coverage = truth.coverage(inputs.video_mask)[inputs.step_mask]
        hinge = saliency_loss(decoded.saliency, coverage, alone.video_mask)
        return self.scored(decoded.spans, decoded.logits, truth.of(inputs.step_mask)) | {
            "saliency": settings.saliency_weight * hinge,
            "events": event_loss(decoded.events, alone, settings),
        }

    def predict(self, inputs: Inputs) -> list[Prediction]:
        decoded = self._decode(inputs.one_step_each())
        return self.scored.predict(decoded.spans, decoded.logits)

    def _decode(self, alone: Inputs) -> Decoded:
        memory, projected = self.encoder(alone)
        slots = self.slot_attention((projected + memory.code)[:, :-1], alone.video_mask)
        events = self.event_head(slots).float().sigmoid()
        allowed = alone.step_mask.new_ones(1, 1, slots.shape[1])
        step = projected[:, -1:].expand_as(slots)
        spans, logits = self.decoder(slots, events, step, allowed, memory)
        saliency = self.saliency_head(memory.tokens[:, :-1])[..., 0]
        return Decoded(spans, logits, saliency, layers.start_and_end(events))
