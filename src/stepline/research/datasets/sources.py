"""The supported data sets, the layouts of their released features, and the `data` settings."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from stepline.features.encoders.pretrained import DEFAULT_ENCODERS
from stepline.research.datasets.activitynet import read_activitynet
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.captaincook4d import read_captaincook4d
from stepline.research.datasets.charades_ego import read_charades_ego
from stepline.research.datasets.coin import read_coin
from stepline.research.datasets.crosstask import read_crosstask
from stepline.research.datasets.egoexolearn import read_egoexolearn
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.goalstep import read_goalstep
from stepline.research.datasets.guide import read_guide
from stepline.research.datasets.hirest import read_hirest
from stepline.research.datasets.iaw import read_iaw
from stepline.research.datasets.library import read_library
from stepline.research.datasets.narration import read_narration
from stepline.research.datasets.niv import read_niv
from stepline.research.datasets.tacos import read_tacos
from stepline.research.datasets.user_folder import read_own
from stepline.research.datasets.youcook2 import read_youcook2
from stepline.research.settings import Settings


class DataSettings(Settings):
    """How to read a data set and get its features. docs/training.md explains each key."""

    source: Literal[
        "own",
        "library",
        "iaw",
        "youcook2",
        "narration",
        "captaincook4d",
        "niv",
        "coin",
        "crosstask",
        "tacos",
        "hirest",
        "goalstep",
        "activitynet",
        "charades-ego",
        "guide",
        "egoexolearn",
    ] = "own"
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
    val_tasks: list[str] = Field(default=[])
    test_tasks: list[str] = Field(default=[])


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
# A row every 12 frames.
_TACOS_SECONDS_PER_ROW = 12 / 29.4
# A row every 8 frames at each video's frame rate, which is usually 30 a second.
_ACTIVITYNET_SECONDS_PER_ROW = 8 / 30
_EGO4D_SECONDS_PER_ROW = 16 / 30
# For sources whose official layout is not known.
_USUAL_LAYOUTS = (Layout(("{video}.npy",), 1.0), Layout(("{video}.pt",), 1.0))

SOURCES = {
    "own": Source(read_own),
    "library": Source(read_library),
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
    "narration": Source(read_narration),
    "captaincook4d": Source(read_captaincook4d, (Layout(("{video}_360p*_1s_1s.npz",), 1.0),)),
    "niv": Source(read_niv, (Layout(("{video}.npy#frames_features",), 1.0),)),
    "coin": Source(read_coin, (Layout(("{manual}_{video}.npy#frames_features",), 1.0),)),
    "crosstask": Source(
        read_crosstask,
        (Layout(("{manual}_{video}.npy#frames_features",), 1.0), Layout(("{video}.npy",), 1.0)),
    ),
    "tacos": Source(read_tacos, (Layout(("*.hdf5#{video}.avi",), _TACOS_SECONDS_PER_ROW),)),
    "hirest": Source(
        read_hirest,
        (
            # The release has a second folder with the same file names and 32 rows a video.
            Layout(("eva_clip_features/{video}.mp4.pt",), 1.0),
            Layout(("{video}.mp4.pt",), 1.0),
            Layout(("{video}.pt",), 1.0),
        ),
    ),
    "goalstep": Source(read_goalstep, (Layout(("{video}.pt",), _EGO4D_SECONDS_PER_ROW),)),
    "activitynet": Source(
        read_activitynet,
        (
            # The release has a second HDF5 file, with its PCA.
            Layout(("*.c3d.hdf5#{video}/c3d_features",), _ACTIVITYNET_SECONDS_PER_ROW),
            Layout(("*.hdf5#{video}/c3d_features",), _ACTIVITYNET_SECONDS_PER_ROW),
            Layout(("*.h5#{video}/c3d_features",), _ACTIVITYNET_SECONDS_PER_ROW),
        ),
    ),
    "charades-ego": Source(read_charades_ego, _USUAL_LAYOUTS),
    "guide": Source(read_guide, _USUAL_LAYOUTS),
    "egoexolearn": Source(read_egoexolearn, (Layout(("{video}.pt|1024",), 1 / 25),)),
}
