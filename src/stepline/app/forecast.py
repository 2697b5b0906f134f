"""How far a job has come and how long it will still take, from the progress of its parts."""

import re
from enum import Enum
from typing import NamedTuple, Self


class Stage(Enum):
    """In the order in which they come, each with its words in the page."""

    MANUAL = "Reading the manual"
    VIDEO = "Reading the video"
    SPEECH = "Listening to the video"
    STEPS = "Looking at the steps"
    FRAMES = "Looking at the video"
    SCREEN_TEXT = "Reading the text on screen"
    FINISH = "Placing the steps"


# By how the description of a progress bar begins.
_STAGES = {
    "Reading the |Finding the step|Opening the pictures": Stage.MANUAL,
    "Decoding the video|Skimming|Checking likely": Stage.VIDEO,
    "Transcribing": Stage.SPEECH,
    "Encoding step": Stage.STEPS,
    r"Encoding \d": Stage.FRAMES,
    "Reading text": Stage.SCREEN_TEXT,
    "Placing|Checking the cycles": Stage.FINISH,
}
# A bar's own pace is trusted once it has run for this long.
_SETTLED_SECONDS = 2.0


class Workload(NamedTuple):
    """What a job's time depends on."""

    video_seconds: float
    pixels: float
    step_count: int
    may_need_transcribing: bool

    def usual_seconds(self) -> dict[Stage, float]:
        """As measured on two cores, at the default quality and with an empty cache."""
        frames = max(min(self.video_seconds * 2, 9 * self.step_count), self.video_seconds / 8)
        return {
            Stage.MANUAL: 0,
            Stage.VIDEO: 2 + min(self.pixels / 8e8, 5 + self.pixels / 4e9),
            Stage.SPEECH: self.video_seconds * 0.08 * self.may_need_transcribing,
            Stage.STEPS: 2 + 0.15 * self.step_count,
            Stage.FRAMES: 3 + 0.04 * frames,
            Stage.SCREEN_TEXT: 1,
            Stage.FINISH: 2,
        }


class _Bar(NamedTuple):
    began: float
    done_share: float = 0.0

    def at(self, done_share: float) -> Self:
        return self._replace(done_share=min(done_share, 1))


class Forecast:
    """All times are seconds on one clock, which the caller reads."""

    def __init__(self, now: float) -> None:
        self.stage: Stage | None = None
        self._began = self._stage_began = now
        self._usual: dict[Stage, float] = {}
        self._bar: _Bar | None = None
        self._description = ""
        self._done_share = 0.0

    def expect(self, workload: Workload) -> None:
        """Until this is called, there is no estimate."""
        self._usual = workload.usual_seconds()

    def note(self, description: str, done_share: float, now: float) -> None:
        """Take in the state of a progress bar. One that belongs to no stage changes nothing."""
        stage = next((_STAGES[start] for start in _STAGES if re.match(start, description)), None)
        if stage is None:
            return
        if stage is not self.stage:
            self._usual.pop(self.stage or Stage.MANUAL, None)
            # A stage that was passed over is in the cache, or is not needed.
            for earlier in list(Stage)[: list(Stage).index(stage)] if stage in _SURE else ():
                self._usual.pop(earlier, None)
            self.stage, self._stage_began = stage, now
        if self._bar is None or description != self._description:
            self._bar, self._description = _Bar(now), description
        self._bar = self._bar.at(done_share)

    def left_seconds(self, now: float) -> float | None:
        """The present bar goes on at its own pace, and the stages to come take their usual time."""
        if not self._usual and self.stage in (None, Stage.MANUAL):
            return None
        in_stage = self._usual.get(self.stage or Stage.MANUAL, 0) - (now - self._stage_began)
        if (bar := self._bar) and bar.done_share and now - bar.began > _SETTLED_SECONDS:
            in_bar = (now - bar.began) * (1 / bar.done_share - 1)
            # The frames take one bar for each encoder, and the later ones are not known yet.
            in_stage = max(in_bar, in_stage) if self.stage is Stage.FRAMES else in_bar
        later = sum(seconds for stage, seconds in self._usual.items() if stage is not self.stage)
        return max(in_stage, 1) + later

    def done_share(self, now: float) -> float:
        """It never falls, though the estimate may grow."""
        if (left := self.left_seconds(now)) is not None:
            self._done_share = max(self._done_share, 1 - left / (now - self._began + left))
        return self._done_share


# Sentences are encoded before the speech and after it, so STEPS says nothing of what is over.
_SURE = set(Stage) - {Stage.STEPS}
