"""ActivityNet Captions (Krishna et al., 2017): sentences on events that may overlap."""

from collections.abc import Iterator

from pydantic import Field, FiniteFloat, RootModel

from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    TimedSentences,
    narrated,
    narrated_video,
    numbering_repeats,
    split_files,
)


class _Video(TimedSentences):
    duration: FiniteFloat = Field(gt=0)


def read_activitynet(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """From `train.json` and `val_1.json`. `val_2.json` describes the same videos again."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    for split, path in split_files(folder, {"train.json": "train", "val_1.json": "val"}):
        for name, video in read_model(RootModel[dict[str, _Video]], path).root.items():
            if actions := narrated(zip(video.sentences, video.timestamps, strict=True)):
                yield narrated_video(name, split, actions, video.duration)
