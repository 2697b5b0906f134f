"""OSEF's query-conditioned evidence lattice, which is also the planners' shared front end."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from stepline.research.grounders.layers import NEVER, mlp, position_code
from stepline.research.planners.batches import Evidence, Question, Sizes, Targets
from stepline.research.planners.layers import encoder
from stepline.research.planners.settings import OsefSettings


def span_lattice(as_first: Tensor, as_last: Tensor, cell_mask: Tensor) -> Tensor:
    """[..., M, M] equation 2 from cell scores [..., M], on valid closed intervals only.

    With the same scores for both ends, as in the paper, the best span is always one cell.
    """
    is_valid = (cell_mask[..., :, None] & cell_mask[..., None, :]).triu()
    return ((as_first[..., :, None] + as_last[..., None, :]) / 2).masked_fill(~is_valid, NEVER)


def best_spans(span_scores: Tensor) -> Tensor:
    """[..., 2] the first and last cell of the best entry of each [M, M]."""
    best, count = span_scores.flatten(-2).argmax(dim=-1), span_scores.shape[-1]
    return torch.stack([best // count, best % count], dim=-1)


class EvidenceLattice(nn.Module):
    """Scores every cell against the query. A candidate never sees the others."""

    def __init__(self, settings: OsefSettings, sizes: Sizes) -> None:
        super().__init__()
        width = settings.width
        self.dropout = nn.Dropout(settings.input_dropout)
        self.video_input = nn.Linear(sizes.video_width, width)
        self.cell_input = nn.Linear(sizes.video_width, width)
        self.query_input = nn.Linear(2 * sizes.text_width, width)
        self.context = encoder(settings, layers=1, norm_first=True)
        self.score = mlp(2 * width, width, 1)
        self.endpoints = mlp(2 * width, width, 2) if settings.spans == "endpoints" else None

    def forward(self, question: Question) -> Evidence:
        shape, mask = question.cell_mask.shape, question.cell_mask.flatten(0, 1)
        cells = question.cells.flatten(0, 1).masked_fill(~mask[..., None], 0)
        # Embed the video's mean and each cell's difference from that mean separately.
        mean = cells.sum(dim=1, keepdim=True) / mask.sum(dim=1)[:, None, None]
        tokens = self.cell_input(self.dropout(cells - mean)) + self.video_input(self.dropout(mean))
        tokens = tokens + position_code(mask, tokens.shape[-1])
        tokens = self.context(tokens, src_key_padding_mask=~mask).unflatten(0, shape[:2])
        query = self.query_input(self.dropout(question.query.flatten(1)))[:, None, None]
        joint = torch.cat([tokens * query, tokens + query], dim=-1)

        cell_scores = self.score(joint)[..., 0].float().masked_fill(~question.cell_mask, NEVER)
        as_first = as_last = cell_scores
        if self.endpoints is not None:
            as_first, as_last = self.endpoints(joint).float().unbind(dim=-1)
        span_scores = span_lattice(as_first, as_last, question.cell_mask)
        return Evidence(cell_scores, cell_scores.amax(dim=2), best_spans(span_scores), span_scores)


def location_loss(evidence: Evidence, targets: Targets) -> Tensor:
    """Cross-entropy over all KM cells, with a uniform target on the true window's cells."""
    is_inside = window_mask(targets, evidence.cell_scores.shape).flatten(1).float()
    shares = is_inside / is_inside.sum(dim=1, keepdim=True)
    return cross_entropy(evidence.cell_scores.flatten(1), shares)


def span_loss(evidence: Evidence, targets: Targets) -> Tensor:
    """Cross-entropy over the valid spans of all candidates, with the true span as the target."""
    assert evidence.span_scores is not None
    count, (first, last) = evidence.span_scores.shape[-1], targets.span.unbind(dim=1)
    true = (targets.video * count + first) * count + last
    return cross_entropy(evidence.span_scores.flatten(1), true)


def window_mask(targets: Targets, shape: torch.Size) -> Tensor:
    """[B, K, M] the cells of the true window."""
    videos, cells = (torch.arange(count, device=targets.span.device) for count in shape[1:])
    is_inside = (targets.span[:, :1] <= cells) & (cells <= targets.span[:, 1:])
    return (targets.video[:, None] == videos)[:, :, None] & is_inside[:, None]
