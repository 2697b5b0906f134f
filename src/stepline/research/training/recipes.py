"""The interface through which the trainer gets a run's model and its stages."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from stepline.research.training.runs import RunRecord

if TYPE_CHECKING:
    import torch

    from stepline.research.training.loop import Stage


class Recipe(Protocol):
    """A run's loaded data, and how to train on it. Creating one checks the data; it writes nothing.

    Attributes:
        counts: How many of `unit`, such as videos, there are for training and for validation.
    """

    record: RunRecord
    unit: str
    counts: tuple[int, int]

    def begin(
        self, folder: Path, device: "torch.device"
    ) -> "tuple[torch.nn.Module, Iterator[Stage]]":
        """The untrained model and its stages. Each stage is built once the earlier ones finish."""
