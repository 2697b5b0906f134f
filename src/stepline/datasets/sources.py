"""The data sets that can be read, how their released features lie, and a configuration's part."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from stepline._settings import Settings
from stepline.datasets.annotated import AnnotatedVideo
from stepline.datasets.captaincook4d import read_captaincook4d
from stepline.datasets.folder import DataFolder
from stepline.datasets.iaw import read_iaw
from stepline.datasets.own import read_own
from stepline.datasets.youcook2 import read_youcook2
from stepline.encoders.pretrained import DEFAULT_ENCODERS


class DataSettings(Settings):
    """How to read a data set and get its features. docs/training.md explains each key."""

    source: Literal["own", "iaw", "youcook2", "captaincook4d"] = "own"
    video_encoder: str | None = None
    picture_encoder: str = DEFAULT_ENCODERS[1]
    text_encoder: str = "google-bert/bert-base-uncased"
    video_features: list[str] | None = Field(default=None, min_length=1)
    step_features: str | None = None
    extracted: str = "features"
    seconds_per_row: PositiveFloat | None = None
    stand_in: bool = False
    max_videos: NonNegativeInt = 0
    min_span_seconds: NonNegativeFloat = 0.0


class Layout(NamedTuple):
    """Released feature files. The arrays at the `video` locations are put side by side."""

    video: tuple[str, ...]
    seconds_per_row: float
    steps: str | None = None


class Source(NamedTuple):
    """A reader, and the layouts to look for in turn."""

    read: Callable[[DataFolder], Iterable[AnnotatedVideo]]
    layouts: tuple[Layout, ...] = ()


_I3D_SECONDS_PER_ROW = 8.336492891 / 25

SOURCES = {
    "own": Source(read_own),
    "iaw": Source(read_iaw, (Layout(("{split}_video_*.pt#{id}",), 1.6, "image_*.pt#{manual}"),)),
    "youcook2": Source(
        read_youcook2,
        (
            Layout(("{split}_video_*.pt#*_{video}",), _I3D_SECONDS_PER_ROW, "text_*.pt#{item}"),
            Layout(("{video}_resnet.npy", "{video}_bn.npy"), 0.5),
            Layout(("*.h5#{video}",), _I3D_SECONDS_PER_ROW),
            Layout(("*.hdf5#{video}",), _I3D_SECONDS_PER_ROW),
        ),
    ),
    "captaincook4d": Source(read_captaincook4d, (Layout(("{video}_360p*_1s_1s.npz",), 1.0),)),
}
