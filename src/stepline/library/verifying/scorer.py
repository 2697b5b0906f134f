"""The small learnt parts of answering: which quotes to verify, what they prove, and how surely."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from stepline._support.arrays import Floats
from stepline.alignment.weights import StoredModule
from stepline.library.verifying.claims import Judgement

SHIPPED_SCORER = Path(__file__).with_name("scorer.safetensors")
QUOTE_FEATURES, WINDOW_FEATURES, LINK_FEATURES, JOIN_FEATURES = 16, 17, 7, 18

_HIDDEN = 16


class Regression(nn.Module):
    """Log-odds: linear, and if it has `hidden` units, with a small network's correction."""

    def __init__(self, inputs: int, outputs: int = 1, hidden: int = 0) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.curve = (
            nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))
            if hidden
            else None
        )

    def forward(self, features: Tensor) -> Tensor:
        """[N, outputs] from [N, inputs]."""
        return self.linear(features) + (self.curve(features) if self.curve else 0)

    @torch.no_grad()
    def of(self, features: Floats) -> Floats:
        """`forward` for an array."""
        return self(torch.from_numpy(features.astype(np.float32))).numpy()


class Scorer(StoredModule):
    """All were fitted with the default sentence encoder and the shipped adapter.

    Attributes:
        shortlist: From a quote's features, whether it is worth verifying.
        verdict: From those and the judgement, whether the state follows its step or precedes it.
        window: Whether a window is of the right video, and if so, whether it is the right one.
        link: Whether steps of two videos are the same step of the same work.
        join: The same for windows of several videos.
    """

    shipped_file, file_format = SHIPPED_SCORER, "stepline.answer-scorer/1"

    def __init__(self) -> None:
        super().__init__()
        self.shortlist = Regression(QUOTE_FEATURES, hidden=_HIDDEN)
        self.verdict = Regression(QUOTE_FEATURES + len(Judgement), 2, _HIDDEN)
        self.window = Regression(WINDOW_FEATURES, 2)
        self.link = Regression(LINK_FEATURES)
        self.join = Regression(JOIN_FEATURES, 2, _HIDDEN)
