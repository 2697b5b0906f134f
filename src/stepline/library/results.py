"""The results of listing, searching and planning with a library."""

from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from stepline.manual.shortening import shortened

_MAX_NAME_LETTERS = 80
_LACKS = {
    "start": "it does not seem to show the start",
    "goal": "it does not seem to reach the goal",
    "order": "it does not seem to show the way from the start to the goal",
    "step": "it does not show the first or the last step of the way",
}


class _Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class PlannedStep(_Result):
    """One step of an `Answer`.

    Attributes:
        number: The step's number in the video's manual, or among its drafted steps.
            None if a trained planner gave the answer.
        text: The step's instruction, or None if it has none.
        start: When the step starts, in seconds from the start of the video.
        end: When the step ends, in seconds from the start of the video.
        video: The video that these times are in. It differs from the answer's after a join.
        picture: A frame from the step, as the bytes of a JPEG file, or None. Left out of JSON.
        manual_picture: The step's picture in the manual, as the bytes of a JPEG file, or None. Left
            out of JSON.
    """

    number: int | None
    text: str | None
    start: float
    end: float
    video: Path | None = None
    picture: bytes | None = Field(default=None, exclude=True, repr=False)
    manual_picture: bytes | None = Field(default=None, exclude=True, repr=False)


class Part(_Result):
    """A window of one video in an `Answer`.

    Attributes:
        video: The path of the video file.
        start: When the window starts, in seconds from the start of the video.
        end: When the window ends, in seconds from the start of the video.
        step_count: How many of the answer's steps it shows. Both this video and the next part's
            have the last of them, which is where they join.
    """

    video: Path
    start: float
    end: float
    step_count: int


class MissingStep(_Result):
    """A step of the manual that lies on an `Answer`'s way, and that its video does not show.

    Attributes:
        number: The step's number in the manual.
        text: The step's instruction, or None if it has none.
    """

    number: int
    text: str | None


class Answer(_Result):
    """The steps that lead from the start to the goal, in one window or in several joined ones.

    Attributes:
        video: The path of the video file, or of the first one if several are joined.
        start: When its window starts, in seconds from the start of the video.
        end: When its window ends, in seconds from the start of the video.
        confidence: The chance that the answer is right, from 0 to 1. It is calibrated for
            sentences that are verified.
        steps: The steps of all windows, in the order in which they are shown.
        parts: The windows in that order. There is one unless videos are joined.
        missing: The steps between that are not shown.
        lacks: None for an answer. For what is only nearest, what it lacks most: "start", "goal",
            "order" (both are shown, but not in that order or that many steps apart) or "step"
            (the first or the last step of the way is among the `missing`).
    """

    video: Path
    start: float
    end: float
    confidence: float
    steps: list[PlannedStep]
    parts: list[Part] = Field(default_factory=list)
    missing: list[MissingStep] = Field(default_factory=list)
    lacks: Literal["start", "goal", "order", "step"] | None = None

    @property
    def remarks(self) -> list[str]:
        """Sentences on whether it is only the nearest, where it joins and what is missing."""
        remarks = [f"This is no answer: {_LACKS[self.lacks]}."] if self.lacks else []
        ends = accumulate(part.step_count for part in self.parts)
        for part, after, end in zip(self.parts, self.parts[1:], ends, strict=False):
            shared, videos = _named(self.steps[end - 1]), (part.video.name, after.video.name)
            remarks.append(
                f"After {shared} of {videos[0]}, go on in {videos[1]}, which has it too."
            )
        missing = map(_named, self.missing)
        return remarks + [
            f"Missing: the manual has {step}, which is not shown." for step in missing
        ]

    @model_validator(mode="after")
    def _with_one_part(self) -> Self:
        if not self.parts:
            times = {"start": self.start, "end": self.end}
            self.parts.append(Part(video=self.video, step_count=len(self.steps), **times))
            self.steps[:] = [step.model_copy(update={"video": self.video}) for step in self.steps]
        return self


class Answers(list[Answer]):
    """A list of answers, the best first.

    Attributes:
        nearest: If there is no answer, what comes closest. These do not lead to the goal.
    """

    def __init__(self, answers: Iterable[Answer] = (), nearest: Iterable[Answer] = ()) -> None:
        super().__init__(answers)
        self.nearest = list(nearest)


class Moment(_Result):
    """A moment in a video that matches a sentence or a picture.

    Attributes:
        video: The path of the video file.
        time: The moment, in seconds from the start of the video.
        confidence: From 0 to 1, higher for a better match. The steps of one video share it, and
            it is not calibrated.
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
            a manual), `borrowed` (aligning another video's manual), `draft`, or `cuts` (cutting
            the video where its content changes, in a library that is not up to date).
        missing: Whether the file is no longer at `path`.
    """

    id: str
    path: Path
    duration: float
    step_count: int
    steps_from: str
    missing: bool


def _named(step: PlannedStep | MissingStep) -> str:
    text = f' ("{shortened(step.text, _MAX_NAME_LETTERS)}")' if step.text else ""
    return f"step {step.number}{text}"
