"""A timeline: when each step of a manual happens in one video, and its file form."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from stepline._support import documents
from stepline._support.extras import require_extra
from stepline._support.files import StrPath, write_text
from stepline._support.progress import counted
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.core import TYPED_LIST, TYPED_TEXT, is_unset, stored_step, with_resolved_images
from stepline.manual.sequence import StepSequence
from stepline.timeline import cycle_edits, edits
from stepline.timeline.checks import checked_number
from stepline.timeline.cycles import cycle_at, cycles_around, split_cycles
from stepline.timeline.steps import AlignedStep, Cue, Cycle, Span, Status, status_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TIMELINE_FORMAT = "stepline.timeline/1"
TIMELINE_FILE_NAME = "timeline.json"
SHA256_PATTERN = "^[0-9a-f]{64}$"


class Video(BaseModel):
    """The video that a timeline's times refer to.

    Attributes:
        path: Its file, or None if the timeline was made from arrays of features.
        duration: Its length in seconds.
        sha256: The hash of the file's content, which identifies the video if it is renamed.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    path: Path | None = None
    duration: float = Field(gt=0)
    sha256: str | None = Field(default=None, pattern=SHA256_PATTERN)


class Timeline(StepSequence[AlignedStep]):
    """Every step of a manual, placed in one video.

    A timeline has a length, and can be iterated, indexed and sliced like its list of steps. Indices
    count from 0, so `timeline[0]` is step number 1. A notebook shows it as lanes with thumbnails.

    It cannot be changed. The `with_` and `without_` methods take a step's number and return a copy
    with the edit that the viewer would make. If you save that copy into the result folder, the next
    `stepline align` into that folder keeps the edit.

    Attributes:
        video: The video that the times refer to.
        steps: The steps in the manual's order, including the absent ones.
        cycles: Each time through the manual, in the video's order. If there is only one, it
            usually covers the whole video.
        suggested_pin: The number of the step whose pin would help the others most, if any would.
        mismatch: Whether the manual seems to describe something other than this video.
        manual: The file or folder that the steps were read from.
        dropped: The `origins` of the manual's steps that a person has removed.
        drafted: Whether the steps were drafted from this video, and come from no document.
        title: The manual's title, or else its file's name if that says something. A draft has the
            video's.
        tools: The tools that the manual lists.
        parts: The parts, materials or ingredients that the manual lists.
        edited: Which of "title", "tools" and "parts" a person has set. A later `stepline align`
            into the same folder keeps these.
    """

    model_config = ConfigDict(frozen=True)

    video: Video
    steps: list[AlignedStep] = Field(min_length=1)
    cycles: list[Cycle] = Field(default_factory=list)
    suggested_pin: int | None = None
    mismatch: bool = False
    manual: Path | None = None
    dropped: list[str] = Field(default_factory=list)
    drafted: bool = Field(default=False, exclude_if=is_unset)
    title: Annotated[str | None, TYPED_TEXT] = Field(default=None, exclude_if=is_unset)
    tools: Annotated[tuple[str, ...], TYPED_LIST] = Field(default=(), exclude_if=is_unset)
    parts: Annotated[tuple[str, ...], TYPED_LIST] = Field(default=(), exclude_if=is_unset)
    edited: tuple[Literal["title", "tools", "parts"], ...] = Field(default=(), exclude_if=is_unset)

    @model_validator(mode="after")
    def _with_cycles(self) -> Self:
        """A file may leave out the cycles, or which one a span is in."""
        spans = [span for step in self.steps for span in step.spans]
        if not self.cycles:
            is_divided = any(span.cycle > 1 for span in spans)
            self.cycles.extend(cycles_around(spans) if is_divided else [whole_cycle(self.video)])
        if any(late.start < early.start for early, late in pairwise(self.cycles)):
            raise ValueError("the cycles must be in the order of their starts")
        if (last := max((span.cycle for span in spans), default=1)) > len(self.cycles):
            raise ValueError(
                f"a span is in cycle {last}, but the cycles are 1 to {len(self.cycles)}"
            )
        for index, step in enumerate(self.steps if self.cycles[1:] else ()):
            self.steps[index] = step.model_copy(
                update={"spans": list(map(self._placed, step.spans))}
            )
        return self

    def _placed(self, span: Span) -> Span:
        if "cycle" in span.model_fields_set:
            return span
        return span.model_copy(update={"cycle": cycle_at(self.cycles, (span.start + span.end) / 2)})

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a timeline that stepline wrote. For other programs' files, use `read_timeline`.

        Args:
            path: The JSON file, or a result folder that holds a `timeline.json`.

        Returns:
            The timeline, with absolute paths to its video, manual and pictures.

        Raises:
            InputError: The file is missing, or is not a valid timeline.
        """
        file = _file_at(path)
        if Path(path).is_dir() and not file.is_file():
            raise InputError(path, f"this folder holds no {TIMELINE_FILE_NAME}")
        stored = documents.read_versioned(cls, file, TIMELINE_FORMAT)

        def resolve(name: Path | None) -> Path | None:
            return name and documents.resolve_named_file(name, file).resolve()

        video = stored.video.model_copy(update={"path": resolve(stored.video.path)})
        steps = [with_resolved_images(step, file) for step in stored.steps]
        return stored.model_copy(
            update={"video": video, "steps": steps, "manual": resolve(stored.manual)}
        )

    def save(self, path: StrPath) -> None:
        """Write the timeline as JSON. Pictures outside its folder are copied to `steps/` beside it.

        Args:
            path: The file, or an existing folder in which to write `timeline.json`.
        """
        file = _file_at(path)
        write_text(file, timeline_json(self, file.parent))

    def to_records(self) -> list[dict[str, Any]]:
        """Return the timeline as rows of plain values, as `pandas.DataFrame` takes them.

        Returns:
            A row for each span, with a step's most confident span first, and a row for each absent
            step. The keys are `step` (its number), `text`, `status`, `start`, `end` and `duration`
            (in seconds), `confidence`, `cues` (joined by commas) and `video` (its path). An absent
            step has None for its times and its confidence. With several cycles there are such rows
            for each, and its number is in `cycle`.
        """
        return [
            {
                "step": step.number,
                "text": step.text,
                "status": str(step.status),
                "start": span.start if span else None,
                "end": span.end if span else None,
                "duration": span.duration if span else None,
                "confidence": span.confidence if span else None,
                "cues": ", ".join(step.cues),
                "video": str(self.video.path) if self.video.path else None,
            }
            | ({"cycle": number} if self.cycles[1:] else {})
            for number, part in enumerate(split_cycles(self), 1)
            for step in part.steps
            for span in list[Span | None](step.spans) or [None]
        ]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a lane for each step on a time axis, with matplotlib.

        Args:
            ax: The axes to draw on. By default a new figure is made.

        Returns:
            The axes, on which x is in seconds and y is the step's number.

        Raises:
            SteplineError: matplotlib is not installed. It comes with the `plot` extra.
        """
        require_extra("plot", "matplotlib")
        from stepline.timeline.display.plot import plot_timeline

        return plot_timeline(self, ax)

    def in_cycle(self, number: int) -> Self:
        """Return one cycle as a timeline of its own. Its times stay those of the whole video.

        Args:
            number: The cycle's number, from 1.

        Raises:
            InputError: There is no such cycle.
        """
        return split_cycles(self)[checked_number(number, len(self.cycles), "cycle") - 1]

    def with_cycles(self, cycles: Iterable[tuple[float, float] | Cycle]) -> Self:
        """Return a copy with other cycles: moved, split, joined, added or removed.

        Each span goes to the cycle that has most of it, and is cut to fit. One that lies in no
        cycle is dropped. The next alignment keeps these cycles, and places the steps in them.

        Args:
            cycles: Pairs of a start and an end in seconds, or `Cycle` objects.

        Raises:
            InputError: There is none, two overlap, or one does not lie in the video.
        """
        return cycle_edits.set_cycles(self, cycles)

    def with_spans(
        self, number: int, spans: Iterable[tuple[float, float] | Span], *, cycle: int | None = None
    ) -> Self:
        """Return a copy in which a step happens at the given times.

        The step becomes found, with a confidence of 1. The other steps keep their times.

        Args:
            number: The step's number, from 1.
            spans: Pairs of a start and an end in seconds, or `Span` objects. Those that overlap are
                joined. With none, the step is absent.
            cycle: The number of the only cycle to change. By default the spans are those of all.

        Raises:
            InputError: There is no such step or cycle, a time is not a number or lies outside the
                video, or a span does not end after it starts.
        """
        if cycle is None:
            return edits.set_spans(self, number, spans)
        return cycle_edits.edit_cycle(
            self, cycle, lambda part: edits.set_spans(part, number, spans)
        )

    def with_absent(self, number: int, *, cycle: int | None = None) -> Self:
        """Return a copy in which a step is marked as not shown in the video.

        Args:
            number: The step's number, from 1.
            cycle: The number of the only cycle that skips it. By default all do.

        Raises:
            InputError: There is no such step or cycle.
        """
        return self.with_spans(number, [], cycle=cycle)

    def with_text(self, number: int, text: str) -> Self:
        """Return a copy in which a step has another text.

        Args:
            number: The step's number, from 1.
            text: The new text. It may be empty only if the step has a picture. A title or a caution
                that it no longer holds is removed from the step.

        Raises:
            InputError: There is no such step, or it would have neither a text nor a picture.
        """
        return edits.set_text(self, number, text)

    def with_still(self, number: int, seconds: float) -> Self:
        """Return a copy in which another frame illustrates a step in reports and guides.

        Args:
            number: The step's number, from 1.
            seconds: The time of the frame. It need not lie inside the step's spans.

        Raises:
            InputError: There is no such step, or the time is not a number or is outside the video.
        """
        return edits.set_still(self, number, seconds)

    def without_step(self, number: int) -> Self:
        """Return a copy without a step, for one that should not have been read from the manual.

        The later steps move up by one number. All keep their times until the next alignment, which
        leaves the step out. For a real step that the video skips, use `with_absent`.

        Args:
            number: The step's number, from 1.

        Raises:
            InputError: There is no such step, or it is the only one.
        """
        return edits.drop_step(self, number)

    def __repr__(self) -> str:
        name = f" {self.video.path.name!r}" if self.video.path else ""
        return f"<Timeline{name} of {self.video.duration:.1f} s, {status_counts(self)}>"

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        from stepline.timeline.display.notebook import notebook_html

        return notebook_html(self)


