"""stepline's grounder `best`: classifies each row as a step, then decodes all steps jointly."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, normalize, pad

from stepline._support.arrays import Floats
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.dense_decoder import decode_alone, decode_jointly
from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import GroundingNetwork, Losses
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.priors import PriorModel
from stepline.research.grounders.refinement import Refinement
from stepline.research.grounders.settings import BestSettings


class _Outputs(NamedTuple):
    """The outputs of the E members of the ensemble for a batch.

    Attributes:
        log_probabilities: [E, B, 1 + M, T] of a row showing the background or each step.
        boundaries: [E, B, T] logits of a step beginning or ending in a row.
        rows: [E, B, T, W].
        steps: [E, B, M, W].
    """

    log_probabilities: Tensor
    boundaries: Tensor
    rows: Tensor
    steps: Tensor

    def averaged(self) -> tuple[Floats, Floats]:
        log_probabilities, boundaries = (
            output.detach().mean(dim=0).cpu().double() for output in self[:2]
        )
        return log_probabilities.numpy(), boundaries.numpy()


class DenseGrounder(GroundingNetwork):
    """Every row is a training sample, so this needs far fewer videos than span regression."""

    def __init__(self, settings: BestSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        self.members = nn.ModuleList(
            _Member(settings, video_width, step_width) for _ in range(settings.members)
        )
        # The model of priors. This attribute's name is a key in stored weights.
        self.habit_model = None
        if settings.learn_habits:
            self.habit_model = PriorModel(step_width, settings.width, settings.input_dropout)
        self.refinement = Refinement(settings) if settings.refine_layers else None

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        outputs, is_row = self._outputs(inputs), inputs.video_mask
        coverage = truth.coverage(is_row)
        step_loss = -(
            self._row_targets(coverage, inputs.step_mask) * outputs.log_probabilities
        ).sum(dim=2)
        # A softmax over time weighs a short step as much as a long one.
        over_time = (
            outputs.log_probabilities[:, :, 1:].where(is_row[:, None], NEVER).log_softmax(dim=3)
        )
        time_loss = -(normalize(coverage, p=1, dim=2) * over_time).sum(dim=3)
        logits = outputs.boundaries[:, is_row]
        targets = _boundary_targets(truth, is_row)[is_row].expand_as(logits)
        boundaries = binary_cross_entropy_with_logits(logits, targets)
        losses = {
            "which": step_loss[:, is_row].mean(),
            "when": self._settings.when_weight * time_loss[:, truth.mask.any(dim=2)].mean(),
            "boundaries": self._settings.boundary_weight * boundaries,
        }
        if self.habit_model is not None:
            losses |= self.habit_model(inputs, truth)
        if self.refinement is not None:
            coarse = self._decode(inputs, outputs, jointly=False)
            losses |= self.refinement(inputs, outputs.rows[0], outputs.steps[0], coarse, truth)
        return losses

    def predict(self, inputs: Inputs) -> list[Prediction]:
        outputs = self._outputs(inputs)
        predictions = self._decode(inputs, outputs, jointly=self._settings.decoder == "joint")
        if self.refinement is None:
            return predictions
        return self.refinement.refine(inputs, outputs.rows[0], outputs.steps[0], predictions)

    def row_evidence(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """The members' mean log probabilities [B, 1 + M, T] and boundary logits [B, T]."""
        return self._outputs(inputs).averaged()

    def _outputs(self, inputs: Inputs) -> _Outputs:
        if self._settings.centre_video:
            # The mean over a video encodes its room and camera, and says nothing about the steps.
            row_counts = inputs.video_mask.sum(dim=1)[:, None, None]
            mean_row = inputs.video.sum(dim=1, keepdim=True) / row_counts
            inputs = inputs._replace(video=inputs.video - mean_row)
        member_outputs = (member(inputs) for member in self.members)
        return _Outputs(*map(torch.stack, zip(*member_outputs, strict=True)))

    def _row_targets(self, coverage: Tensor, step_mask: Tensor) -> Tensor:
        """[B, 1 + M, T] from `coverage` [B, M, T]. Simultaneous steps share a row's mass."""
        background = (1 - coverage.sum(dim=1, keepdim=True)).clamp(min=0)
        is_class = pad(step_mask, (1, 0), value=True)[..., None].float()
        return torch.lerp(
            normalize(torch.cat([background, coverage], dim=1), p=1, dim=1),
            normalize(is_class, p=1, dim=1),
            self._settings.label_smoothing,
        )

    def _decode(self, inputs: Inputs, outputs: _Outputs, jointly: bool) -> list[Prediction]:
        log_probabilities, boundary_logits = outputs.averaged()
        priors = self.habit_model.priors(inputs) if self.habit_model and jointly else None
        sizes = torch.stack([inputs.step_mask.sum(dim=1), inputs.video_mask.sum(dim=1)], dim=1)
        predictions = []
        for video, (step_count, row_count) in enumerate(sizes.tolist()):
            video_log_probabilities = log_probabilities[video, : 1 + step_count, :row_count]
            if jointly:
                video_priors = priors[video] if priors else None
                predictions += decode_jointly(
                    video_log_probabilities, boundary_logits[video, :row_count], video_priors
                )
            else:
                predictions += decode_alone(video_log_probabilities)
        return predictions


class _Member(nn.Module):
    """One member of the ensemble: dilated temporal convolutions, then row-step similarities."""

    def __init__(self, settings: BestSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._input_dropout = settings.input_dropout
        width = settings.width
        self.row_map = nn.Linear(video_width, width)
        self.step_map = nn.Linear(step_width, width)
        self.dropout = nn.Dropout(settings.dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(settings.layers))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=2**layer, dilation=2**layer)
            for layer in range(settings.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.background_and_boundary = nn.Linear(width, 2)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """This member's part of `_Outputs`."""
        # Drop a channel for the whole video, or the neighbouring rows would fill it in.
        ones = torch.ones_like(inputs.video[:, :1])
        kept = nn.functional.dropout(ones, self._input_dropout, self.training)
        rows = inputs.video @ (self.row_map.weight * kept).mT + self.row_map.bias
        is_row = inputs.video_mask[..., None]
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            rows = rows + convolution((self.dropout(gelu(norm(rows))) * is_row).mT).mT
        rows, steps = self.norm(rows), self.step_map(inputs.steps)
        background, boundaries = self.background_and_boundary(rows).float().unbind(dim=2)
        logits = (steps @ rows.mT).float() / rows.shape[2] ** 0.5
        logits = logits.where(inputs.step_mask[..., None], NEVER)
        log_probabilities = torch.cat([background[:, None], logits], dim=1).log_softmax(dim=1)
        return log_probabilities, boundaries, rows, steps


def _boundary_targets(truth: Truth, row_mask: Tensor) -> Tensor:
    """[B, T] a Gaussian, a few rows wide, at each true start and end."""
    times = truth.spans.flatten(1) * row_mask.sum(dim=1, keepdim=True)
    middles = torch.arange(row_mask.shape[1], device=row_mask.device) + 0.5
    bumps = (-(times[..., None] - middles).square().clamp(max=40) / 2).exp()
    return (bumps * truth.mask.flatten(1).repeat_interleave(2, dim=1)[..., None]).amax(dim=1)
