"""The narration model, which gives every span of a transcript its chance of being one step."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from stepline._support.arrays import Floats
from stepline.alignment.weights import StoredModule
from stepline.drafting.transcript import FEATURE_COUNT, PROBE_COUNT

SHIPPED_WEIGHTS = Path(__file__).with_name("narration.safetensors")
MAX_SPAN_BINS = 48
# A span is scored for reaching each of these with a true step. The middle one is used.
IOUS = (0.3, 0.5, 0.7)

_MEMBER_COUNT, EMBEDDING_WIDTH = 6, 384
_WIDTH, _SPAN_WIDTH, _DILATIONS = 32, 16, (1, 2, 4, 8, 1)


class SpanScorer(nn.Module):
    """Dilated convolutions over time. A span is scored by its first bin, its last and its sum."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(FEATURE_COUNT, _WIDTH), nn.Dropout(0.2))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.GELU(), nn.Conv1d(_WIDTH, _WIDTH, 3, padding=gap, dilation=gap), nn.Dropout(0.3)
            )
            for gap in _DILATIONS
        )
        self.bin_head = nn.Linear(_WIDTH, 3)
        self.parts, self.length = nn.Linear(_WIDTH, 3 * _SPAN_WIDTH), nn.Linear(3, _SPAN_WIDTH)
        self.span_head = nn.Linear(_SPAN_WIDTH, len(IOUS))
        nn.init.constant_(self.span_head.bias, -2)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds from `features` [T, FEATURE_COUNT].

        Returns:
            [T, MAX_SPAN_BINS, 3] of each span, by its first bin and its length, reaching `IOUS`;
            and [T, 3] of each bin being in a step, at its start and at its end.
        """
        hidden = self.embed(features).T
        for block in self.blocks:
            hidden = hidden + block(hidden)
        first, last, inner = self.parts(hidden.T).chunk(3, dim=1)

        def at_last_bin(rows: Tensor) -> Tensor:
            padded = functional.pad(rows, (0, 0, 0, MAX_SPAN_BINS - 1))
            return padded.unfold(0, MAX_SPAN_BINS, 1).transpose(1, 2)

        lengths, totals = torch.arange(1.0, MAX_SPAN_BINS + 1), inner.cumsum(dim=0)
        sums = (at_last_bin(totals) - (totals - inner)[:, None]) / lengths[:, None].sqrt() / 2
        logs = (lengths / 8).log()
        sizes = torch.stack([logs, logs**2 / 2, logs - math.log(len(features) / 120)], dim=1)
        spans = first[:, None] + at_last_bin(last) + sums + self.length(sizes)
        return self.span_head(functional.gelu(spans)), self.bin_head(hidden.T)


class NarrationModel(StoredModule):
    """Several `SpanScorer`s, and linear probes [E, PROBE_COUNT] of the default text encoder."""

    shipped_file, file_format = SHIPPED_WEIGHTS, "stepline.narration-model/1"
    sentence_probes: Tensor
    word_probes: Tensor
    phrase_probe: Tensor

    def __init__(self, member_count: int = _MEMBER_COUNT) -> None:
        super().__init__()
        self.members = nn.ModuleList(SpanScorer() for _ in range(member_count))
        for name in ("sentence_probes", "word_probes"):
            self.register_buffer(name, torch.zeros(EMBEDDING_WIDTH, PROBE_COUNT))
        # How like a written step a phrase is.
        self.register_buffer("phrase_probe", torch.zeros(EMBEDDING_WIDTH))

    @torch.no_grad()
    def chances(self, features: Floats) -> Floats:
        """[T, MAX_SPAN_BINS] of each span matching a true step at an IoU of 0.5."""
        inputs = torch.from_numpy(features)
        return np.mean([member(inputs)[0][..., 1].sigmoid() for member in self.members], axis=0)
