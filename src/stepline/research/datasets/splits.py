"""Training, validation and locked test videos, from whichever splits a source has."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from stepline.errors import InputError
from stepline.research.datasets.annotated import SPLITS, SPLITS_BY_NAME, AnnotatedVideo, Split

HELD_OUT_SHARE = 0.15


class Splits(NamedTuple):
    """`videos`, assigned to the three splits.

    Attributes:
        method: A description of how they were assigned.
        reference_splits: The splits that make up the source's official training set.
        twice_released: The ids that were left out because their footage is also in a later split.
    """

    videos: list[AnnotatedVideo]
    method: str
    reference_splits: tuple[Split, ...]
    twice_released: list[str]


def split_by_video(videos: Sequence[AnnotatedVideo]) -> Splits:
    """Make three splits. The source's evaluation videos are always the test split."""
    last_splits = {
        video.video_id: video.split for split in SPLITS for video in videos if video.split == split
    }
    kept = [video for video in videos if video.split == last_splits[video.video_id]]
    twice = [video.id for video in videos if video.split != last_splits[video.video_id]]
    present = [split for split in SPLITS if any(video.split == split for video in kept)]
    if len(present) == len(SPLITS):
        return Splits(kept, "as released", ("train",), twice)
    if len(present) == 2:
        training = [video for video in kept if video.split == present[0]]
        test = [replace(video, split="test") for video in kept if video.split == present[1]]
        method = f"the released {present[1]} split is the test; val is drawn from {present[0]}"
        return Splits(_drawn(training, ["val"]) + test, method, ("train", "val"), twice)
    return Splits(_drawn(kept, ["val", "test"]), "all three are drawn", ("train",), twice)


def split_by_task(
    videos: Sequence[AnnotatedVideo], val_tasks: Sequence[str], test_tasks: Sequence[str]
) -> list[AnnotatedVideo]:
    """Hold out every video of the named tasks, and train on all others."""
    known = sorted({video.task for video in videos if video.task})
    held_out: dict[Split, Sequence[str]] = {"val": val_tasks, "test": test_tasks}
    splits: dict[str | None, Split] = {}
    for split, tasks in held_out.items():
        key = f"data.{split}_tasks"
        if not tasks:
            raise InputError(key, "a split by task needs tasks for both validation and testing")
        for task in tasks:
            if task not in known:
                tasks_there = f"its tasks are {', '.join(known)}" if known else "it names none"
                raise InputError(key, f'this data set has no task "{task}"; {tasks_there}')
            if splits.setdefault(task, split) != split:
                raise InputError(key, f'"{task}" is a validation task too')
    return [replace(video, split=splits.get(video.task, "train")) for video in videos]


def named_split(relative: Path) -> Split | None:
    """The split that a folder on the way to a file is named after."""
    splits = (SPLITS_BY_NAME.get(part.lower()) for part in relative.parts[:-1])
    return next(filter(None, splits), None)


def _drawn(videos: list[AnnotatedVideo], held_out: list[Split]) -> list[AnnotatedVideo]:
    """Hold videos out by hash, so that the result depends on no machine, horizon or seed."""
    # Without task labels, videos of one manual are takes of one script and must stay together.
    group_of = {
        video.video_id: video.manual_id if video.task is None else video.video_id
        for video in videos
    }
    groups = sorted(
        set(group_of.values()),
        key=lambda name: hashlib.sha256(name.encode(errors="replace")).digest(),
    )
    count = max(round(HELD_OUT_SHARE * len(groups)), 1)
    splits = dict(zip(groups, (split for split in held_out for _ in range(count)), strict=False))
    return [replace(video, split=splits.get(group_of[video.video_id], "train")) for video in videos]
