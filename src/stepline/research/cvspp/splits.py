"""Training, validation and locked test videos, from whichever splits a source has."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stepline.research.datasets.annotated import SPLITS, AnnotatedVideo, Split

_HELD_OUT_SHARE = 0.15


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
    count = max(round(_HELD_OUT_SHARE * len(groups)), 1)
    splits = dict(zip(groups, (split for split in held_out for _ in range(count)), strict=False))
    return [replace(video, split=splits.get(group_of[video.video_id], "train")) for video in videos]
