"""EaTR's event reasoning: slot attention over a video, and the pseudo-events that supervise it."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from stepline.research.grounders.batches import Inputs, Truth, stack_truth
from stepline.research.grounders.layers import mlp
from stepline.research.grounders.losses import matched_span_losses
from stepline.research.grounders.settings import EventSettings
from stepline.timeline.metrics import Interval


class SlotAttention(nn.Module):
    """Unlike in ordinary attention the softmax runs over the slots, so they compete for rows."""

    def __init__(self, width: int, slot_count: int, iterations: int) -> None:
        super().__init__()
        self._iterations = iterations
        self.slots = nn.Parameter(nn.init.xavier_normal_(torch.empty(slot_count, width)))
        self.to_keys_and_values = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.to_queries = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.update = nn.Sequential(nn.LayerNorm(width), mlp(width, width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, rows: Tensor, row_mask: Tensor) -> Tensor:
        """[B, K, W] for `rows` [B, T, W] and `row_mask` [B, T]."""
        keys, values = self.to_keys_and_values(rows).chunk(2, dim=-1)
        slots = self.slots.expand(len(rows), -1, -1)
        for _ in range(self._iterations):
            logits = self.to_queries(slots) @ keys.mT / rows.shape[-1] ** 0.5
            assignments = logits.float().softmax(dim=1) * row_mask[:, None]
            slots = slots + normalize(assignments, p=1, dim=2, eps=1e-8) @ values
            slots = slots + self.update(slots)
        return self.norm(slots)


def event_loss(events: Tensor, inputs: Inputs, settings: EventSettings) -> Tensor:
    """How far the slots' spans `events` [B, N, 2] are from the videos' pseudo-events."""
    truth = pseudo_events(inputs.video, inputs.video_mask)
    losses, _ = matched_span_losses(events, events.new_zeros(()), truth, settings)
    return settings.event_weight * (losses["l1"] + losses["giou"])


@torch.no_grad()
def pseudo_events(video: Tensor, row_mask: Tensor) -> Truth:
    """[B, S] the segments between scene changes in `video` [B, T, D]. No label is used.

    A 5 x 5 checkerboard on the diagonal of the cosine self-similarity matrix gives the squared
    distance between the sum of the two rows before a row and that of the two after it. It is
    computed in that form, which needs no T x T matrix.
    """
    rows = pad(normalize(video.float(), dim=-1) * row_mask[..., None], (0, 0, 2, 2))
    pairs = rows[:, :-1] + rows[:, 1:]
    novelty = (pairs[:, :-3] - pairs[:, 3:]).square().sum(dim=-1).cpu().numpy()
    events: list[list[list[Interval]]] = []
    for scores, length in zip(novelty, row_mask.sum(dim=1).tolist(), strict=True):
        video_scores = scores[:length]
        threshold = np.maximum(np.maximum(video_scores[:-2], video_scores[2:]), video_scores.mean())
        peaks = np.flatnonzero(video_scores[1:-1] >= threshold) + 1
        events.append([list(pairwise([0.0, *(peaks / length).tolist(), 1.0]))])
    spans, mask = stack_truth(events, video.device)
    return Truth(spans[:, 0], mask[:, 0])
