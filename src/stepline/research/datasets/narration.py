"""Narrated videos without their pictures: what is said in each, and its steps with their times."""

from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat

from stepline.errors import InputError
from stepline.manual import Step
from stepline.media.subtitles import SUBTITLE_SUFFIXES
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import Name, narrated
from stepline.research.datasets.splits import named_split, split_by_video


class _Step(BaseModel):
    text: Name
    spans: list[tuple[FiniteFloat, FiniteFloat]]


class _Truth(BaseModel):
    duration: FiniteFloat = Field(gt=0)
    steps: list[_Step] = Field(min_length=1)


def read_narration(folder: DataFolder) -> list[AnnotatedVideo]:
    """A video for each folder with a `truth.json`. Splits that are not given are drawn."""
    paths = [path for path in folder.files if path.name == "truth.json"]
    if not paths:
        raise InputError(folder.path, "there is no truth.json in this folder or below it")
    return split_by_video([_read(path, folder) for path in paths]).videos


def _read(path: Path, folder: DataFolder) -> AnnotatedVideo:
    truth, name = read_model(_Truth, path), path.parent.name
    subtitles = [path.with_name(f"subtitles{suffix}") for suffix in SUBTITLE_SUFFIXES]
    return AnnotatedVideo(
        id=name,
        video_id=name,
        manual_id=name,
        split=named_split(path.relative_to(folder.path)) or "train",
        duration_seconds=truth.duration,
        steps=[Step(number=number, text=step.text) for number, step in enumerate(truth.steps, 1)],
        spans=[step.spans for step in truth.steps],
        actions=narrated((step.text, span) for step in truth.steps for span in step.spans),
        subtitles=next(filter(Path.is_file, subtitles), subtitles[0]),
    )
