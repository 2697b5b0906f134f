"""The features that a trained model expects, and the one way to make them from raw files."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.features import cached
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.manual import Step
from stepline.media.scan import ScannedVideo

# "pictures" and "text" are encoded here; "steps" came ready-made, one row a step.
Part: TypeAlias = Literal["video", "pictures", "text", "steps"]


class Origin(BaseModel):
    """Where one part of the features came from.

    Attributes:
        encoder: The name or folder that loads the encoder. None if stepline did not make them.
        identity: An encoder's identity, or a description of the files.
        width: The number of columns.
    """

    model_config = ConfigDict(frozen=True)

    encoder: str | None = None
    identity: str
    width: PositiveInt

    @classmethod
    def of(cls, encoder: PretrainedEncoder, rows: Floats) -> Self:
        """For `rows` that `encoder` made."""
        return cls(encoder=encoder.source, identity=encoder.identity, width=rows.shape[1])

    def __str__(self) -> str:
        return f"{describe_encoder(self.encoder, self.identity)}, {self.width} wide"


class FeatureSpace(BaseModel):
    """Everything that must be equal for features to mean the same to a model."""

    model_config = ConfigDict(frozen=True)

    seconds_per_row: PositiveFloat
    video: Origin
    steps: dict[Part, Origin]

    @property
    def origins(self) -> dict[Part, Origin]:
        """Of the video and of each part of the steps."""
        return {"video": self.video, **self.steps}

    @property
    def step_width(self) -> int:
        """The columns of a step's row: those of its parts, side by side."""
        return sum(origin.width for origin in self.steps.values())

    def join_steps(self, parts: Mapping[Part, Floats]) -> Floats:
        """[M, E] from each part's [M, width]. A part that a manual lacks is zeros."""
        step_count = len(next(iter(parts.values())))
        blocks = [
            parts.get(part, np.zeros((step_count, origin.width)))
            for part, origin in self.steps.items()
        ]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def split_steps(self, rows: Floats) -> dict[Part, Floats]:
        """The reverse of `join_steps`."""
        ends = np.cumsum([origin.width for origin in self.steps.values()])
        return dict(zip(self.steps, np.split(rows, ends[:-1], axis=1), strict=True))

    def require_same(self, other: "FeatureSpace", source: StrPath) -> None:
        """Raise `InputError`, naming both, unless `other` can stand in for these features."""
        for part, origin in other.origins.items():
            own = self.origins.get(part)
            if own is None or (own.identity, own.width) != (origin.identity, origin.width):
                trained_on = own or " and ".join(map(str, self.steps.values()))
                raise other_features(source, part, str(trained_on), str(origin))
        if not math.isclose(self.seconds_per_row, other.seconds_per_row):
            strides = (f"a row every {space.seconds_per_row:g} s" for space in (self, other))
            raise other_features(source, "video", *strides)


def describe_encoder(source: str | None, identity: str) -> str:
    """For messages: the identity, with the source if it does not show in that."""
    return identity if source is None or source in identity else f"{source} ({identity})"


def other_features(source: StrPath, part: Part, trained_on: str, given: str) -> InputError:
    """The error for features that a model was not trained on."""
    cause = (
        f"the model was trained on {part} features from {trained_on}, but these are from {given}"
    )
    return InputError(source, cause)


def load_encoder(part: Part, source: StrPath, device: str, cache: Cache) -> PretrainedEncoder:
    """An encoder of a family that can read `part`."""
    return PretrainedEncoder(source, device, cache, "anything" if part == "steps" else part)


def encode_video(
    video: ScannedVideo, encoder: PretrainedEncoder, seconds_per_row: float, cache: Cache
) -> Floats:
    """[T, D]. Row t is the clip from t to t + 1 strides, or the frame in its middle."""
    row_count = max(round(video.changes.duration_seconds / seconds_per_row), 1)
    starts = np.arange(row_count) * float(seconds_per_row)
    if encoder.reads_clips:
        return cached.encode_clips(video, starts, seconds_per_row, encoder, cache)
    return cached.encode_frames(video, starts + seconds_per_row / 2, [encoder], cache)[0]


def step_contents(steps: Sequence[Step], part: Part) -> dict[int, str]:
    """The pictures' paths or the texts, by the index of each step that has one."""
    contents = (step.image if part == "pictures" else step.text for step in steps)
    return {index: str(content) for index, content in enumerate(contents) if content}


def encode_steps(
    steps: Sequence[Step], part: Part, encoder: PretrainedEncoder, cache: Cache
) -> Floats:
    """[M, D] of pictures or of texts, which at least one step has. The others get zeros."""
    contents = step_contents(steps, part)
    distinct, places = np.unique(list(contents.values()), return_inverse=True)
    if part == "pictures":
        encoded = cached.encode_pictures([Path(name) for name in distinct], encoder, cache)
    else:
        encoded = cached.encode_texts(distinct.tolist(), encoder, cache)
    rows = np.zeros((len(steps), encoded.shape[1]), np.float32)
    rows[list(contents)] = encoded[places]
    return rows
