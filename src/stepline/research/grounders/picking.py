"""How a step of composite queries on EaTR finds its events, by its saliency over the video."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, grid_sample, normalize, pad

from stepline.research.grounders.batches import Inputs, Truth
from stepline.research.grounders.layers import NEVER, mlp

# An anchor's surroundings are the anchor and as much again on each side, in this many bins.
_BINS = 15


@torch.no_grad()
def step_curves(saliency: Tensor, inputs: Inputs) -> Tensor:
    """[B, M, 2, T] two views of `saliency` [B, M, T], both from 0 to 1 and zero on padding.

    The first compares a row with the step's best row. The second is the step's share of the row
    among all steps, which a model of one step at a time cannot know.
    """
    is_row = inputs.video_mask[:, None]
    over_time = saliency.float().where(is_row, NEVER).log_softmax(dim=2)
    of_peak = (over_time - over_time.amax(dim=2, keepdim=True)).exp()
    of_row = over_time.where(inputs.step_mask[..., None], NEVER).softmax(dim=1) * is_row
    return torch.stack([of_peak, of_row], dim=2)


@torch.no_grad()
def pick_events(curves: Tensor, events: Tensor, row_mask: Tensor, count: int) -> Tensor:
    """[B, M, count] the `events` [B, N, 2] whose soft IoU with a step's `curves` is highest."""
    spans = events.clamp(0, 1)[:, :, None]
    coverage = Truth(spans, torch.ones_like(spans[..., 0])).coverage(row_mask)
    belief = normalize(curves.prod(dim=2), p=torch.inf, dim=2)
    shared = belief @ coverage.mT
    union = belief.sum(dim=2, keepdim=True) + coverage.sum(dim=2)[:, None] - shared
    return (shared / union).argsort(dim=2, descending=True, stable=True)[..., :count]


class Surroundings(nn.Module):
    """Tells a query where its step is salient, in and around its anchor.

    In EaTR the encoded rows say so, as they have met only that step. Here all steps share them.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = mlp(2 * _BINS, width, width)

    def forward(self, curves: Tensor, row_mask: Tensor, anchors: Tensor) -> Tensor:
        """[B, MK, W] for `curves` [B, M, 2, T] and the `anchors` [B, MK, 2] (centre, width)."""
        offsets = torch.linspace(-1.5, 1.5, _BINS + 1, device=anchors.device)
        edges = (anchors[..., :1] + anchors[..., 1:] * offsets) * row_mask.sum(dim=1)[:, None, None]
        # A bin's mean is a difference of the running sum, read between rows.
        sums = pad(curves.cumsum(dim=3), (1, 0)).flatten(0, 1)[:, :, None]
        across = (2 * edges / curves.shape[3] - 1).reshape(len(sums), -1, _BINS + 1)
        grid = torch.stack([across, torch.zeros_like(across)], dim=3)
        at_edges = grid_sample(sums, grid, padding_mode="border", align_corners=True)
        totals = at_edges.diff().transpose(1, 2).reshape(*anchors.shape[:2], 2, _BINS)
        return self.layers(4 * (totals / edges.diff()[:, :, None]).flatten(2) - 1)


def picking_loss(saliency: Tensor, coverage: Tensor, row_mask: Tensor) -> Tensor:
    """A softmax over time. All are [G, T].

    EaTR's hinge is content once most rows outside a step score lower than those inside it, whereas
    picking needs the step's rows to be the highest of all.
    """
    logits = saliency.float().where(row_mask, NEVER)
    losses = cross_entropy(logits, normalize(coverage, p=1, dim=1), reduction="sum")
    return losses / coverage.any(dim=1).sum().clamp(min=1)
