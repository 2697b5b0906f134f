"""The span losses that the DETR models share (equations 3 to 6), and the saliency loss."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from stepline.research.grounders.batches import Truth
from stepline.research.grounders.matching import match
from stepline.research.grounders.network import Losses, to_predictions
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.settings import ScoredQuerySettings, TransformerSettings

_SALIENCY_MARGIN = 0.2
_SALIENCY_PAIRS = 2
_FIRST_LOGIT_SCALE = 0.07


def iou_and_giou(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """[...] each, for starts and ends [..., 2]. The gIoU also counts the gap between the two."""
    earlier, later = torch.minimum(first, second), torch.maximum(first, second)
    shared = (earlier[..., 1] - later[..., 0]).clamp(min=0)
    union = (first.diff() + second.diff())[..., 0] - shared
    hull = later[..., 1] - earlier[..., 0]
    iou = shared / union.clamp(min=1e-8)
    return iou, iou - (hull - union) / hull.clamp(min=1e-8)


def matched_span_losses(
    spans: Tensor, probabilities: Tensor, truth: Truth, settings: TransformerSettings
) -> tuple[Losses, Tensor]:
    """The L1 and gIoU losses, averaged within each group and then over the groups with a span.

    Args:
        spans: [G, Q, 2] the predictions of G groups, each of which is matched separately.
        probabilities: [G, Q, S or 1] that a prediction is right, which lowers its cost.
        truth: [G, S].
        settings: Gives the loss weights.

    Returns:
        The losses, and the pairs [G, Q, S] from `match`.
    """
    predicted, true = spans[:, :, None], truth.spans[:, None]
    l1 = settings.l1_weight * (predicted - true).abs().sum(dim=-1)
    giou = settings.giou_weight * (1 - iou_and_giou(predicted, true)[1])
    pairs = match(l1 + giou - settings.score_weight * probabilities, truth.mask)
    counts = pairs.sum(dim=(1, 2), keepdim=True)
    shares = pairs / (counts * counts.count_nonzero()).clamp(min=1)
    # The cost adds the errors at both ends; the loss is their mean.
    return {"l1": (l1 * shares).sum() / 2, "giou": (giou * shares).sum()}, pairs


def sum_over_layers(layers: list[Losses], auxiliary: bool) -> Losses:
    """The last layer's losses, with those of the earlier layers added if `auxiliary`."""
    used = layers if auxiliary else layers[-1:]
    return {name: torch.stack([layer[name] for layer in used]).sum() for name in used[0]}


class ScoredQueries(nn.Module):
    """The loss and the decoding of K scored spans for each of G steps, from L decoder layers."""

    def __init__(self, settings: ScoredQuerySettings, sees_absent_steps: bool) -> None:
        super().__init__()
        self._settings = settings
        self._is_binary = settings.score_loss == "binary"
        self._counts_spans = self._is_binary and sees_absent_steps
        if not self._is_binary:
            self.logit_scale = nn.Parameter(torch.tensor(_FIRST_LOGIT_SCALE))

    def forward(self, spans: Tensor, logits: Tensor, truth: Truth) -> Losses:
        """For `spans` [L, G, K, 2], `logits` [L, G, K] and `truth` [G, S]."""
        layers = []
        for layer_spans, layer_logits in zip(spans, logits.float(), strict=True):
            # As in the authors' code, matching uses the logits before they are scaled.
            probabilities = (
                layer_logits.sigmoid() if self._is_binary else layer_logits.softmax(dim=1)
            )
            losses, pairs = matched_span_losses(
                layer_spans, probabilities[..., None], truth, self._settings
            )
            score = self._settings.score_weight * self._score_loss(
                layer_logits, pairs.any(dim=2).float()
            )
            layers.append(losses | {"score": score})
        return sum_over_layers(layers, self._settings.auxiliary_losses)

    def predict(self, spans: Tensor, logits: Tensor) -> list[Prediction]:
        """A prediction for each step, from the last decoder layer."""
        if self._is_binary:
            # The background weight in the loss inflates the odds, so this undoes it.
            odds_factor = logits.new_tensor(self._settings.background_weight or 1.0)
            probabilities = (logits[-1] + odds_factor.log()).sigmoid()
        else:
            probabilities = (logits[-1] * self.logit_scale).softmax(dim=1)
        return to_predictions(spans[-1], probabilities, self._counts_spans)

    def _score_loss(self, logits: Tensor, is_matched: Tensor) -> Tensor:
        if self._is_binary:
            weights = is_matched + (1 - is_matched) * self._settings.background_weight
            return binary_cross_entropy_with_logits(logits, is_matched, weights)
        is_present = is_matched.amax(dim=1)
        one_matched = (is_matched * (1 + torch.rand_like(is_matched))).argmax(dim=1)
        losses = cross_entropy(logits * self.logit_scale, one_matched, reduction="none")
        return (losses * is_present).sum() / is_present.sum().clamp(min=1)


def saliency_loss(saliency: Tensor, coverage: Tensor, row_mask: Tensor) -> Tensor:
    """A hinge between rows drawn from inside a step and from outside it. All are [G, T]."""
    inside, outside = coverage * row_mask, (coverage == 0) * row_mask.float()
    usable = inside.any(dim=1) & outside.any(dim=1)
    high, low = (
        saliency[usable].gather(1, odds[usable].multinomial(_SALIENCY_PAIRS, replacement=True))
        for odds in (inside, outside)
    )
    hinges = (_SALIENCY_MARGIN + low - high).clamp(min=0)
    return hinges.sum() / max(hinges.numel(), 1)
