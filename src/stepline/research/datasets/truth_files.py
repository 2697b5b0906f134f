"""A `truth.json` as training data."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat

from stepline.manual import Manual, Step
from stepline.research.datasets.folder import read_model
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans


class _Header(BaseModel):
    duration: FiniteFloat = Field(gt=0)


def read_truth_file(path: Path) -> tuple[Sequence[Step], list[list[Interval]], float]:
    """Its steps, their spans, and the video's duration in seconds."""
    return Manual.load(path).steps, read_true_spans(path), read_model(_Header, path).duration
