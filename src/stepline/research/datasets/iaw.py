"""IKEA Assembly in the Wild (Zhang et al., 2023): diagrams as steps, some repeated or absent."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, RootModel

from stepline.errors import InputError
from stepline.manual import Step
from stepline.research.datasets.annotated import SPLITS, AnnotatedVideo, DiagramBox, Split
from stepline.research.datasets.folder import DataFolder, read_model
from stepline.timeline.metrics import Interval

_POINTS_PER_PIXEL = 72 / 150


class _Diagram(BaseModel):
    manual: NonNegativeInt
    page: NonNegativeInt
    x: float
    y: float
    width: float
    height: float

    def box(self) -> DiagramBox:
        pixels = (self.x, self.y, self.x + self.width, self.y + self.height)
        return DiagramBox(self.manual + 1, *(pixel * _POINTS_PER_PIXEL for pixel in pixels))


class _Span(BaseModel):
    start: FiniteFloat
    end: FiniteFloat
    action: NonNegativeInt


class _Video(BaseModel):
    url: str
    duration: FiniteFloat = Field(gt=0)
    annotation: list[_Span]


class _Item(BaseModel):
    id: str
    category: str = ""
    sub_category: str = Field(default="", alias="subCategory")
    diagrams: list[_Diagram] = Field(alias="annotationList", min_length=1)
    videos: list[_Video] = Field(alias="videoList")


def read_iaw(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """Read `split/train.json` and its siblings. Media are where IAW's download script puts them."""
    split_folder = folder.require("split/train.json").parent
    for split in SPLITS:
        if (path := split_folder / f"{split}.json").exists():
            for item in read_model(RootModel[list[_Item]], path).root:
                yield from _videos(item, split, path)


def _videos(item: _Item, split: Split, path: Path) -> Iterator[AnnotatedVideo]:
    media = path.parents[1] / item.category / item.sub_category / item.id
    steps = [
        Step(number=number, page=diagram.page + 1, image=media / f"step/step-{number}.png")
        for number, diagram in enumerate(item.diagrams, 1)
    ]
    for video in item.videos:
        video_id = video.url.rpartition("v=")[2]
        spans: list[list[Interval]] = [[] for _ in steps]
        for span in video.annotation:
            if span.action >= len(steps):
                cause = f"has action {span.action}, but item {item.id} has {len(steps)} steps"
                raise InputError(path, f"video {video_id} {cause}")
            spans[span.action].append((span.start, span.end))
        yield AnnotatedVideo(
            id=f"{item.id}_{video_id}",
            video_id=video_id,
            manual_id=item.id,
            split=split,
            duration_seconds=video.duration,
            steps=steps,
            spans=spans,
            path=media / f"video/{video_id}.mp4",
            boxes=[diagram.box() for diagram in item.diagrams],
        )
