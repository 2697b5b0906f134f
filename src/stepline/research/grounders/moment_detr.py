"""Moment-DETR (Lei et al., 2021): one step at a time through an encoder and a decoder."""

from torch import Tensor, nn

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.detr import JointEncoder, QueryDecoder
from stepline.research.grounders.losses import ScoredQueries, saliency_loss
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import MomentDetrSettings


class MomentDetr(GroundingNetwork):
    one_step_at_a_time = True

    def __init__(self, settings: MomentDetrSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        widths = (video_width, step_width)
        self.encoder = JointEncoder(settings, widths, settings.encoder_layers, step_position=False)
        self.decoder = QueryDecoder(settings)
        self.score_head = nn.Linear(settings.width, 1)
        self.saliency_head = nn.Linear(settings.width, 1)
        self.scored = ScoredQueries(settings, sees_absent_steps=False)

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        alone = inputs.one_step_each()
        spans, logits, saliency = self._decode(alone)
        coverage = truth.coverage(inputs.video_mask)[inputs.step_mask]
        hinge = saliency_loss(saliency, coverage, alone.video_mask)
        losses = self.scored(spans, logits, truth.of(inputs.step_mask))
        return losses | {"saliency": self._settings.saliency_weight * hinge}

    def predict(self, inputs: Inputs) -> list[Prediction]:
        return self.scored.predict(*self._decode(inputs.one_step_each())[:2])

    def _decode(self, alone: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Spans [L, G, Q, 2], their logits [L, G, Q] and the rows' saliency [G, T]."""
        memory, _ = self.encoder(alone)
        spans, outputs = self.decoder(memory)
        saliency = self.saliency_head(memory.tokens[:, :-1])
        return spans, self.score_head(outputs)[..., 0], saliency[..., 0]
