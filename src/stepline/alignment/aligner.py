"""The public ways to align, which check their arguments before any model is touched."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline._support.progress import showing_progress
from stepline._support.quality import Quality, effort_of
from stepline.alignment.arrays import align_arrays, as_matrix
from stepline.alignment.edits import PinChanges, carry_over, edited_pins, with_pins_as_edits
from stepline.alignment.examples import example_spans, read_example
from stepline.alignment.pinning import GivenPins, read_pins
from stepline.alignment.result import Alignment, described_video, with_stills
from stepline.alignment.zero_shot import Aligner
from stepline.errors import InputError
from stepline.features.encoders.protocol import Encoder
from stepline.manual import Manual, Step
from stepline.manual.core import require_step_count
from stepline.manual.readers import check_pictures, read_manual
from stepline.media.scan import scan_video
from stepline.media.subtitles import read_subtitles
from stepline.media.video import check_video
from stepline.research.grounders.predictions import predicted_timeline
from stepline.timeline import Timeline, Video
from stepline.timeline.same_video import is_same_video

if TYPE_CHECKING:
    from stepline.research.inference.aligner import TrainedAligner

_logger = logging.getLogger(__name__)

_SAME_LENGTH_SECONDS = 0.05
_NOT_WITH_A_RUN = "a trained run takes no examples, pins or subtitles; leave out one or the other"


def align(
    video: StrPath,
    manual: Manual | StrPath,
    *,
    examples: Sequence[Timeline | StrPath] = (),
    pins: GivenPins | None = None,
    subtitles: StrPath | None = None,
    encoders: Sequence[Encoder | StrPath] | None = None,
    model: StrPath | None = None,
    quality: Quality = "balanced",
    device: str = "auto",
    cache: bool = True,
    progress: bool = True,
) -> Timeline:
    """Find when each step of a manual happens in a video. Writes nothing but the cache.

    Args:
        video: Any video file that FFmpeg reads.
        manual: A `Manual`, or anything that `read_manual` reads.
        examples: Corrected timelines of other videos of this manual.
        pins: By step number: a moment in seconds, `(start, end)`, a list of spans, or `"absent"`.
        subtitles: A file to use in place of those beside or inside the video, and of its speech.
        encoders: Hugging Face names, model folders or `Encoder` objects. The default is SigLIP 2,
            joined by DINOv2 if there are pictures or examples.
        model: A run folder from `train`. It names its own encoders; `encoders` can only say where
            those same models are now.
        quality: `fast`, `balanced` or `best`. A trained run always works as it was trained.
        device: `cpu`, `cuda`, `cuda:N`, `mps`, or `auto` for the fastest one present.
        cache: Whether results are looked up and kept in the cache.
        progress: Whether progress is shown on standard error.

    Raises:
        InputError: The video, the manual or an argument cannot be used.
        ModelError: An encoder cannot be downloaded or loaded.
    """
    with showing_progress(progress):
        check_video(Path(video))
        job = Job(manual, Settings(examples, encoders, model, device, cache, quality))
        return with_pins_as_edits(job.run(Path(video), pins, subtitles).timeline, pins)


def align_features(
    video_rows: ArrayLike,
    step_rows: ArrayLike,
    seconds_per_row: float = 1.0,
    *,
    examples: Sequence[tuple[ArrayLike, Timeline | StrPath]] = (),
    pins: GivenPins | None = None,
    model: StrPath | None = None,
) -> Timeline:
    """Place M steps in a video of T rows. No encoder is loaded.

    Args:
        video_rows: [T, D]. Row t covers the time from t to t + 1 times `seconds_per_row`.
        step_rows: [M, D] in the same space, in the manual's order.
        seconds_per_row: The rows' stride.
        examples: Other videos' rows, at the same stride, each with its true times as for `score`.
        pins: As for `align`.
        model: A run folder from `train`. The arrays are then like those that it was trained on,
            and need not share a space.

    Raises:
        InputError: An array has the wrong shape, is empty or holds a value that is not finite.
    """
    video, steps = as_matrix(video_rows, "video_rows"), as_matrix(step_rows, "step_rows")
    if not 0 < seconds_per_row < math.inf:
        raise InputError("seconds_per_row", f"expected a positive number, got {seconds_per_row}")
    require_step_count(len(steps), "step_rows")
    if model is None:
        known = [
            (as_matrix(rows, "examples"), example_spans(truth, len(steps), "examples"))
            for rows, truth in examples
        ]
        checked = read_pins(pins, len(steps), len(video) * seconds_per_row)
        return align_arrays(video, steps, seconds_per_row, known, checked)
    if examples or pins:
        raise InputError("model", _NOT_WITH_A_RUN)
    from stepline.research.inference.aligner import predict_from_arrays

    return predicted_timeline(
        Video(duration=len(video) * seconds_per_row),
        [Step(number=number) for number in range(1, len(steps) + 1)],
        predict_from_arrays(Path(model), video, steps, seconds_per_row),
    )


@dataclass(frozen=True)
class Settings:
    """The arguments of `align` that hold for every video."""

    examples: Sequence[Timeline | StrPath] = ()
    encoders: Sequence[Encoder | StrPath] | None = None
    model: StrPath | None = None
    device: str = "auto"
    use_cache: bool = True
    quality: str = "balanced"
    pages: str | None = None
    password: str | None = None


class Job:
    """A manual, read and checked, to align any number of videos with."""

    def __init__(self, manual: Manual | StrPath, settings: Settings) -> None:
        if isinstance(settings.encoders, str | os.PathLike):
            settings = replace(settings, encoders=[settings.encoders])
        if isinstance(settings.examples, str | os.PathLike | Timeline):
            settings = replace(settings, examples=[settings.examples])
        self._effort, self._manual_path = effort_of(settings.quality), None
        if isinstance(manual, Manual):
            check_pictures(manual, "the manual")
        else:
            self._manual_path = Path(manual).resolve()
            manual = read_manual(
                manual, pages=settings.pages, password=settings.password, cache=settings.use_cache
            )
        self.manual, self._settings, self._cache = manual, settings, Cache.open(settings.use_cache)
        self._examples = [
            read_example(example, manual, self._cache) for example in settings.examples
        ]

    def run(
        self, path: Path, pins: GivenPins | None = None, subtitles: StrPath | None = None
    ) -> Alignment:
        """`align`, keeping the evidence."""
        check_video(path)
        read_pins(pins, len(self.manual.steps))
        passages = None if subtitles is None else read_subtitles(Path(subtitles))
        if self._settings.model is None:
            return self.aligner.align(path, pins, passages)
        if pins or passages or self._examples:
            raise InputError("--model", _NOT_WITH_A_RUN)
        from stepline.research.inference.aligner import middle_evidence

        trained, video = self._trained, scan_video(path, self._cache)
        predictions, bins = trained.predict(video)
        timeline = predicted_timeline(described_video(video), self.manual.steps, predictions)
        return Alignment(
            with_stills(timeline, bins, middle_evidence(predictions, bins)), video, None
        )

    def run_again(
        self,
        path: Path,
        earlier: Timeline | None,
        earlier_file: Path,
        changes: PinChanges,
        subtitles: StrPath | None = None,
    ) -> Alignment:
        """`run`, keeping the edits in an `earlier` timeline of this video."""
        carried = carry_over(self.manual, earlier, earlier_file)
        carried = carried.without_times({*changes.pins, *changes.unpinned})
        job, takes_pins = self, self._settings.model is None
        if carried.manual != self.manual:
            is_recounted = len(carried.manual.steps) != len(self.manual.steps)
            if is_recounted and self._examples:
                _logger.warning(
                    "%s: its steps were mended, so the examples are not used", earlier_file
                )
            job = Job(
                carried.manual,
                replace(self._settings, examples=()) if is_recounted else self._settings,
            )
        kept_pins = edited_pins(carried.earlier) if takes_pins else {}
        alignment = job.run(path, {**kept_pins, **changes.pins}, subtitles)
        timeline = with_pins_as_edits(carried.restore(alignment.timeline, takes_pins), changes.pins)
        return replace(
            alignment, timeline=timeline.model_copy(update={"manual": self._manual_path})
        )

    def first_of(self, timelines: Sequence[Timeline], video: Path) -> Timeline | None:
        """The first that `is_of` this video, without hashing the video again for each."""
        digest = self._cache.digest(video) if timelines else None
        possible = (timeline for timeline in timelines if timeline.video.sha256 in (None, digest))
        return next((timeline for timeline in possible if self.is_of(timeline, video)), None)

    def is_of(self, timeline: Timeline, video: Path) -> bool:
        """Whether its times hold for this video, which may have been copied or renamed since."""
        if not is_same_video(timeline.video, video, self._cache):
            return False
        if timeline.video.sha256 is not None:
            return True
        seconds = scan_video(video, self._cache, self._effort).changes.duration_seconds
        return abs(timeline.video.duration - seconds) < _SAME_LENGTH_SECONDS

    @cached_property
    def aligner(self) -> Aligner:
        """The one that needs no training."""
        own = self._settings
        return Aligner(
            self.manual, own.encoders, own.device, self._cache, self._effort, self._examples
        )

    @cached_property
    def _trained(self) -> "TrainedAligner":
        from stepline.research.inference.aligner import TrainedAligner

        own, given = self._settings, self._settings.encoders or []
        sources = [source for source in given if isinstance(source, str | os.PathLike)]
        if len(sources) < len(given):
            raise InputError("encoders", "with a model these must be names or folders")
        return TrainedAligner(Path(own.model or ""), self.manual, sources, own.device, self._cache)
