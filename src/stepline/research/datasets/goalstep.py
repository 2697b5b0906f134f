"""Ego4D Goal-Step (Song et al., 2023): goals, their steps, and substeps, which are not read."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel, FiniteFloat

from stepline.errors import InputError
from stepline.research.datasets.annotated import AnnotatedVideo, Split
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    Name,
    narrated,
    narrated_video,
    numbering_repeats,
    split_files,
)

_FILES: dict[str, Split] = {
    "goalstep_train.json": "train",
    "goalstep_val.json": "val",
    "goalstep_valid.json": "val",
}


class _Step(BaseModel):
    start_time: FiniteFloat
    end_time: FiniteFloat
    step_description: str


class _Video(BaseModel):
    video_uid: Name
    end_time: FiniteFloat
    goal_category: str | None = None
    segments: list[_Step] = []


class _File(BaseModel):
    videos: list[_Video]


def read_goalstep(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """The step level. No duration is released, so a video ends with its goal or last step."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    files = split_files(folder, _FILES)
    if len(val := [path for split, path in files if split == "val"]) > 1:
        raise InputError(folder.path, f"both {val[0]} and {val[1]} are the val split; keep one")
    for split, path in files:
        for video in read_model(_File, path).videos:
            actions = narrated(
                (step.step_description, (step.start_time, step.end_time)) for step in video.segments
            )
            if actions:
                duration = max(video.end_time, *(action.end for action in actions))
                task = video.goal_category or None
                annotated = narrated_video(video.video_uid, split, actions, duration, task)
                yield replace(annotated, may_last_longer=True)
