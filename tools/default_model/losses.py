"""What the model is trained for. Every loss is on the decoder's probabilities, as they are used."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from stepline.alignment.decoding.spans import segment_times
from stepline.alignment.decoding.states import IDLE, OTHER_WORK, Kind
from stepline.alignment.evidence import covered_shares
from stepline.alignment.model.inputs import Inputs
from stepline.alignment.model.network import Belief, Output
from stepline.timeline.metrics import pairwise_ious
from tools.default_model.samples import Sample

_EARLIER_STAGE_WEIGHT = 0.3
_WEIGHTS = {"bins": 1, "spans": 0.5, "cycles": 0.4, "under way": 0.45, "presence": 0.5}
# A segment counts as a true span by this power of their IoU.
_IOU_POWER = 5
_FLOOR = 1e-4


class Targets(NamedTuple):
    """For T bins, M steps, N true spans and C turnovers.

    Attributes:
        bins: [T, M + 2] weights for each step, for idle time and for other work.
        shown: [T, M] the share of each bin in which a step is under way.
        span_steps: [N] each true span's step.
        overlaps: [N, T, D] how far each segment counts as each true span.
        turnovers: [C, T] the bins in which each new cycle may begin.
    """

    bins: Tensor
    shown: Tensor
    span_steps: Tensor
    overlaps: Tensor
    turnovers: Tensor


def make_targets(sample: Sample, inputs: Inputs) -> Targets:
    """On the sample's bins."""
    edges, (spans, other_work, turnovers) = sample.evidence.bins.edges, sample.truth
    shown, widths = covered_shares(spans, edges), inputs.edges.diff().numpy()
    other = covered_shares([other_work], edges)
    bins = np.vstack([shown, (1 - shown.sum(axis=0) - other).clip(min=0), other])
    bins *= ~inputs.is_ruled_out.numpy().T[[*range(1, len(spans) + 1), 0, 0]]
    bins /= bins.sum(axis=0).clip(min=1e-6)
    # Every step counts the same in a score, so the bins of a short one count for more.
    lengths = np.append(shown @ widths, [1, 1]).clip(0.2, 5)
    bins *= lengths[:, None] ** -0.25 * widths / widths.sum()
    true = [(step, *span) for step, step_spans in enumerate(spans) for span in step_spans]
    segments = segment_times(edges, inputs.longest_bins)
    ious = pairwise_ious(np.array(true)[:, 1:], segments.reshape(-1, 2)).astype(np.float32)
    overlaps = torch.from_numpy(ious).view(len(true), *segments.shape[:2]) ** _IOU_POWER
    reach = np.diff(edges).mean()
    around = covered_shares([[(start - reach, end + reach)] for start, end in turnovers], edges)
    as_tensors = (torch.tensor(array, dtype=torch.float32) for array in (bins.T, shown.T, around))
    weights, under_way, windows = as_tensors
    return Targets(weights, under_way, torch.tensor([span[0] for span in true]), overlaps, windows)


def losses(output: Output, targets: Targets) -> dict[str, Tensor]:
    """The weighted terms, by name."""
    *earlier, terms = (_belief_losses(belief, targets) for belief in output.beliefs)
    for name in terms:
        terms[name] = terms[name] + _EARLIER_STAGE_WEIGHT * sum(stage[name] for stage in earlier)
    under_way = binary_cross_entropy_with_logits(output.under_way, targets.shown, reduction="sum")
    is_shown = targets.shown.any(dim=0).float()
    terms["under way"] = under_way / len(targets.shown)
    terms["presence"] = binary_cross_entropy_with_logits(output.presences, is_shown)
    return {name: _WEIGHTS[name] * term for name, term in terms.items()}


def _belief_losses(belief: Belief, targets: Targets) -> dict[str, Tensor]:
    """Spans and cycles are events whose number is not known, so their losses are Poisson's."""
    gaps = [belief.kinds[:, kinds].sum(dim=1, keepdim=True) for kinds in (IDLE, OTHER_WORK)]
    bins = (torch.cat([belief.steps, *gaps], dim=1) + _FLOOR).log()
    hits = (belief.segments.permute(2, 0, 1)[targets.span_steps] * targets.overlaps).sum(dim=(1, 2))
    spans = belief.segments.sum() - (hits + _FLOOR).log().sum()
    new_cycles = belief.kinds[:, Kind.NEW_CYCLE]
    cycles = new_cycles.sum() - (targets.turnovers @ new_cycles + _FLOOR).log().sum()
    return {
        "bins": -(targets.bins * bins).sum(),
        "spans": spans / max(len(hits), belief.steps.shape[1]),
        "cycles": cycles / max(len(targets.turnovers), 1),
    }
