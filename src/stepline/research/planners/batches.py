"""Batches for a planning model: its inputs, its targets and the evidence that it finds."""

from typing import NamedTuple

import torch
from torch import Tensor


class Question(NamedTuple):
    """All that a model sees at inference. It has no field for an id, a time, a task or a label.

    Attributes:
        query: [B, 2, E] the start and the goal.
        cells: [B, K, M, D].
        cell_mask: [B, K, M] false on the cells that a short video lacks, which come last.
    """

    query: Tensor
    cells: Tensor
    cell_mask: Tensor


class Targets(NamedTuple):
    """The ground truth of a batch of episodes.

    Attributes:
        video: [B] the right candidate.
        span: [B, 2] the first and last cell of the window.
        boundaries: [B, T, 2] the cells in which each step starts and ends.
        plan: [B, T] action numbers.
        task: [B] task numbers.
    """

    video: Tensor
    span: Tensor
    boundaries: Tensor
    plan: Tensor
    task: Tensor


class Evidence(NamedTuple):
    """Where in the candidates a model localises the query.

    Attributes:
        cell_scores: [B, K, M] the paper's L.
        video_scores: [B, K] its r.
        spans: [B, K, 2] each candidate's best closed span.
        span_scores: [B, K, M, M] its H, by first and last cell, if the model has a lattice.
        steps: [B, K, T, 3] each step's action, first cell and last cell, if these are predicted.
    """

    cell_scores: Tensor
    video_scores: Tensor
    spans: Tensor
    span_scores: Tensor | None = None
    steps: Tensor | None = None

    @property
    def video(self) -> Tensor:
        """[B] the chosen candidate."""
        return self.video_scores.argmax(dim=1)


class Sizes(NamedTuple):
    """The dimensions that depend on the data. `sentences` counts the descriptions of a state."""

    horizon: int
    actions: int
    tasks: int
    sentences: int
    video_width: int
    text_width: int


def of_candidate(values: Tensor, video: Tensor) -> Tensor:
    """[B, ...] from [B, K, ...], for the candidates `video` [B]."""
    return values[torch.arange(len(video), device=video.device), video]


def cells_at(cells: Tensor, indices: Tensor) -> Tensor:
    """[B, T, 2, D] the `cells` [B, M, D] at `indices` [B, T, 2]."""
    return cells[torch.arange(len(cells), device=cells.device)[:, None, None], indices]


def scene_chain(cells: Tensor, span: Tensor, horizon: int) -> Tensor:
    """[B, T, 2, D] each step's start and end, as if T equal steps filled `span` [B, 2]."""
    shares = torch.linspace(0, 1, horizon + 1, device=span.device)
    indices = (span[:, :1] + (span[:, 1:] - span[:, :1]) * shares).round().long()
    return cells_at(cells, indices.unfold(1, 2, 1))
