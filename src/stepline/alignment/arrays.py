"""Aligning features that the caller made."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.alignment.decoding.pins import Pins
from stepline.alignment.evidence import Evidence, Example, View
from stepline.alignment.examples import example_spans
from stepline.alignment.inference import decode
from stepline.alignment.model.prediction import Model
from stepline.alignment.pinning import GivenPins, read_pins
from stepline.alignment.trained import NOT_WITH_A_RUN, open_run
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.core import require_step_count
from stepline.media.sampling import Bins, Changes, divide_into_bins
from stepline.timeline import Cue, Timeline, Video
from stepline.timeline.metrics import Interval

# Rows are already encoded, so bins are finer than for a video.
_BINS_PER_STEP, _EXAMPLE_BINS_PER_STEP = 16, 10
_MIN_BINS, _MAX_BINS = 256, 900


def align_features(
    video_rows: ArrayLike,
    step_rows: ArrayLike,
    seconds_per_row: float = 1.0,
    *,
    examples: Sequence[tuple[ArrayLike, Timeline | StrPath]] = (),
    pins: GivenPins | None = None,
    model: StrPath | None = None,
) -> Timeline:
    """Find when each step happens, from features that you made. No encoder is loaded.

    Args:
        video_rows: The video's features [T, D]. Row t covers the time from t to t + 1
            times `seconds_per_row`.
        step_rows: The steps' features [M, D] in the same space, in the manual's order.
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
        raise InputError("model", NOT_WITH_A_RUN)
    return open_run(model, (), "cpu", Cache(None)).align_features(video, steps, seconds_per_row)


def align_arrays(
    video: Floats,
    steps: Floats,
    seconds_per_row: float,
    examples: Sequence[tuple[Floats, list[list[Interval]]]],
    pins: Pins,
    model: Model | None = None,
) -> Timeline:
    """Place `steps` [M, D] in a `video` [T, D] of the same space, with no training."""
    for name, rows in [("step_rows", steps), *(("examples", rows) for rows, _ in examples)]:
        if rows.shape[1] != video.shape[1]:
            widths = f"{video.shape[1]} columns like video_rows, got {rows.shape[1]}"
            raise InputError(name, f"expected {widths}")
    evidence = array_evidence(video, steps)
    edges = seconds_per_row * evidence.bins.edges
    times = seconds_per_row * evidence.bins.sample_times
    known = [array_example(rows, spans) for rows, spans in examples]
    evidence = replace(
        evidence,
        bins=replace(evidence.bins, sample_times=times, edges=edges),
        examples=[example._replace(edges=seconds_per_row * example.edges) for example in known],
    )
    numbered = [Step(number=number) for number in range(1, len(steps) + 1)]
    return decode(evidence, pins, model=model).timeline(Video(duration=edges[-1]), numbered)


def array_evidence(video: Floats, steps: Floats) -> Evidence:
    """For `video` [T, D] and `steps` [M, D]. Times are in rows."""
    wanted = np.clip(_BINS_PER_STEP * len(steps), _MIN_BINS, max(_MAX_BINS, 6 * len(steps)))
    bins, rows = _bins(video, wanted)
    view = View(Cue.PICTURE, np.arange(len(steps)), steps / (np.abs(steps).max() or 1), rows)
    return Evidence(len(steps), bins, [rows], [view])


def array_example(video: Floats, spans: list[list[Interval]]) -> Example:
    """From its rows [T, D], and each step's spans. Its edges are in rows."""
    bins, rows = _bins(video, min(max(_EXAMPLE_BINS_PER_STEP * len(spans), 64), _MAX_BINS))
    return Example(bins.edges, [rows], spans)


def _bins(video: Floats, wanted: int) -> tuple[Bins, Floats]:
    """Bins of whole rows, and their means."""
    rows = unit_rows(video / (np.abs(video).max() or 1))
    differences = np.linalg.norm(np.diff(rows, axis=0, prepend=rows[:1]), axis=1) / 2
    changes = Changes(len(rows), np.arange(len(rows), dtype=float), differences)
    bins = divide_into_bins(changes, math.ceil(len(rows) / wanted))
    edges, kept = np.unique(np.ceil(bins.edges), return_index=True)
    middles = (edges[:-1] + edges[1:]) / 2
    means = np.add.reduceat(rows, edges[:-1].astype(int)) / np.diff(edges)[:, None]
    return Bins(middles, edges, bins.cut_strengths[kept], bins.stillness[kept]), means


def as_matrix(values: ArrayLike, name: str) -> Floats:
    """The argument called `name` as finite rows and columns."""
    try:
        matrix = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(name, f"expected an array of numbers ({error})") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(name, f"expected rows and columns, got the shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        row = np.flatnonzero(~np.isfinite(matrix).all(axis=1))[0]
        raise InputError(name, f"row {row} holds a value that is not finite")
    return matrix
