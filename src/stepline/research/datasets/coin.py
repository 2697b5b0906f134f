"""COIN (Tang et al., 2019): 180 tasks, each with separate step classes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat, RootModel

from stepline.errors import InputError
from stepline.research.datasets.annotated import SPLITS_BY_NAME, Action, AnnotatedVideo, Split
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    Name,
    labelled_video,
    numbering_repeats,
    read_descriptors,
)

_POOLED_FILES = ("coin_train_70.json", "coin_test_30.json")


class _Step(BaseModel):
    id: int
    label: Name
    segment: tuple[FiniteFloat, FiniteFloat]


class _Video(BaseModel):
    task: Name = Field(alias="class")
    recipe_type: int
    subset: Literal["training", "testing"]
    duration: FiniteFloat = Field(gt=0)
    annotation: list[_Step]


class _File(BaseModel):
    database: dict[str, _Video]


class _OfficialIds(BaseModel):
    train: list[str]
    test: list[str]


def read_coin(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """The official split, from `COIN.json` or PDPP's files. Actions stay in the file's order."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    records = _records(folder)
    # The numbers of a task's steps follow the taxonomy's list.
    numbered: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for _, _, video in records:
        numbered[video.task] |= {(step.id, step.label) for step in video.annotation}
    states = read_descriptors(folder, "coin")
    for name, split, video in records:
        actions = [
            Action(step.label, *step.segment, states=states(video.task, step.label))
            for step in video.annotation
            if step.segment[0] < step.segment[1]
        ]
        if actions:
            yield labelled_video(
                name,
                split,
                actions,
                # The released features' file names begin with this.
                manual_id=f"{video.task}_{video.recipe_type}",
                manual=[label for _, label in sorted(numbered[video.task])],
                task=video.task,
                duration_seconds=video.duration,
            )


def _records(folder: DataFolder) -> list[tuple[str, Split, _Video]]:
    if official := folder.find("COIN.json"):
        videos = read_model(_File, official).database
        return [(name, SPLITS_BY_NAME[video.subset], video) for name, video in videos.items()]
    if not any(folder.find(name) for name in _POOLED_FILES):
        cause = f"there is no COIN.json or {_POOLED_FILES[0]} in this folder or below it"
        raise InputError(folder.path, cause)
    videos = {}
    for name in _POOLED_FILES:
        for record in read_model(RootModel[list[dict[str, _Video]]], folder.require(name)).root:
            videos |= record
    # In these two files, `subset` is PDPP's split, and not the official one.
    ids = read_model(_OfficialIds, folder.require("split_official_ids.json"))
    splits: dict[Split, list[str]] = {"train": ids.train, "test": ids.test}
    return [
        (name, split, videos[name])
        for split, names in splits.items()
        for name in dict.fromkeys(names)
        if name in videos
    ]
