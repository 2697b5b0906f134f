"""The results of listing, searching and planning with a library."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field


class _Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class PlannedStep(_Result):
    """One step of an `Answer`.

    Attributes:
        number: The step's number in the video's manual, or among the steps found by cutting a video
            that has no manual. None if a trained planner gave the answer.
        text: The step's instruction, or None if it has none.
        start: When the step starts, in seconds from the start of the video.
        end: When the step ends, in seconds from the start of the video.
        picture: A frame from the step, as the bytes of a JPEG file, or None. Left out of JSON.
        manual_picture: The step's picture in the manual, as the bytes of a JPEG file, or None. Left
            out of JSON.
    """

    number: int | None
    text: str | None
    start: float
    end: float
    picture: bytes | None = Field(default=None, exclude=True, repr=False)
    manual_picture: bytes | None = Field(default=None, exclude=True, repr=False)


class Answer(_Result):
    """A window of a video that leads from the start to the goal, with its steps.

    Attributes:
        video: The path of the video file.
        start: When the window starts, in seconds from the start of the video.
        end: When the window ends, in seconds from the start of the video.
        confidence: From 0 to 1, higher for a better answer. It is not a calibrated probability.
        steps: The steps in the window, in the order in which the video shows them.
    """

    video: Path
    start: float
    end: float
    confidence: float
    steps: list[PlannedStep]


class Moment(_Result):
    """A moment in a video that matches a sentence or a picture.

    Attributes:
        video: The path of the video file.
        time: The moment, in seconds from the start of the video.
        confidence: From 0 to 1, higher for a better match. It is not a calibrated probability.
        step: The number of the step under way, or None if the moment lies in no step.
        text: That step's instruction, or None if there is no step or it has no text.
    """

    video: Path
    time: float
    confidence: float
    step: int | None
    text: str | None


class LibraryVideo(_Result):
    """A video that has been added to a library.

    Attributes:
        id: An identifier computed from the file's content, so it survives moving or renaming.
        path: Where the video file was last known to be.
        duration: The video's length in seconds.
        step_count: The number of steps stored for the video.
        steps_from: Where the steps came from: `timeline` (an existing timeline), `manual` (aligning
            a manual) or `cuts` (cutting the video where its content changes).
        missing: Whether the file is no longer at `path`.
    """

    id: str
    path: Path
    duration: float
    step_count: int
    steps_from: str
    missing: bool
