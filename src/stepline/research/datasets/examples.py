"""Annotated videos together with their features."""

from dataclasses import dataclass, replace
from pathlib import Path

from stepline._support.arrays import Floats
from stepline.errors import InputError
from stepline.research.datasets.annotated import AnnotatedVideo, Split
from stepline.research.datasets.feature_space import FeatureSpace

SPLITS_NEEDED = ". It takes a video each to train on, to choose a checkpoint on and to test on"


def no_usable_video(split: Split) -> str:
    """The start of an error's cause."""
    return f"the {split} split has no video with features and spans"


@dataclass(frozen=True)
class Example:
    """A video with `video_rows` [T, D] and `step_rows` [M, E]."""

    video: AnnotatedVideo
    video_rows: Floats
    step_rows: Floats


@dataclass(frozen=True)
class Survey:
    """How many rows the videos' features have, and for each video without any, why."""

    seconds_per_row: float
    row_counts: list[tuple[AnnotatedVideo, float]]
    missing: dict[str, str]


@dataclass(frozen=True)
class FeatureSet:
    """The videos that have features, and for the id of each other one, why it has none."""

    space: FeatureSpace
    examples: list[Example]
    missing: dict[str, str]

    def of_split(self, split: Split) -> list[Example]:
        """The examples of one split."""
        return [example for example in self.examples if example.video.split == split]

    def survey(self) -> Survey:
        """What the checks need to know of it."""
        counts = [(example.video, float(len(example.video_rows))) for example in self.examples]
        return Survey(self.space.seconds_per_row, counts, self.missing)

    def for_model(self, trained_on: FeatureSpace, data: Path) -> "FeatureSet":
        """With the columns that a model expects. Its manuals may have had pictures or text too."""
        space = self.space.model_copy(
            update={"steps": {k: v for k, v in self.space.steps.items() if k in trained_on.steps}}
        )
        trained_on.require_same(space if space.steps else self.space, data)
        examples = [
            replace(
                example, step_rows=trained_on.join_steps(self.space.split_steps(example.step_rows))
            )
            for example in self.examples
        ]
        return FeatureSet(trained_on, examples, self.missing)

    def joined(self, later: "FeatureSet", data: Path) -> "FeatureSet":
        """With those of more videos."""
        examples = [*self.examples, *later.for_model(self.space, data).examples]
        return FeatureSet(self.space, examples, self.missing | later.missing)

    def require_spans(self, split: Split, min_seconds: float, data: Path, purpose: str) -> None:
        """Raise `InputError` unless a video of `split` has features and a true span."""
        spans = (
            span
            for example in self.of_split(split)
            for step in example.video.spans
            for span in step
        )
        if not any(end - start > min_seconds for start, end in spans):
            raise InputError(data, f"{no_usable_video(split)} {purpose}{SPLITS_NEEDED}")
