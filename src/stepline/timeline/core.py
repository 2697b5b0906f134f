"""A timeline: when each step of a manual happens in one video, and its file form."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from stepline._support import documents
from stepline._support.files import StrPath, write_text
from stepline.manual import Step
from stepline.manual.core import stored_step

TIMELINE_FORMAT = "stepline.timeline/1"
TIMELINE_FILE_NAME = "timeline.json"
SHA256_PATTERN = "^[0-9a-f]{64}$"

Edited: TypeAlias = Literal["times", "text", "picture", "still"]

_MIN_FOUND_CONFIDENCE = 0.5


class Status(StrEnum):
    """Whether a step was seen."""

    FOUND = "found"
    UNCERTAIN = "uncertain"
    ABSENT = "absent"


class Cue(StrEnum):
    """What can place a step."""

    PICTURE = "picture"
    TEXT = "text"
    CHANGE = "change"
    EXAMPLE = "example"
    SPEECH = "speech"
    SCREEN_TEXT = "screen text"
    CUTS = "cuts"
    ORDER = "order"
    PIN = "pin"


class Span(BaseModel):
    """A stretch of video, in seconds on the player's clock, with a confidence from 0 to 1."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    start: float = Field(ge=0)
    end: float
    confidence: float = Field(default=1.0, ge=0, le=1)

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.end <= self.start:
            raise ValueError(f"the end ({self.end}) must come after the start ({self.start})")
        return self


class AlignedStep(Step):
    """A step with the spans in which it happens, most confident first. An absent one has none.

    Attributes:
        cues: What placed it, the strongest first.
        still: The moment of its best frame.
        edited: What a person has set, which a later `align` into the same folder keeps.
        pinned_at: The moment at which a person said it is, if they left its edges to stepline.
        origins: Names for the content of the manual's steps that it stands for.
        further_boxes: By page, its boxes besides `box`, if it was merged across pages.
    """

    status: Status
    spans: list[Span] = Field(default_factory=list)
    cues: list[Cue] = Field(default_factory=list)
    still: float | None = Field(default=None, ge=0)
    edited: list[Edited] = Field(default_factory=list)
    pinned_at: float | None = Field(default=None, ge=0)
    origins: list[str] = Field(default_factory=list)
    further_boxes: dict[int, tuple[float, float, float, float]] = Field(default_factory=dict)

    @field_validator("spans")
    @classmethod
    def _most_confident_first(cls, spans: list[Span]) -> list[Span]:
        return sorted(spans, key=lambda span: (-span.confidence, span.start))

    @model_validator(mode="after")
    def _status_fits_spans(self) -> Self:
        if (self.status is Status.ABSENT) == bool(self.spans):
            raise ValueError("an absent step has no spans, and any other has at least one")
        return self


class Video(BaseModel):
    """The video of a timeline and its length in seconds. Aligned arrays have no path.

    Attributes:
        sha256: Of the file's content, to which the times belong whatever its name.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    path: Path | None = None
    duration: float = Field(gt=0)
    sha256: str | None = Field(default=None, pattern=SHA256_PATTERN)


class Timeline(BaseModel):
    """Every step of a manual, in the manual's order, placed in one video.

    Attributes:
        suggested_pin: The number of the step whose pin would help the others most, if any would.
        mismatch: Whether the manual seems to be for something else.
        manual: The file or folder that the steps were read from.
        dropped: The `origins` of the manual's steps that a person has dropped.
    """

    model_config = ConfigDict(frozen=True)

    video: Video
    steps: list[AlignedStep] = Field(min_length=1)
    suggested_pin: int | None = None
    mismatch: bool = False
    manual: Path | None = None
    dropped: list[str] = Field(default_factory=list)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a timeline. The paths in the result are absolute."""
        path = Path(path)
        stored = documents.read_versioned(cls, path, TIMELINE_FORMAT)

        def resolve(name: Path | None) -> Path | None:
            return name and documents.resolve_named_file(name, path).resolve()

        video = stored.video.model_copy(update={"path": resolve(stored.video.path)})
        steps = [step.model_copy(update={"image": resolve(step.image)}) for step in stored.steps]
        return stored.model_copy(
            update={"video": video, "steps": steps, "manual": resolve(stored.manual)}
        )

    def save(self, path: StrPath) -> None:
        """Write the timeline. Pictures outside its folder are copied to `steps/` beside it."""
        write_text(Path(path), timeline_json(self, Path(path).parent))


def aligned_step(step: Step, spans: list[Span], cues: Sequence[Cue] = ()) -> AlignedStep:
    """`step` with its spans, and the status that they earn."""
    if not spans:
        status = Status.ABSENT
    elif Cue.PIN in cues or max(span.confidence for span in spans) >= _MIN_FOUND_CONFIDENCE:
        status = Status.FOUND
    else:
        status = Status.UNCERTAIN
    described = {name: getattr(step, name) for name in Step.model_fields}
    return AlignedStep(**described, status=status, spans=spans, cues=list(cues))


def still_seconds(step: AlignedStep) -> float:
    """The moment that illustrates a step that is shown: its best frame, or else its middle."""
    middle = round((step.spans[0].start + step.spans[0].end) / 2, 6)
    return middle if step.still is None else step.still


def timeline_json(timeline: Timeline, folder: Path) -> str:
    """The file form for a file in `folder`, into which the steps' pictures are copied."""
    video = timeline.video.path and documents.link_name(timeline.video.path, folder)
    document = {
        "format": TIMELINE_FORMAT,
        "video": {"path": video, **timeline.video.model_dump(exclude={"path"}, exclude_none=True)},
        "steps": [stored_step(step, folder) for step in timeline.steps],
        **timeline.model_dump(exclude={"video", "steps"}),
        "manual": timeline.manual and documents.link_name(timeline.manual, folder),
    }
    return documents.to_json(document)