def aligned_step(step: Step, spans: list[Span], cues: Sequence[Cue] = ()) -> AlignedStep:
    """`step` with its spans, and the status that follows from their confidence."""
    described = {name: getattr(step, name) for name in Step.model_fields}
    return AlignedStep(**described, status=status_of(spans, cues), spans=spans, cues=list(cues))


def whole_cycle(video: Video) -> Cycle:
    """The cycle of a timeline that names none."""
    return Cycle(start=0, end=video.duration)


def still_seconds(step: AlignedStep) -> float:
    """The time of the frame that illustrates a step with spans: its still, or else its middle."""
    middle = round((step.spans[0].start + step.spans[0].end) / 2, 6)
    return middle if step.still is None else step.still


def status_counts(timeline: Timeline) -> str:
    """Such as `8 steps: 7 found, 1 absent`."""
    counts = Counter(step.status for step in timeline.steps)
    parts = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    cycles = f" in {len(timeline.cycles):,} cycles" if timeline.cycles[1:] else ""
    return f"{counted(len(timeline), 'step')}{cycles}: {parts}"


def timeline_json(timeline: Timeline, folder: Path) -> str:
    """The JSON for a file in `folder`. This copies the steps' pictures into that folder."""
    video = timeline.video.path and documents.link_name(timeline.video.path, folder)
    steps = [stored_step(step, folder) for step in timeline.steps]
    for stored, step in zip(steps, timeline.steps if timeline.cycles[1:] else (), strict=False):
        stored["spans"] = list(map(dict, step.spans))
    unsaid = {"cycles"} if timeline.cycles == [whole_cycle(timeline.video)] else set()
    document = {
        "format": TIMELINE_FORMAT,
        "video": {"path": video, **timeline.video.model_dump(exclude={"path"}, exclude_none=True)},
        "steps": steps,
        **timeline.model_dump(exclude={"video", "steps", *unsaid}),
        "manual": timeline.manual and documents.link_name(timeline.manual, folder),
    }
    return documents.to_json(document)


def _file_at(path: StrPath) -> Path:
    return Path(path, TIMELINE_FILE_NAME) if Path(path).is_dir() else Path(path)
