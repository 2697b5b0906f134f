"""The one way from a video and a manual to a timeline."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from stepline._arrays import Floats
from stepline._cache import Cache
from stepline._files import StrPath
from stepline._progress import showing_progress
from stepline.encoders.features import encode_frames, encode_pictures, encode_texts
from stepline.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder
from stepline.encoders.protocol import Encoder
from stepline.errors import InputError
from stepline.grounding import priors
from stepline.grounding.arrays import align_arrays, as_matrix
from stepline.grounding.decoder import aligned_step, decode
from stepline.grounding.evidence import Cue, combine_cues
from stepline.grounding.guesses import guessed_timeline
from stepline.manual import Manual, Step, require_step_count
from stepline.manuals import check_pictures, read_manual
from stepline.media.sampling import Cells, divide_into_cells, sampling_period_seconds
from stepline.media.scan import ScannedVideo, scan_video
from stepline.media.video import check_video
from stepline.timeline import Span, Timeline, Video


@dataclass(frozen=True)
class Alignment:
    """A timeline with what it was decoded from. `evidence` is [steps, cells]."""

    timeline: Timeline
    video: ScannedVideo
    cells: Cells
    evidence: Floats

    def best_frame_times(self) -> list[float | None]:
        """For each step, the moment of its best span that looks most like it."""
        middles = (self.cells.edges[:-1] + self.cells.edges[1:]) / 2

        def best_time(span: Span, evidence: Floats) -> float:
            is_inside = (span.start < middles) & (middles < span.end)
            # A trained model's span can be shorter than a cell.
            is_inside[np.abs(middles - (span.start + span.end) / 2).argmin()] = True
            return float(self.cells.sample_times[np.where(is_inside, evidence, -np.inf).argmax()])

        return [
            best_time(step.spans[0], evidence) if step.spans else None
            for step, evidence in zip(self.timeline.steps, self.evidence, strict=True)
        ]


def align(
    video: StrPath,
    manual: Manual | StrPath,
    *,
    encoders: Sequence[Encoder | StrPath] | None = None,
    model: StrPath | None = None,
    device: str = "auto",
    cache: bool = True,
    progress: bool = True,
) -> Timeline:
    """Find when each step of a manual happens in a video. Writes nothing but the cache.

    Args:
        video: Any video file that FFmpeg reads.
        manual: A `Manual`, or anything that `read_manual` reads.
        encoders: Hugging Face names, model folders or `Encoder` objects. The default is SigLIP 2,
            joined by DINOv2 if the manual has pictures.
        model: A run folder from `train`. It names its own encoders; `encoders` can only say where
            those same models are now.
        device: `cpu`, `cuda`, `cuda:N`, `mps`, or `auto` for the fastest one present.
        cache: Whether results are looked up and kept in the cache.
        progress: Whether progress is shown on standard error.

    Raises:
        InputError: The video, the manual or an argument cannot be used.
        ModelError: An encoder cannot be downloaded or loaded.
    """
    with showing_progress(progress):
        return run_alignment(Path(video), manual, encoders, device, cache, model).timeline


def align_features(
    video_rows: ArrayLike,
    step_rows: ArrayLike,
    seconds_per_row: float = 1.0,
    *,
    model: StrPath | None = None,
) -> Timeline:
    """Place M steps in a video of T rows. No encoder is loaded.

    Args:
        video_rows: [T, D]. Row t covers the time from t to t + 1 times `seconds_per_row`.
        step_rows: [M, D] in the same space, in the manual's order.
        seconds_per_row: The rows' stride.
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
        return align_arrays(video, steps, seconds_per_row)
    from stepline._trained import guess_from_arrays

    return guessed_timeline(
        Video(duration=len(video) * seconds_per_row),
        [Step(number=number) for number in range(1, len(steps) + 1)],
        guess_from_arrays(Path(model), video, steps, seconds_per_row),
    )


