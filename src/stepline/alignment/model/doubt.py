"""The model's last two layers: whether a span is right, and whether the manual is."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from stepline.alignment.cues.subject import JUDGES, MEASURE_COUNT, Fit

SPAN_FEATURES = 12


class Confidence(nn.Linear):
    """From a span's features to the log-odds that it is right at IoU 0.5, if the manual is."""

    def __init__(self) -> None:
        super().__init__(SPAN_FEATURES, 1)
        # Until it is calibrated, it takes the decoder's word, which is the first feature.
        nn.init.eye_(self.weight)
        nn.init.zeros_(self.bias)


class Match(nn.Module):
    """From the subjects' fits to the log-odds that the manual belongs to the video.

    One judge in favour is enough, since a right manual's text may be only labels, or the sound a
    song.
    """

    def __init__(self) -> None:
        super().__init__()
        self.slopes = nn.Parameter(torch.ones(len(JUDGES), MEASURE_COUNT))
        self.offsets = nn.Parameter(torch.zeros(len(JUDGES)))

    def forward(self, judges: Tensor, measures: Tensor) -> Tensor:
        """[N] for `judges` [N, K], padded with -1, and their `measures` [N, K, MEASURE_COUNT]."""
        log_odds = (self.slopes[judges] * measures).sum(dim=-1) + self.offsets[judges]
        return log_odds.masked_fill(judges < 0, -torch.inf).logsumexp(dim=-1)

    def probability(self, fits: Sequence[Fit]) -> float:
        """1 if nothing can tell."""
        if not fits:
            return 1.0
        judges, measures = map(torch.tensor, zip(*fits, strict=True))
        return float(self(judges, measures).detach().sigmoid())
