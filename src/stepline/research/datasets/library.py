"""A library as a data set: its videos with named steps, and the features that it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stepline.errors import InputError
from stepline.library.storage.entry import Entry
from stepline.library.storage.header import read_header
from stepline.manual import Step
from stepline.research.datasets.annotated import Action, AnnotatedVideo
from stepline.research.datasets.examples import Example, FeatureSet
from stepline.research.datasets.feature_space import FeatureSpace
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.user_folder import draw_splits, short_hash

_CHUNK_SIZE = 64


def read_library(folder: DataFolder) -> list[AnnotatedVideo]:
    """Videos whose steps have the same texts are one task. Splits are drawn by their content."""
    videos = [_annotated(entry) for entry in _entries(folder.path, None) if _is_named(entry)]
    if not videos:
        raise InputError(folder.path, "no video of this library has steps with texts")
    splits = draw_splits(videos)
    return [replace(video, split=splits[video.path]) for video in videos]


def library_features(
    folder: Path, videos: Sequence[AnnotatedVideo], seconds_per_row: float
) -> FeatureSet:
    """Frames from the first picture encoder, and steps from the sentence encoder."""
    header = read_header(folder)
    space = FeatureSpace(
        seconds_per_row=seconds_per_row,
        video=header.picture_encoders[0],
        steps={"text": header.sentence_encoder},
    )
    examples = [
        Example(video, entry.rows_at_stride(0, seconds_per_row), entry.vectors.sentences)
        for video, entry in zip(
            videos, _entries(folder, [video.id for video in videos]), strict=True
        )
    ]
    return FeatureSet(space, examples, {})


def _entries(folder: Path, ids: list[str] | None) -> Iterator[Entry]:
    from stepline.library.storage.store import Store

    store = Store(folder)
    ids = sorted(listing.id for listing in store.listings()) if ids is None else ids
    for first in range(0, len(ids), _CHUNK_SIZE):
        yield from store.entries(ids[first : first + _CHUNK_SIZE])


def _is_named(entry: Entry) -> bool:
    return any(step.text for step in entry.steps)


def _annotated(entry: Entry) -> AnnotatedVideo:
    listing, task = entry.listing, short_hash(repr([step.text for step in entry.steps]))
    labels = [step.text or f"step {step.number} of {task}" for step in entry.steps]
    return AnnotatedVideo(
        id=listing.id,
        video_id=listing.id,
        manual_id=task,
        split="train",
        duration_seconds=listing.duration,
        steps=[Step(number=step.number, text=step.text) for step in entry.steps],
        spans=[[(span.start, span.end) for span in step.spans] for step in entry.steps],
        path=listing.path,
        task=task,
        actions=[Action(labels[step], span.start, span.end) for step, span in entry.takes],
    )
