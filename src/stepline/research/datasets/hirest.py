"""HiREST (Zala et al., 2023): videos under how-to queries, some with captioned steps."""

from collections.abc import Iterator

from pydantic import BaseModel, Field, FiniteFloat, RootModel

from stepline.research.datasets.annotated import AnnotatedVideo, Split
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import (
    narrated,
    narrated_video,
    numbering_repeats,
    split_files,
)

_FILES: dict[str, Split] = {"all_data_train.json": "train", "all_data_val.json": "val"}


class _Step(BaseModel):
    heading: str
    absolute_bounds: tuple[FiniteFloat, FiniteFloat]


class _Video(BaseModel):
    v_duration: FiniteFloat = Field(gt=0)
    steps: list[_Step]


def read_hirest(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """The training and validation videos that have steps. No test video has any."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    for split, path in split_files(folder, _FILES):
        for query, videos in read_model(RootModel[dict[str, dict[str, _Video]]], path).root.items():
            for name, video in videos.items():
                if actions := narrated(
                    (step.heading, step.absolute_bounds) for step in video.steps
                ):
                    video_id = name.removesuffix(".mp4")
                    yield narrated_video(video_id, split, actions, video.v_duration, query)
