"""stepline's own grounder: which step each row shows, and then all steps decoded together."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, normalize, pad

from stepline._support.arrays import Floats
from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.dense_decoder import decode_alone, decode_jointly
from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import Losses, Network
from stepline.research.grounders.predictions import Prediction
from stepline.research.grounders.priors import HabitModel
from stepline.research.grounders.refinement import Refinement
from stepline.research.grounders.settings import BestSettings


class _Evidence(NamedTuple):
    """What E members make of a batch.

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
            own.detach().mean(dim=0).cpu().double() for own in self[:2]
        )
        return log_probabilities.numpy(), boundaries.numpy()


class DenseGrounder(Network):
    """Each row of a video is a lesson, so it needs far fewer videos than a span regressor."""

    def __init__(self, settings: BestSettings, video_width: int, step_width: int) -> None:
        super().__init__()
        self._settings = settings
        self.members = nn.ModuleList(
            _Member(settings, video_width, step_width) for _ in range(settings.members)
        )
        self.habit_model = None
        if settings.learn_habits:
            self.habit_model = HabitModel(step_width, settings.width, settings.input_dropout)
        self.refinement = Refinement(settings) if settings.refine_layers else None

    def forward(self, inputs: Inputs, truth: Truth) -> Losses:
        evidence, is_row = self._evidence(inputs), inputs.video_mask
        coverage = truth.coverage(is_row)
        which = -(self._row_targets(coverage, inputs.step_mask) * evidence.log_probabilities).sum(
            dim=2
        )
        # A softmax over time weighs a short step as much as a long one.
        over_time = (
            evidence.log_probabilities[:, :, 1:].where(is_row[:, None], NEVER).log_softmax(dim=3)
        )
        when = -(normalize(coverage, p=1, dim=2) * over_time).sum(dim=3)
        logits = evidence.boundaries[:, is_row]
        targets = _boundary_targets(truth, is_row)[is_row].expand_as(logits)
        boundaries = binary_cross_entropy_with_logits(logits, targets)
        losses = {
            "which": which[:, is_row].mean(),
            "when": self._settings.when_weight * when[:, truth.mask.any(dim=2)].mean(),
            "boundaries": self._settings.boundary_weight * boundaries,
        }
        if self.habit_model is not None:
            losses |= self.habit_model(inputs, truth)
        if self.refinement is not None:
            rough = self._decode(inputs, evidence, jointly=False)
            losses |= self.refinement(inputs, evidence.rows[0], evidence.steps[0], rough, truth)
        return losses

    def predict(self, inputs: Inputs) -> list[Prediction]:
        evidence = self._evidence(inputs)
        predictions = self._decode(inputs, evidence, jointly=self._settings.decoder == "joint")
        if self.refinement is None:
            return predictions
        return self.refinement.refine(inputs, evidence.rows[0], evidence.steps[0], predictions)

    def row_evidence(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """The members' mean log probabilities [B, 1 + M, T] and boundary logits [B, T]."""
        return self._evidence(inputs).averaged()

    def _evidence(self, inputs: Inputs) -> _Evidence:
        if self._settings.centre_video:
            # What a whole video has in common is its room and its camera, not a step.
            row_counts = inputs.video_mask.sum(dim=1)[:, None, None]
            usual = inputs.video.sum(dim=1, keepdim=True) / row_counts
            inputs = inputs._replace(video=inputs.video - usual)
        outputs = (member(inputs) for member in self.members)
        return _Evidence(*map(torch.stack, zip(*outputs, strict=True)))

    def _row_targets(self, coverage: Tensor, step_mask: Tensor) -> Tensor:
        """[B, 1 + M, T] from `coverage` [B, M, T]. Steps that are done at once share a row."""
        background = (1 - coverage.sum(dim=1, keepdim=True)).clamp(min=0)
        is_class = pad(step_mask, (1, 0), value=True)[..., None].float()
        return torch.lerp(
            normalize(torch.cat([background, coverage], dim=1), p=1, dim=1),
            normalize(is_class, p=1, dim=1),
            self._settings.label_smoothing,
        )

    def _decode(self, inputs: Inputs, evidence: _Evidence, jointly: bool) -> list[Prediction]:
        log_probabilities, changes = evidence.averaged()
        habits = self.habit_model.habits(inputs) if self.habit_model and jointly else None
        sizes = torch.stack([inputs.step_mask.sum(dim=1), inputs.video_mask.sum(dim=1)], dim=1)
        predictions = []
        for video, (step_count, row_count) in enumerate(sizes.tolist()):
            own = log_probabilities[video, : 1 + step_count, :row_count]
            if jointly:
                own_habits = habits[video] if habits else None
                predictions += decode_jointly(own, changes[video, :row_count], own_habits)
            else:
                predictions += decode_alone(own)
        return predictions


class _Member(nn.Module):
    """Dilated convolutions over time, whose rows are compared with the steps."""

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
        """Its share of an `_Evidence`."""
        # A column is dropped for a whole video, or the neighbouring rows would fill it in.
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
    """[B, T] a bump, a few rows wide, at each start and end."""
    times = truth.spans.flatten(1) * row_mask.sum(dim=1, keepdim=True)
    middles = torch.arange(row_mask.shape[1], device=row_mask.device) + 0.5
    bumps = (-(times[..., None] - middles).square().clamp(max=40) / 2).exp()
    return (bumps * truth.mask.flatten(1).repeat_interleave(2, dim=1)[..., None]).amax(dim=1)
