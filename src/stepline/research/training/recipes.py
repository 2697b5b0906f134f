"""What a run trains: a model, and its stages."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from stepline.research.training.runs import RunRecord

if TYPE_CHECKING:
    import torch

    from stepline.research.training.loop import Stage


class Course(Protocol):
    """Loaded training and validation data. Making one checks them, and writes nothing.

    Attributes:
        counts: How many of `unit` it trains on, and how many choose the epoch.
    """

    record: RunRecord
    unit: str
    counts: tuple[int, int]

    def begin(
        self, folder: Path, device: "torch.device"
    ) -> "tuple[torch.nn.Module, Iterator[Stage]]":
        """The fresh model, and its stages. Each is made once those before it are trained."""
