"""YouCook2 (Zhou et al., 2018): each video has its own sentences, each with one span."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat

from stepline.datasets.annotated import SPLITS_BY_NAME, AnnotatedVideo
from stepline.datasets.folder import DataFolder, read_model
from stepline.manual import Step


class _Sentence(BaseModel):
    segment: tuple[FiniteFloat, FiniteFloat]
    sentence: str


class _Video(BaseModel):
    duration: FiniteFloat = Field(gt=0)
    subset: Literal["training", "validation", "testing"]
    annotations: list[_Sentence] = Field(min_length=1)


class _File(BaseModel):
    database: dict[str, _Video]


def read_youcook2(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """From `youcookii_annotations_trainval.json`, which has no test split."""
    content = read_model(_File, folder.require("youcookii_annotations_trainval.json"))
    for video_id, video in content.database.items():
        sentences = video.annotations
        yield AnnotatedVideo(
            id=video_id,
            video_id=video_id,
            manual_id=video_id,
            split=SPLITS_BY_NAME[video.subset],
            duration_seconds=video.duration,
            steps=[Step(number=at, text=own.sentence) for at, own in enumerate(sentences, 1)],
            spans=[[own.segment] for own in sentences],
        )
