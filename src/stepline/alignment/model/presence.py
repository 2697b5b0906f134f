"""Whether a step was done at all, judged from the place that the model found for it.

The model tends to put a skipped step into the second half of its neighbour. Such a span looks more
like that neighbour, in the video and in the examples, than a step of its own does.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from stepline.alignment.weights import StoredModule

SHIPPED_WEIGHTS = Path(__file__).with_name("presence.safetensors")
PRESENCE_FEATURES = 8


class PresenceJudge(nn.Linear, StoredModule):
    """Two logistic regressions: for a step that no example shows, and for one that some does."""

    shipped_file, file_format = SHIPPED_WEIGHTS, "stepline.presence-judge/1"

    def __init__(self) -> None:
        super().__init__(PRESENCE_FEATURES, 2)
        # Until it is fitted, it takes the model's word, which is the first feature.
        self.weight.data = torch.eye(1, PRESENCE_FEATURES).repeat(2, 1)
        nn.init.zeros_(self.bias)

    def log_odds(self, features: Tensor, has_example: Tensor) -> Tensor:
        """[N] from `features` [N, PRESENCE_FEATURES], and whether each step `has_example` [N]."""
        without, with_example = self(features).T
        return torch.where(has_example, with_example, without)
