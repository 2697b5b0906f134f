"""How features are made, as libraries, runs and extracted data sets record it."""

from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, model_validator

from stepline._support.quality import Precision, Quality
from stepline.features.encoders.pretrained import Pooling

# "unit" rows have length 1, and are rounded to 16 bits.
Normalisation: TypeAlias = Literal["none", "unit"]

# A library samples a video as `align` would for this many steps, or for the video's if more.
_MIN_LIBRARY_STEPS = 12
_FAMILIES_WITHOUT_POOLING = ("siglip", "dinov2", "xclip", "videomae")


class Sampling(BaseModel):
    """Which frames of a video are encoded.

    Attributes:
        quality: How closely the video is searched for cuts, and how many frames a step gets.
        stride_seconds: A fixed time between frames. Without it, that depends on the step count.
        min_step_count: A shorter manual is sampled as if it had this many steps.
        is_selective: Whether large encoders skip frames that a small one finds alike, and the
            sampling follows the length of a cycle.
    """

    model_config = ConfigDict(frozen=True)

    quality: Quality = "balanced"
    stride_seconds: PositiveFloat | None = None
    min_step_count: PositiveInt = 1
    is_selective: bool = False

    @classmethod
    def for_aligning(cls, quality: Quality) -> Self:
        """As few frames as placing the steps needs."""
        return cls(quality=quality, is_selective=True)

    @classmethod
    def for_library(cls, quality: Quality) -> Self:
        """As `for_aligning`, so that the cache serves both. At its best, no frame is skipped."""
        is_selective = quality != "best"
        return cls(quality=quality, min_step_count=_MIN_LIBRARY_STEPS, is_selective=is_selective)

    def __str__(self) -> str:
        if self.stride_seconds:
            return f"a frame every {self.stride_seconds:g} s"
        return f"frames sampled by step at the quality {self.quality}"


class FeatureSpec(BaseModel):
    """Everything that decides what an encoder's vectors mean.

    Attributes:
        encoder: The name or folder that loads the model. None for an `Encoder` object or for
            feature files, which stepline cannot load by itself.
        revision: What the model is, wherever it lies: its name and commit, the hashes of its
            files, an object's `identity`, or a description of the feature files. It is empty
            in a spec that only holds the settings for a model that is yet to be loaded.
        size_px: The side of the pictures that it sees, if that is less than its usual one.
        precision: The number format that it computes in.
        pooling: How a sentence's token vectors become one.
        sampling: Which frames it sees. None for the steps' pictures and texts, and for files.
        normalisation: What is done to each vector afterwards.
    """

    model_config = ConfigDict(frozen=True)

    encoder: str | None = None
    revision: str = ""
    size_px: PositiveInt | None = None
    precision: Precision = "full"
    pooling: Pooling = "model"
    sampling: Sampling | None = None
    normalisation: Normalisation = "none"

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        """Version 1 had an `identity`, which for a pretrained model was FAMILY/1/REVISION."""
        if not isinstance(stored, dict) or not isinstance(stored.get("identity"), str):
            return stored
        if stored.get("encoder") is None:
            return stored | {"revision": stored["identity"]}
        family, _, revision = stored["identity"].partition("/1/")
        pooling = "model" if family in _FAMILIES_WITHOUT_POOLING else "words"
        return stored | {"revision": revision, "pooling": pooling}

    def same_features_as(self, other: "FeatureSpec") -> bool:
        """Whether the two give the same vectors, though the model may lie elsewhere."""
        names = FeatureSpec.model_fields.keys() - {"encoder"}
        return all(getattr(self, name) == getattr(other, name) for name in names)

    @property
    def model_name(self) -> str:
        """For messages: the revision, and the folder if the revision does not show it."""
        if self.encoder in (None, self.revision):
            return self.revision
        return f"{self.encoder} ({self.revision})"

    def __str__(self) -> str:
        details = [
            self.model_name,
            self.size_px and f"at {self.size_px} pixels",
            self.precision == "reduced" and "in reduced precision",
            self.pooling == "words" and "pooled over words alone",
            self.sampling and str(self.sampling),
            self.normalisation == "unit" and "scaled to length 1",
        ]
        return ", ".join(detail for detail in details if detail)


class Origin(FeatureSpec):
    """The spec of features that exist, whose `width`, the number of columns, is therefore known."""

    revision: str
    width: PositiveInt

    @classmethod
    def of(cls, spec: FeatureSpec, width: int) -> Self:
        """For rows of that `width` that were made by `spec`."""
        return cls.model_validate(dict(spec) | {"width": width})

    def same_features_as(self, other: FeatureSpec) -> bool:
        """Feature files of one name can also differ in width."""
        is_as_wide = not isinstance(other, Origin) or self.width == other.width
        return is_as_wide and super().same_features_as(other)

    def as_in_version_1_library(self, has_frames: bool) -> Self:
        """With what every library of version 1 did, and did not record."""
        sampling = Sampling.for_library("best") if has_frames else None
        return self.model_copy(update={"sampling": sampling, "normalisation": "unit"})

    def __str__(self) -> str:
        return f"{super().__str__()}, {self.width} wide"
