"""Batches for a grounder: its inputs and, separately, the ground truth."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from stepline._support.arrays import Floats
from stepline.research.grounders.settings import RowSettings
from stepline.timeline.metrics import Interval

Rows: TypeAlias = Floats | Tensor


class Inputs(NamedTuple):
    """Features with masks that are false on padding.

    Attributes:
        video: [B, T, D].
        video_mask: [B, T].
        steps: [B, M, E].
        step_mask: [B, M].
    """

    video: Tensor
    video_mask: Tensor
    steps: Tensor
    step_mask: Tensor

    def one_step_each(self) -> "Inputs":
        """A batch with an entry for each real step, alone with its video."""
        videos = self.step_mask.nonzero()[:, 0]
        steps = self.steps[self.step_mask][:, None]
        alone = self.step_mask.new_ones(len(steps), 1)
        return Inputs(self.video[videos], self.video_mask[videos], steps, alone)


class Truth(NamedTuple):
    """Start and end in `spans` [..., S, 2], of which `mask` [..., S] marks the real ones."""

    spans: Tensor
    mask: Tensor

    def of(self, step_mask: Tensor) -> "Truth":
        """[G, S] from [B, M, S], for the G steps that `step_mask` [B, M] marks."""
        return Truth(self.spans[step_mask], self.mask[step_mask])

    def coverage(self, row_mask: Tensor) -> Tensor:
        """[B, M, T] the share of each row that a step's spans cover. `row_mask` is [B, T]."""
        firsts = torch.arange(row_mask.shape[1], device=row_mask.device)
        in_rows = self.spans * row_mask.sum(dim=1)[:, None, None, None]
        before_start, before_end = (in_rows[..., None] - firsts).clamp(0, 1).unbind(dim=3)
        return ((before_end - before_start) * self.mask[..., None]).sum(dim=2).clamp(max=1)


def resample_rows(rows: Floats, count: int) -> Floats:
    """[count, D] the means of bins with rounded edges. An empty bin repeats its row."""
    edges = np.round(np.arange(count + 1) * len(rows) / count).astype(int)
    firsts, sizes = np.minimum(edges[:-1], len(rows) - 1), np.maximum(np.diff(edges), 1)
    sums = rows[firsts].astype(np.float32)
    for offset in range(1, sizes.max()):
        sums[sizes > offset] += rows[firsts[sizes > offset] + offset]
    return sums / sizes[:, None].astype(np.float32)


def keep_on(device: torch.device, arrays: Sequence[Floats]) -> Sequence[Rows]:
    """The arrays as tensors on a CUDA card with room for them, so that batches need no copying."""
    size_bytes = 4 * sum(rows.size for rows in arrays)
    if device.type != "cuda" or size_bytes > torch.cuda.mem_get_info(device)[0] / 2:
        return arrays
    return [_as_tensor(rows).to(device) for rows in arrays]


def stack_inputs(
    videos: Sequence[Rows], manuals: Sequence[Rows], settings: RowSettings, device: torch.device
) -> Inputs:
    """A batch of videos [T, D] with their steps [M, E]."""
    if settings.length == "resample":
        videos = [
            _resampling(len(rows), settings.rows, device) @ rows
            if isinstance(rows, Tensor)
            else resample_rows(rows, settings.rows)
            for rows in videos
        ]
    return Inputs(*pad_rows(videos, device), *pad_rows(manuals, device))


def stack_truth(spans: Sequence[Sequence[Sequence[Interval]]], device: torch.device) -> Truth:
    """The padded ground truth [B, M, S], from the spans of each step of each video."""
    most_spans = max(len(step_spans) for steps in spans for step_spans in steps)
    shape = (len(spans), max(map(len, spans)), max(most_spans, 1))
    padded, mask = np.zeros((*shape, 2), np.float32), np.zeros(shape, bool)
    for video, steps in enumerate(spans):
        for step, step_spans in enumerate(steps):
            if step_spans:
                padded[video, step, : len(step_spans)] = step_spans
                mask[video, step, : len(step_spans)] = True
    return Truth(torch.from_numpy(padded).to(device), torch.from_numpy(mask).to(device))


def pad_rows(arrays: Sequence[Rows], device: torch.device) -> tuple[Tensor, Tensor]:
    """[B, N, D] and its mask [B, N], from B arrays of up to N rows."""
    padded = pad_sequence(list(map(_as_tensor, arrays)), batch_first=True)
    mask = torch.arange(padded.shape[1]) < torch.tensor([len(rows) for rows in arrays])[:, None]
    return padded.to(device), mask.to(device)


def _as_tensor(rows: Rows) -> Tensor:
    if isinstance(rows, Tensor):
        return rows
    return torch.from_numpy(np.require(rows, np.float32, ["C", "W"]))


@lru_cache(maxsize=256)
def _resampling(length: int, count: int, device: torch.device) -> Tensor:
    """[count, length] `resample_rows` as a matrix."""
    return _as_tensor(resample_rows(np.eye(length, dtype=np.float32), count)).to(device)
