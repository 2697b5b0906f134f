"""How far a job has come and how long it will still take, from the progress of its parts."""

import re
from enum import IntEnum
from typing import NamedTuple

from stepline._support.quality import EFFORTS


class _Stage(IntEnum):
    """In the order in which they come. A long video is sampled twice, and so goes back."""

    START = 0
    MANUAL = 1
    VIDEO = 2
    STEPS = 3
    FIRST_LOOK = 4
    SPEECH = 5
    CLOSE_READING = 6
    FRAMES = 7
    SIGLIP_FRAMES = 8
    SCREEN_TEXT = 9
    FINISH = 10


# How the description of its progress bar begins, and its words in the page.
_STAGES = {
    _Stage.MANUAL: ("Reading the |Finding the step|Opening the pictures", "Reading the manual"),
    _Stage.VIDEO: ("Decoding the video|Skimming", "Reading the video"),
    _Stage.SPEECH: ("Transcribing", "Listening to the video"),
    _Stage.STEPS: ("Encoding step", "Looking at the steps"),
    _Stage.CLOSE_READING: ("Decoding between", "Reading the video closely"),
    _Stage.FRAMES: (r"Encoding \d(?!.*siglip)", "Looking at the video"),
    _Stage.SIGLIP_FRAMES: (r"Encoding \d", "Looking at the video"),
    # Its bars are those of the frames, but come before a skimmed video's close reading.
    _Stage.FIRST_LOOK: ("$", "Taking a first look"),
    _Stage.SCREEN_TEXT: ("Reading text", "Reading the text on screen"),
    _Stage.FINISH: ("Placing|Checking the cycles", "Placing the steps"),
}
# The usual pace counts as if it had been seen for this long.
_PRIOR_SECONDS = 8.0
# A bar's own pace is trusted once it has run for this long.
_SETTLED_SECONDS = 3.0


class Workload(NamedTuple):
    """What a job's time depends on. `pixels` are those of all frames."""

    video_seconds: float
    pixels: float
    step_count: int
    may_need_transcribing: bool


def _usual_seconds(work: Workload) -> dict[_Stage, float]:
    """Roughly, on two cores, at the default quality and with an empty cache."""
    is_skimmed = work.pixels > EFFORTS["balanced"].decoded_pixels
    return {
        _Stage.VIDEO: 3 + work.pixels / (1e10 if is_skimmed else 4e8),
        _Stage.FIRST_LOOK: (2 + 0.2 * work.step_count) * is_skimmed,
        _Stage.CLOSE_READING: work.pixels / 3e9 * is_skimmed,
        _Stage.SPEECH: 0.05 * work.video_seconds * work.may_need_transcribing,
        _Stage.STEPS: 2 + 0.05 * work.step_count,
        _Stage.FRAMES: 0.04 * max(9 * work.step_count, work.video_seconds / 8),
        _Stage.SIGLIP_FRAMES: 0.13 * max(4 * work.step_count, 48),
        _Stage.SCREEN_TEXT: 2,
        _Stage.FINISH: 3,
    }


class Forecast:
    """The work that is left takes its usual time, scaled by the pace of the work that is done.

    All times are seconds on one clock, which the caller reads.
    """

    def __init__(self) -> None:
        self._usual: dict[_Stage, float] = {}
        self._stage, self._stage_share, self._earlier_seconds = _Stage.START, 0.0, 0.0
        self._description, self._bar_began, self._bar_share = "", 0.0, 0.0
        self._began = self._done_share = 0.0
        self._awaits_close_reading = False

    @property
    def activity(self) -> str:
        """What the job is doing, in plain words."""
        if self._is_downloading:
            return f"{self._description}, which is needed only the first time"
        return _STAGES[self._stage][1] if self._stage else "Starting"

    @property
    def _is_downloading(self) -> bool:
        return self._description.startswith("Downloading")

    def expect(self, workload: Workload, now: float) -> None:
        """Until this is called, there is no estimate."""
        self._usual, self._began = _usual_seconds(workload), now

    def note(self, description: str, done_share: float, now: float) -> None:
        """Take in the state of a progress bar."""
        if description != self._description:
            # A download says nothing of this computer's pace.
            self._began += (now - self._bar_began) * self._is_downloading
            self._description, self._bar_began = description, now
        self._bar_share = min(done_share, 1)
        stage = next((one for one in _STAGES if re.match(_STAGES[one][0], description)), None)
        if stage is None:
            return
        # The steps' words are read again, to compare them with those that are said or shown.
        if stage is _Stage.STEPS and self._stage > stage:
            stage = _Stage.FINISH if self._stage >= _Stage.SCREEN_TEXT else self._stage
        if stage in (_Stage.VIDEO, _Stage.CLOSE_READING):
            self._awaits_close_reading = description.startswith("Skimming")
        elif stage in (_Stage.FRAMES, _Stage.SIGLIP_FRAMES) and self._awaits_close_reading:
            stage = _Stage.FIRST_LOOK
        if stage is not self._stage:
            self._earlier_seconds += self._usual.get(self._stage, 0)
            self._stage, self._stage_share = stage, 0
        self._stage_share = max(self._stage_share, self._bar_share)

    def left_seconds(self, now: float) -> float | None:
        """None while it cannot be told."""
        if not self._usual or self._is_downloading:
            return None
        usual = self._usual.get(self._stage, 0)
        done = self._earlier_seconds + usual * self._stage_share
        pace = (now - self._began + _PRIOR_SECONDS) / (done + _PRIOR_SECONDS)
        in_stage = pace * usual * (1 - self._stage_share)
        if self._bar_share and now - self._bar_began > _SETTLED_SECONDS:
            in_stage = (now - self._bar_began) * (1 / self._bar_share - 1)
        later = sum(seconds for stage, seconds in self._usual.items() if stage > self._stage)
        return max(in_stage + pace * later, 1)

    def done_share(self, now: float) -> float:
        """It never falls, though the estimate may grow."""
        if (left := self.left_seconds(now)) is not None:
            self._done_share = max(self._done_share, 1 - left / (now - self._began + left))
        return self._done_share