def run_alignment(
    video_path: Path,
    manual: Manual | StrPath,
    encoders: Sequence[Encoder | StrPath] | None = None,
    device: str = "auto",
    use_cache: bool = True,
    model: StrPath | None = None,
) -> Alignment:
    """`align`, keeping the evidence. Both inputs are checked before any encoder is touched."""
    check_video(video_path)
    if isinstance(manual, Manual):
        check_pictures(manual, "the manual")
    else:
        manual = read_manual(manual, cache=use_cache)
    cache = Cache.open(use_cache)
    if isinstance(encoders, str | os.PathLike):
        encoders = [encoders]
    if model is not None:
        return _run_trained(video_path, manual, Path(model), encoders or [], device, cache)
    chosen = _choose_encoders(encoders, manual, device, cache)

    video = scan_video(video_path, cache)
    duration, step_count = video.changes.duration_seconds, len(manual.steps)
    cells = divide_into_cells(video.changes, sampling_period_seconds(duration, step_count))
    cues = _cues(video, cells, manual, chosen, cache)
    evidence = combine_cues(cues, step_count, len(cells.sample_times))
    spans = decode(evidence, cells.edges, priors.cut_log_odds(cells) + priors.pause_log_odds(cells))
    timeline = Timeline(
        video=Video(path=video_path.resolve(), duration=round(duration, 6)),
        steps=[aligned_step(*step) for step in zip(manual.steps, spans, strict=True)],
    )
    return Alignment(timeline, video, cells, evidence)


def _run_trained(
    video_path: Path,
    manual: Manual,
    run: Path,
    encoders: Sequence[Encoder | StrPath],
    device: str,
    cache: Cache,
) -> Alignment:
    from stepline._trained import TrainedAligner, middle_evidence

    sources = [own for own in encoders if isinstance(own, str | os.PathLike)]
    if len(sources) < len(encoders):
        raise InputError("encoders", "with a model these must be names or folders")
    aligner = TrainedAligner(run, manual, sources, device, cache)
    video = scan_video(video_path, cache)
    guesses, cells = aligner.guess(video)
    described = Video(path=video_path.resolve(), duration=round(video.changes.duration_seconds, 6))
    timeline = guessed_timeline(described, manual.steps, guesses)
    return Alignment(timeline, video, cells, middle_evidence(guesses, cells))


def _choose_encoders(
    sources: Sequence[Encoder | StrPath] | None, manual: Manual, device: str, cache: Cache
) -> list[Encoder]:
    """The encoders that can read something in this manual."""
    has_pictures = any(step.image for step in manual.steps)
    if sources is None:
        sources = DEFAULT_ENCODERS if has_pictures else DEFAULT_ENCODERS[:1]
    encoders = [
        PretrainedEncoder(source, device, cache)
        if isinstance(source, str | os.PathLike)
        else source
        for source in sources
    ]
    useful = [encoder for encoder in encoders if has_pictures or encoder.reads_text]
    if not useful:
        raise InputError("encoders", "none of them can read this manual; sentences need SigLIP")
    return useful


def _cues(
    video: ScannedVideo, cells: Cells, manual: Manual, encoders: list[Encoder], cache: Cache
) -> list[Cue]:
    texts = {index: step.text for index, step in enumerate(manual.steps) if step.text}
    pictures = {index: step.image for index, step in enumerate(manual.steps) if step.image}
    # Sentences first: their tower is the largest, and is gone before the others load.
    text_rows = [
        encode_texts(list(texts.values()), encoder, cache) if texts and encoder.reads_text else None
        for encoder in encoders
    ]
    frame_rows = encode_frames(video, cells.sample_times, encoders, cache)
    cues = []
    for encoder, sentences, frames in zip(encoders, text_rows, frame_rows, strict=True):
        if sentences is not None:
            cues.append(Cue(True, np.array(list(texts)), sentences, frames))
        if pictures:
            rows = encode_pictures(list(pictures.values()), encoder, cache)
            cues.append(Cue(False, np.array(list(pictures)), rows, frames))
    return cues
