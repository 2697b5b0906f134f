"""An episode: a query, its candidate videos, and the answer that is hidden from models."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import Field, PositiveInt

from stepline.research.datasets.annotated import Action, AnnotatedVideo, Split
from stepline.research.settings import Settings
from stepline.timeline.metrics import Interval

Plan: TypeAlias = tuple[str, ...]
Regime: TypeAlias = Literal["distinct-task", "same-task", "mixed"]

_NOTHING_BEFORE = "Nothing has happened yet."
_NOTHING_AFTER = "Nothing more happens."


class EpisodeSettings(Settings):
    """How episodes are built. docs/planning.md explains each key."""

    horizon: Annotated[int, Field(ge=3, le=64)] = 3
    candidates: Annotated[int, Field(ge=1, le=256)] = 4
    cells: Annotated[int, Field(ge=2, le=4096)] = 16
    regime: Regime = "distinct-task"
    evidence_given: bool = False
    reworded: bool = False
    keep_quarantined: bool = False
    training_draws: PositiveInt = 1
    seed: int = Field(default=0, ge=0, lt=2**32)
    folder: str | None = None


class Role(StrEnum):
    """Whether a candidate is the right video, or which kind of negative it is."""

    RIGHT = "right"
    WRONG_VIDEO = "WV"
    WRONG_WINDOW = "WO"
    OTHER_TASK = "WA"
    # Another video of a source without task labels, where WV and WA cannot be told apart.
    UNTYPED = "untyped"


class Query(NamedTuple):
    """Descriptions of the state before the first step and after the last."""

    start: str
    goal: str


class Clip(NamedTuple):
    """A part of the video with the id `video`, in seconds. Usually it is the whole video."""

    video: str
    start: float
    end: float


class Candidate(NamedTuple):
    clip: Clip
    role: Role


class Window(NamedTuple):
    """Consecutive actions of a video, starting at the index `first`."""

    video: AnnotatedVideo
    first: int
    actions: Sequence[Action]
    query: Query

    @property
    def plan(self) -> Plan:
        return tuple(action.label for action in self.actions)


class Episode(NamedTuple):
    """Everything about one question, answer included. Models get a `Question` made from it.

    Attributes:
        footage: The right video's `video_id`. Splits and bootstrap samples are drawn by it.
        spans: The span of each of the plan's steps, in seconds of the right video.
    """

    id: str
    split: Split
    footage: str
    task: str | None
    query: Query
    candidates: tuple[Candidate, ...]
    plan: Plan
    spans: tuple[Interval, ...]

    @property
    def right(self) -> int:
        """The index of the right candidate."""
        return [candidate.role for candidate in self.candidates].index(Role.RIGHT)

    @property
    def names(self) -> tuple[str, str]:
        """The names that select this episode: its id, and the id of its right video."""
        return self.id, self.candidates[self.right].clip.video

    @property
    def window(self) -> Interval:
        return enclosing(self.spans)


def enclosing(spans: Sequence[Interval]) -> Interval:
    """The shortest interval that covers `spans`, which may overlap or be out of order."""
    return min(start for start, _ in spans), max(end for _, end in spans)


def windows_of(video: AnnotatedVideo, horizon: int) -> list[Window]:
    """Every run of `horizon` actions, at stride 1, with repeats kept and no padding."""
    actions = video.actions
    return [
        Window(video, first, actions[first : first + horizon], _query(actions, first, horizon))
        for first in range(len(actions) - horizon + 1)
    ]


def _query(actions: Sequence[Action], first: int, horizon: int) -> Query:
    """From the source's state descriptions, or else from the steps just outside the window."""
    opening, closing = actions[first].states, actions[first + horizon - 1].states
    if opening and closing:
        return Query(" ".join(opening.before), " ".join(closing.after))
    before, after = actions[:first][-1:], actions[first + horizon :][:1]
    return Query(
        before[0].text or before[0].label if before else _NOTHING_BEFORE,
        after[0].text or after[0].label if after else _NOTHING_AFTER,
    )
