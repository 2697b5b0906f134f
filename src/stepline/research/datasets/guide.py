"""GUIDE (Liang et al., 2024): each video's steps point to those of its task's guideline."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, RootModel

from stepline._support.files import read_text
from stepline.errors import InputError
from stepline.research.datasets.annotated import SPLITS_BY_NAME, Action, AnnotatedVideo, Split
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import Name, by_start, labelled_video, numbering_repeats


class _Step(BaseModel):
    guideline_step: str | None
    bounds: tuple[FiniteFloat, FiniteFloat]


class _Video(BaseModel):
    specific_step: dict[str, _Step]


class _Task(BaseModel):
    query: Name
    guideline_steps: dict[int, Name]
    videos: dict[str, _Video]


def read_guide(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """Read every JSON file with guidelines. The authors document the records, but no file name."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    json_files = (path for path in folder.files if path.suffix.lower() == ".json")
    paths = [path for path in json_files if '"guideline_steps"' in read_text(path)]
    if not paths:
        cause = 'there is no JSON file with "guideline_steps" in this folder or below it'
        raise InputError(folder.path, cause)
    for path in paths:
        for task in read_model(RootModel[list[_Task]], path).root:
            yield from _task_videos(task, _split(path))


def _task_videos(task: _Task, split: Split) -> Iterator[AnnotatedVideo]:
    manual = [text for _, text in sorted(task.guideline_steps.items())]
    for name, video in task.videos.items():
        actions = by_start(
            Action(label, *step.bounds)
            for step in video.specific_step.values()
            if (label := (step.guideline_step or "").strip())
        )
        if actions:
            yield labelled_video(
                name, split, actions, manual_id=task.query, manual=manual, task=task.query
            )


def _split(path: Path) -> Split:
    """The split that the file is named for. A file that names none is all for training."""
    words = re.findall(r"[a-z]+", path.stem.lower())
    return next((SPLITS_BY_NAME[word] for word in words if word in SPLITS_BY_NAME), "train")
