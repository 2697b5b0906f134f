"""What an audit finds."""

from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from stepline._support.documents import link_name
from stepline._support.progress import counted
from stepline.manual import Step


class Verdict(StrEnum):
    """Whether a step was done in a cycle.

    Attributes:
        DONE: It was, and its time is known well enough to judge it.
        SKIPPED: It was not.
        UNSURE: A person has to look.
    """

    DONE = "done"
    SKIPPED = "skipped"
    UNSURE = "unsure"


class Mark(StrEnum):
    """What stands out about a step that was done.

    Attributes:
        RUSHED: It took less than its least time, or far less than usual.
        SLOW: It took more than its greatest time, or far more than usual.
        REPEATED: It was done again after another step.
        OUT_OF_ORDER: It is among the fewest steps without which the rest are in the manual's order.
    """

    RUSHED = "rushed"
    SLOW = "slow"
    REPEATED = "repeated"
    OUT_OF_ORDER = "out of order"


class Result(StrEnum):
    """Whether a cycle meets the standard.

    Attributes:
        PASS: It does, and no step is unsure.
        FAIL: A step is at fault beyond doubt.
        REVIEW: No step is at fault, but some are unsure.
    """

    PASS = "pass"
    FAIL = "fail"
    REVIEW = "review"


class Doubt(StrEnum):
    """Why a step is unsure.

    Attributes:
        EVIDENCE: The video does not show clearly enough whether it was done.
        TIME: It was done, but its time may or may not be within its limits.
        CUT_OFF: The recording may have begun too late or ended too early to show it whole.
    """

    EVIDENCE = "evidence"
    TIME = "time"
    CUT_OFF = "cut off"


class _Finding(BaseModel):
    model_config = ConfigDict(frozen=True)


class AuditedStep(_Finding):
    """One step in one cycle.

    Attributes:
        number: Its number in the manual.
        verdict: Whether it was done.
        seconds: How long it took in all. None unless it was done, and timed on its own.
        marks: What stands out about it.
        is_fault: Whether it fails its cycle.
        doubt: Why it is unsure, if it is.
        start: Where to begin watching, in seconds: at its best span, or where it is missing.
        end: Where to stop watching.
        spans: The start and end of each of its spans, in order. If it is unsure, these are guesses.
        confidence: That of its best span, if it has any.
    """

    number: int
    verdict: Verdict
    seconds: float | None = None
    marks: list[Mark] = []
    is_fault: bool = False
    doubt: Doubt | None = None
    start: float
    end: float
    spans: list[tuple[float, float]] = []
    confidence: float | None = None


class AuditedCycle(_Finding):
    """One time through the manual.

    Attributes:
        video: The video's file, if the timeline names one.
        name: A short name for the video, which no other in the audit has.
        group: The video's folder, below the one that holds all. It is empty for that one itself.
        cycle: Its number in the video, from 1.
        start: When it begins, in seconds.
        end: When it ends, in seconds.
        idle_seconds: The time since the video's previous cycle ended. None for its first.
        result: Whether it meets the standard.
        steps: Each of the manual's steps, in the manual's order.
    """

    video: Path | None
    name: str
    group: str
    cycle: int
    start: float
    end: float
    idle_seconds: float | None
    result: Result
    steps: list[AuditedStep]

    @property
    def seconds(self) -> float | None:
        """The cycle time. It is None if a step is unsure, since the cycle's edges then are too."""
        is_sure = all(step.verdict is not Verdict.UNSURE for step in self.steps)
        return round(self.end - self.start, 3) if is_sure else None


class Audit(_Finding):
    """The verdicts on any number of cycles of one manual.

    Attributes:
        steps: The manual's steps, each with the standard that its fields and its words give.
        cycles: In order of video and time.
    """

    steps: list[Step]
    cycles: list[AuditedCycle]

    @property
    def pass_rate(self) -> float | None:
        """The share that passed of the cycles that passed or failed. None if there are none."""
        decided = [cycle.result for cycle in self.cycles if cycle.result is not Result.REVIEW]
        return decided.count(Result.PASS) / len(decided) if decided else None

    def as_dict(self, folder: Path | None = None) -> dict[str, Any]:
        """Return what `stepline audit --json` prints.

        Args:
            folder: The one that videos' paths are relative to. By default they are absolute.
        """
        keys = {"cycle": True, "start": True, "end": True, "result": True}
        steps = {"steps": {"__all__": {"number", "verdict", "seconds", "marks"}}}
        return {
            "cycles": [
                {
                    "video": cycle.video
                    and (link_name(cycle.video, folder) if folder else str(cycle.video))
                }
                | cycle.model_dump(mode="json", include={**keys, **steps})
                for cycle in self.cycles
            ]
        }

    def to_records(self) -> list[dict[str, Any]]:
        """Return a row of plain values for each cycle and step, as `pandas.DataFrame` takes them.

        Returns:
            The keys are `group`, `video` (its name), `cycle`, `result`, `step` (its number),
            `text`, `verdict`, `marks` (joined by commas), and `start`, `end` and `seconds`. Those
            three are None unless the step was done.
        """
        return [
            {"group": cycle.group, "video": cycle.name, "cycle": cycle.cycle}
            | {"result": cycle.result.value, "step": step.number, "text": printed.text}
            | {"verdict": step.verdict.value, "marks": ", ".join(step.marks)}
            | {
                key: getattr(step, key) if step.verdict is Verdict.DONE else None
                for key in ("start", "end", "seconds")
            }
            for cycle in self.cycles
            for step, printed in zip(cycle.steps, self.steps, strict=True)
        ]

    def __repr__(self) -> str:
        results = [cycle.result for cycle in self.cycles]
        counts = ", ".join(f"{results.count(result)} {result}" for result in Result)
        return f"<Audit of {counted(len(results), 'cycle')}: {counts}>"

    def __str__(self) -> str:
        return repr(self)
