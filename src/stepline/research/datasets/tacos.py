"""TACoS (Regneri et al., 2013), in 2D-TAN's files: many people describe each cooking video."""

from collections.abc import Iterator

from pydantic import Field, FiniteFloat, RootModel

from stepline.research.datasets.annotated import SPLITS, AnnotatedVideo
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    TimedSentences,
    narrated,
    narrated_video,
    numbering_repeats,
    split_files,
)
from stepline.timeline.metrics import Interval


class _Video(TimedSentences):
    fps: FiniteFloat = Field(gt=0)
    num_frames: FiniteFloat = Field(gt=0)


def read_tacos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """Read `train.json` and its siblings. Each annotator's sequence counts as a separate video."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    for split, path in split_files(folder, {f"{split}.json": split for split in SPLITS}):
        for name, video in read_model(RootModel[dict[str, _Video]], path).root.items():
            duration = video.num_frames / video.fps
            for sequence in _sequences(video):
                if actions := narrated(sequence):
                    yield narrated_video(name.removesuffix(".avi"), split, actions, duration)


def _sequences(video: _Video) -> list[list[tuple[str, Interval]]]:
    """The files mark no boundaries, so a sequence is taken to end where time jumps back.

    An earlier start alone is no jump: a sentence may reach back over the one before it.
    """
    sequences: list[list[tuple[str, Interval]]] = []
    previous = None
    for sentence, (start, end) in zip(video.sentences, video.timestamps, strict=True):
        if previous is None or (start <= previous[0] and end < previous[1]):
            sequences.append([])
        sequences[-1].append((sentence, (start / video.fps, end / video.fps)))
        previous = (start, end)
    return sequences
