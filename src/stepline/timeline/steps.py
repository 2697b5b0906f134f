"""A step as it was found in a video: its spans, its status and the cues that placed it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal, Self, TypeAlias

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from stepline.manual import Step
from stepline.manual.core import is_unset, step_label

Edited: TypeAlias = Literal["times", "text", "picture", "still"]

MIN_FOUND_CONFIDENCE = 0.5
# Of a span whose start a person has marked, and whose end is only a placeholder.
OPEN_END_CONFIDENCE = 0.25


class Status(StrEnum):
    """Whether a step was seen in the video.

    Attributes:
        FOUND: Its best span has a confidence of at least 0.5, or a person placed it.
        UNCERTAIN: It has a span, but none with a confidence of 0.5.
        ABSENT: It has no span.
    """

    FOUND = "found"
    UNCERTAIN = "uncertain"
    ABSENT = "absent"


class Cue(StrEnum):
    """A kind of evidence that can place a step.

    Attributes:
        PICTURE: The step's picture resembles the frames.
        TEXT: The step's text describes the frames.
        CHANGE: Lines appear in the frames where the step's drawing adds to the one before.
        LAYOUT: The frames have their lines where the step's picture has them.
        EXAMPLE: The frames resemble this step in an example video.
        SPEECH: The narration or the subtitles mention the step.
        SCREEN_TEXT: Text in the frames mentions the step.
        MODEL: The trained run that was given as `model` puts the step there.
        CUTS: The step starts or ends at a cut, or was drafted from where the picture changes.
        CHAPTER: The step was drafted from a chapter.
        ORDER: Nothing but the step's place among the others.
        PIN: A person gave the step's time, or said that it is absent.
    """

    PICTURE = "picture"
    TEXT = "text"
    CHANGE = "change"
    LAYOUT = "layout"
    EXAMPLE = "example"
    SPEECH = "speech"
    SCREEN_TEXT = "screen text"
    MODEL = "model"
    CUTS = "cuts"
    CHAPTER = "chapter"
    ORDER = "order"
    PIN = "pin"


class Stretch(BaseModel):
    """What spans and cycles share."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    start: float = Field(ge=0)
    end: float

    @property
    def duration(self) -> float:
        """Its length in seconds."""
        return self.end - self.start

    def __repr__(self) -> str:
        fields = (f"{name}={round(value, 3)}" for name, value in self.model_dump().items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def __str__(self) -> str:
        return repr(self)

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.end <= self.start:
            raise ValueError(f"the end ({self.end}) must come after the start ({self.start})")
        return self


class Span(Stretch):
    """An interval of a video in which a step happens.

    Attributes:
        start: When it begins, in seconds as a player shows them.
        end: When it ends, in seconds. This is always after `start`.
        confidence: How sure stepline is of it, from 0 to 1. A span that a person set has 1,
            or 0.25 if they marked its start and never set its end.
        cycle: The number of the cycle that it belongs to, from 1.
    """

    confidence: float = Field(default=1.0, ge=0, le=1)
    cycle: int = Field(default=1, ge=1, exclude_if=lambda number: number == 1)


class Cycle(Stretch):
    """One time through the manual.

    Attributes:
        start: When it begins, in seconds.
        end: When it ends, in seconds.
        edited: Whether a person has divided the video so. The next alignment then keeps that.
    """

    edited: bool = Field(default=False, exclude_if=is_unset)


class AlignedStep(Step):
    """A step of a manual, with the spans in which it happens. It has all of `Step`'s fields too.

    Attributes:
        status: Whether it was found, is uncertain or is absent.
        spans: When it happens, the most confident span first. An absent step has none.
        cues: The evidence that placed it, the strongest first.
        still: The time of the frame that shows it best, in seconds.
        edited: What a person has set: any of "times", "text", "picture" and "still". A later
            `stepline align` into the same folder keeps these.
        pinned_at: The time at which a person said that it is under way, in seconds, if they left
            its start and end to stepline.
        origins: Hashes of the content of the manual's steps that it stands for. They match edits
            to their steps after the manual has been revised. A merged step has several.
        further_boxes: Its boxes besides `box`, by page, if it was merged across pages.
        edited_cycles: The numbers of the cycles in which a person has set its times. If there are
            none, "times" in `edited` holds for all cycles.
        unsure_cycles: The numbers of the cycles in which stepline cannot tell whether it was done,
            whatever its spans suggest.
        example_seconds: How long it takes in the examples that guided the alignment.
    """

    status: Status
    spans: list[Span] = Field(default_factory=list)
    cues: list[Cue] = Field(default_factory=list)
    still: float | None = Field(default=None, ge=0)
    edited: list[Edited] = Field(default_factory=list)
    pinned_at: float | None = Field(default=None, ge=0)
    origins: list[str] = Field(default_factory=list)
    further_boxes: dict[int, tuple[float, float, float, float]] = Field(default_factory=dict)
    edited_cycles: list[PositiveInt] = Field(default_factory=list, exclude_if=is_unset)
    unsure_cycles: list[PositiveInt] = Field(default_factory=list, exclude_if=is_unset)
    example_seconds: PositiveFloat | None = Field(default=None, exclude_if=is_unset)

    @property
    def start(self) -> float | None:
        """The start of the most confident span in seconds, or None if the step is absent."""
        return self.spans[0].start if self.spans else None

    @property
    def end(self) -> float | None:
        """The end of the most confident span in seconds, or None if the step is absent."""
        return self.spans[0].end if self.spans else None

    def __repr__(self) -> str:
        times = "".join(f", {span.start:.1f} to {span.end:.1f} s" for span in self.spans[:1])
        others = f" and {len(self.spans) - 1} more" if self.spans[1:] else ""
        return f"<AlignedStep {step_label(self)}: {self.status}{times}{others}>"

    @field_validator("spans")
    @classmethod
    def _most_confident_first(cls, spans: list[Span]) -> list[Span]:
        return sorted(spans, key=lambda span: (-span.confidence, span.start))

    @model_validator(mode="after")
    def _status_fits_spans(self) -> Self:
        if (self.status is Status.ABSENT) == bool(self.spans):
            raise ValueError("an absent step has no spans, and any other has at least one")
        return self


def status_of(spans: Sequence[Span], cues: Sequence[Cue]) -> Status:
    """The status that follows from the spans' confidence."""
    if not spans:
        return Status.ABSENT
    is_sure = Cue.PIN in cues or max(span.confidence for span in spans) >= MIN_FOUND_CONFIDENCE
    return Status.FOUND if is_sure else Status.UNCERTAIN


def open_ends(step: AlignedStep) -> list[float]:
    """The ends of those spans of a single cycle of which a person has set only the start."""
    if "times" not in step.edited or step.pinned_at is not None:
        return []
    return [span.end for span in step.spans if span.confidence == OPEN_END_CONFIDENCE]


def is_set_in(step: AlignedStep, cycle_number: int) -> bool:
    """Whether a person has set the step's times in a cycle, or said that it is absent there."""
    return "times" in step.edited and cycle_number in (step.edited_cycles or [cycle_number])
