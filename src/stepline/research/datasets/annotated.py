"""`AnnotatedVideo`, which the reader of every data set returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import quote

from stepline.manual import Step
from stepline.timeline.metrics import Interval

Split: TypeAlias = Literal["train", "val", "test"]

SPLITS: tuple[Split, ...] = ("train", "val", "test")
SPLITS_BY_NAME: dict[str, Split] = {
    **{split: split for split in SPLITS},
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}


class DiagramBox(NamedTuple):
    """Where a step is drawn: which of the item's PDFs (from 1), and its box there in points."""

    document: int
    left: float
    top: float
    right: float
    bottom: float


class States(NamedTuple):
    """Sentences that describe the state before an action and after it."""

    before: tuple[str, ...]
    after: tuple[str, ...]


class Action(NamedTuple):
    """One performed step, as a plan names it.

    Attributes:
        label: Its class. Classes are told apart by name, never by a release's numbers.
        text: The annotation's full sentence, where `label` is only one word of it.
        states: The states before and after it, if the source describes them.
        reworded_states: The same states in other words, which are never trained on.
    """

    label: str
    start: float
    end: float
    text: str | None = None
    states: States | None = None
    reworded_states: States | None = None


@dataclass(frozen=True)
class AnnotatedVideo:
    """A video, its manual, and when each step truly happens.

    Attributes:
        id: Unique in the data set.
        video_id: The same for the same footage, even under two manuals or in two splits.
        manual_id: The same for videos of the same manual.
        steps: In the manual's order, never in the order performed.
        spans: For each step, in seconds. An absent step has none and a repeated one several.
        path: Where the video file is or would be, if the source says.
        boxes: For each step, if the source cuts its steps from pages.
        task: What the video shows how to do, if the source says.
        actions: In the order performed, with repeats.
        may_last_longer: Whether the source gives no duration, so that the last step's end is used.
        subtitles: Where they are or would be, if the source has them in place of the video.
    """

    id: str
    video_id: str
    manual_id: str
    split: Split
    duration_seconds: float
    steps: Sequence[Step]
    spans: Sequence[Sequence[Interval]]
    path: Path | None = None
    boxes: Sequence[DiagramBox] = ()
    task: str | None = None
    actions: Sequence[Action] = ()
    may_last_longer: bool = False
    subtitles: Path | None = None

    @property
    def file_stem(self) -> str:
        """The id as a safe file name."""
        return quote(self.id, safe="")
