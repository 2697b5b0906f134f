"""EgoExoLearn (Huang et al., 2024): the coarse actions of its segmentation benchmark."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

from pydantic import BaseModel, Field, FiniteFloat, RootModel

from stepline._support.files import read_text
from stepline.errors import InputError
from stepline.research.datasets.annotated import SPLITS, AnnotatedVideo, Split
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    Name,
    labelled_video,
    narrated,
    numbering_repeats,
    split_files,
)

# A class, its first frame, and the frame after its last.
_Run: TypeAlias = tuple[int, int, int]

_FRAMES_PER_SECOND = 25
_BACKGROUND = 0
_FILES: dict[str, Split] = {
    f"{view}_{split}_annotations.bundle": split for split in SPLITS for view in ("ego", "exo")
}


class _Class(BaseModel):
    key: Name
    value: int


class _Metadata(BaseModel):
    video_uid: str
    num_frames: FiniteFloat = Field(gt=0)
    fps: FiniteFloat = Field(gt=0)
    task: str | None = None


def read_egoexolearn(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """Read both views, from `coarse_segments_fps25.json` or else from the per-frame labels."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    bundles = split_files(folder, _FILES)
    listed = read_model(RootModel[list[_Class]], folder.require("semantic_en.json")).root
    classes = {action_class.value: action_class.key for action_class in listed}
    meta = folder.require("video_meta_downsampled.json")
    metadata_by_id = {
        metadata.video_uid: metadata
        for metadata in read_model(RootModel[list[_Metadata]], meta).root
    }
    packed = folder.find("coarse_segments_fps25.json")
    runs = read_model(RootModel[dict[str, list[_Run]]], packed).root if packed else {}
    for split, bundle in bundles:
        for name in (line.removesuffix(".txt") for line in read_text(bundle).split()):
            path = packed or folder.find(f"gts_fps25/{name}.txt") or folder.require(f"{name}.txt")
            if name not in metadata_by_id or (packed and name not in runs):
                cause = f"{name} is in {bundle.name}, but not in this file"
                raise InputError(path if name in metadata_by_id else meta, cause)
            segments = (
                [run for run in runs[name] if run[0] != _BACKGROUND] if packed else _runs(path)
            )
            if unknown := [number for number, _, _ in segments if number not in classes]:
                raise InputError(path, f"{name} has class {unknown[0]}, which has no name")
            actions = narrated(
                (classes[number], (start / _FRAMES_PER_SECOND, end / _FRAMES_PER_SECOND))
                for number, start, end in segments
            )
            if actions:
                metadata = metadata_by_id[name]
                task, duration = metadata.task, metadata.num_frames / metadata.fps
                yield labelled_video(
                    name, split, actions, manual_id=name, task=task, duration_seconds=duration
                )


def _runs(path: Path) -> list[_Run]:
    """The runs of a file with a class on each line, without the background."""
    runs, start = [], 0
    for text, frames in groupby(line.strip() for line in read_text(path).rstrip().splitlines()):
        if not text.isdecimal():
            raise InputError(path, f'line {start + 1}: expected a class number, got "{text[:40]}"')
        end = start + len(list(frames))
        if int(text) != _BACKGROUND:
            runs.append((int(text), start, end))
        start = end
    return runs
