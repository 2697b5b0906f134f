"""What a library answers."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field


class _Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class PlannedStep(_Result):
    """One step of an answer, in seconds of its video.

    Attributes:
        number: In the video's manual, or among its unnamed steps. None from a trained planner.
        picture: A JPEG file of a frame from the step.
        manual_picture: One of its picture in the manual, if it has any.
    """

    number: int | None
    text: str | None
    start: float
    end: float
    picture: bytes | None = Field(default=None, exclude=True, repr=False)
    manual_picture: bytes | None = Field(default=None, exclude=True, repr=False)


class Answer(_Result):
    """A window of a video that leads from the start to the goal, and its steps in order."""

    video: Path
    start: float
    end: float
    confidence: float
    steps: list[PlannedStep]


class Moment(_Result):
    """A `time` in a video, with the number and the text of the step that it lies in, if any."""

    video: Path
    time: float
    confidence: float
    step: int | None
    text: str | None


class LibraryVideo(_Result):
    """A video of a library.

    Attributes:
        id: From its content.
        steps_from: `timeline`, `manual` or `cuts`.
        missing: Whether its file is no longer at `path`.
    """

    id: str
    path: Path
    duration: float
    step_count: int
    steps_from: str
    missing: bool
