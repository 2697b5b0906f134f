"""YouCook2 (Zhou et al., 2018): each video has a list of sentences, each with one span."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat

from stepline.manual import Step
from stepline.research.datasets.annotated import SPLITS_BY_NAME, AnnotatedVideo
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.research.datasets.labelling import Name, narrated, read_rows


class _Sentence(BaseModel):
    segment: tuple[FiniteFloat, FiniteFloat]
    sentence: str


class _Video(BaseModel):
    duration: FiniteFloat = Field(gt=0)
    subset: Literal["training", "validation", "testing"]
    recipe_type: str | int | None = None
    annotations: list[_Sentence] = Field(min_length=1)


class _File(BaseModel):
    database: dict[str, _Video]


class _Recipe(BaseModel):
    number: int
    name: Name


def read_youcook2(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """From `youcookii_annotations_trainval.json`, which has no test split.

    A task is the recipe's name in `label_foodtype.csv`, or without that file its number.
    """
    content = read_model(_File, folder.require("youcookii_annotations_trainval.json"))
    listed = folder.find("label_foodtype.csv")
    recipes = {str(row.number): row.name for row in read_rows(_Recipe, listed)} if listed else {}
    for video_id, video in content.database.items():
        captions = video.annotations
        if not (actions := narrated((caption.sentence, caption.segment) for caption in captions)):
            continue
        recipe = str(video.recipe_type or "")
        # Every sentence stays a step, as the released text features have a row for each.
        yield AnnotatedVideo(
            id=video_id,
            video_id=video_id,
            manual_id=video_id,
            split=SPLITS_BY_NAME[video.subset],
            duration_seconds=video.duration,
            steps=[
                Step(number=number, text=caption.sentence)
                for number, caption in enumerate(captions, 1)
            ],
            spans=[[caption.segment] for caption in captions],
            task=recipes.get(recipe, recipe) or None,
            actions=actions,
        )
