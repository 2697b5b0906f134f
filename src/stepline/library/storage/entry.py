"""What a library knows of one video."""

import io
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from stepline._support.arrays import Floats, read_arrays
from stepline.features.extraction import rows_at_stride
from stepline.media.captions import Passage
from stepline.timeline import AlignedStep, Cue, Span

StepSource: TypeAlias = Literal["timeline", "manual", "borrowed", "draft", "cuts"]


class Listing(NamedTuple):
    """A video's line in the catalogue.

    Attributes:
        id: From the file's content.
        steps_from: A person's timeline, an aligned manual, another video's manual, a draft, or
            in a library of version 2 or less, cuts where the video changes.
        steps_digest: Of that timeline or manual, to tell whether adding it again changes anything.
    """

    id: str
    path: Path
    size_bytes: int
    duration: float
    step_count: int
    steps_from: StepSource
    steps_digest: str

    @property
    def is_missing(self) -> bool:
        return not (self.path.is_file() and self.path.stat().st_size == self.size_bytes)


class Vectors(NamedTuple):
    """Unit rows in half precision. A step without a picture or a text has zeros.

    Attributes:
        times: [F] the moments that were looked at.
        frames: [F, D] for each picture encoder.
        pictures: [M, D] the manual's, for each picture encoder.
        sentences: [M, E] the steps' texts.
    """

    times: Floats
    frames: list[Floats]
    pictures: list[Floats]
    sentences: Floats

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, self.times, self.sentences, *self.frames, *self.pictures)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = read_arrays(io.BytesIO(data))
        times, sentences, *rest = (arrays[f"arr_{at}"] for at in range(len(arrays)))
        return cls(times, rest[: len(rest) // 2], rest[len(rest) // 2 :], sentences)


class Speech(NamedTuple):
    """The P sentences that are said, and their unit `rows` [P, E] in half precision."""

    passages: list[Passage]
    rows: Floats

    @classmethod
    def none(cls) -> Self:
        return cls([], np.zeros((0, 0), np.float16))


class Take(NamedTuple):
    """One performance of the step with the index `step`."""

    step: int
    span: Span


class Pictures(NamedTuple):
    """JPEG files: a frame of each take, and each step's picture in the manual or nothing."""

    takes: list[bytes]
    manual: list[bytes]


@dataclass(frozen=True)
class Entry:
    """A video with its timeline's `steps`, whose pictures are kept apart."""

    listing: Listing
    steps: list[AlignedStep]
    vectors: Vectors
    speech: Speech = field(default_factory=Speech.none)

    @cached_property
    def takes(self) -> list[Take]:
        """In the order performed."""
        takes = (Take(at, span) for at, step in enumerate(self.steps) for span in step.spans)
        return sorted(takes, key=lambda take: (take.span.start, take.span.end))

    @cached_property
    def manual_id(self) -> object:
        """Equal for videos whose steps have the same texts and pictures in a manual."""
        if self.listing.steps_from in ("draft", "cuts"):
            return self.listing.id
        return *(step.text for step in self.steps), self.vectors.pictures[0].tobytes()

    def written_text(self, index: int) -> str:
        """A step's text, unless that is only an excerpt of what is said."""
        step = self.steps[index]
        is_excerpt = self.listing.steps_from == "draft" and Cue.SPEECH in step.cues
        return "" if is_excerpt else step.text or ""

    def rows_at_stride(self, encoder: int, seconds_per_row: float) -> Floats:
        """[T, D] the frame nearest to the middle of each row, as trained models take a video."""
        rows, times = self.vectors.frames[encoder], self.vectors.times
        return rows_at_stride(rows, times, self.listing.duration, seconds_per_row)
