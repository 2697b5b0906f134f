"""LVTR (Woo et al., 2022): a fixed set of proposals, each of which then picks its step."""

import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.detr import JointEncoder, QueryDecoder
from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.losses import matched_span_losses, sum_over_layers
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import LvtrSettings


class Lvtr(GroundingNetwork):
    def __init__(self, settings: LvtrSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        widths = (video_width, step_width)
        self.encoder = JointEncoder(settings, widths, settings.encoder_layers, step_position=True)
        self.decoder = QueryDecoder(settings)

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        whole_video = Truth(truth.spans.flatten(1, 2), truth.mask.flatten(1))
        # Set guidance: the proposals are assigned to the steps in equal, consecutive groups.
        proposals = torch.arange(self._settings.queries, device=inputs.video.device)
        guided_steps = proposals * inputs.step_mask.sum(dim=1, keepdim=True) // len(proposals)
        layers = []
        for spans, log_probabilities in zip(*self._decode(inputs), strict=True):
            probabilities = log_probabilities.exp().repeat_interleave(truth.mask.shape[2], dim=2)
            losses, _ = matched_span_losses(spans, probabilities, whole_video, self._settings)
            guidance = nll_loss(log_probabilities.flatten(0, 1), guided_steps.flatten())
            layers.append(losses | {"guidance": self._settings.score_weight * guidance})
        return sum_over_layers(layers, self._settings.auxiliary_losses)

    def predict(self, inputs: Inputs) -> list[Prediction]:
        spans, log_probabilities = self._decode(inputs)
        videos = inputs.step_mask.nonzero()[:, 0]
        probabilities = log_probabilities[-1].exp().mT[inputs.step_mask]
        return self.ranked(spans[-1, videos], probabilities)

    def _decode(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Spans [L, B, Q, 2], and the log-probabilities [L, B, Q, M] of their steps."""
        memory, _ = self.encoder(inputs)
        spans, outputs = self.decoder(memory)
        steps = memory.tokens[:, inputs.video.shape[1] :]
        similarities = (outputs @ steps.mT).float() / self._settings.width**0.5
        return spans, similarities.masked_fill(~inputs.step_mask[:, None], NEVER).log_softmax(
            dim=-1
        )
