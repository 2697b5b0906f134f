"""Aligning features that the caller made."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.alignment.constants import BINS_PER_STEP, FEW_BINS, LEAST_BINS_PER_STEP, MAX_ROW_BINS
from stepline.alignment.evidence import Evidence, Example, View
from stepline.alignment.examples import example_spans
from stepline.alignment.inference import decode
from stepline.alignment.pinning import GivenPins, read_pins
from stepline.alignment.trained import NOT_WITH_A_RUN, open_run
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.core import require_step_count
from stepline.media.sampling import Bins, Changes, divide_into_bins
from stepline.timeline import Cue, Timeline, Video
from stepline.timeline.metrics import Interval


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
    checked = read_pins(pins, len(steps), len(video) * seconds_per_row)
    if model is None:
        known = [
            (as_matrix(rows, "examples"), example_spans(truth, len(steps), "examples"))
            for rows, truth in examples
        ]
        for name, rows in [("step_rows", steps), *(("examples", rows) for rows, _ in known)]:
            if rows.shape[1] != video.shape[1]:
                widths = f"{video.shape[1]} columns like video_rows, got {rows.shape[1]}"
                raise InputError(name, f"expected {widths}")
        evidence = array_evidence(video, steps, seconds_per_row)
        evidence.examples.extend(array_example(*example, seconds_per_row) for example in known)
    elif examples:
        raise InputError("model", NOT_WITH_A_RUN)
    else:
        run = open_run(model, (), "cpu", Cache(None))
        evidence = run.watch_features(video, steps, seconds_per_row)
    numbered = [Step(number=number) for number in range(1, len(steps) + 1)]
    return decode(evidence, checked).timeline(Video(duration=evidence.bins.edges[-1]), numbered)


def array_evidence(video: Floats, steps: Floats, seconds_per_row: float = 1) -> Evidence:
    """For `video` [T, D] and `steps` [M, D] of the same space."""
    bins, rows = binned_rows(video, len(steps), seconds_per_row)
    view = View(Cue.PICTURE, np.arange(len(steps)), steps / (np.abs(steps).max() or 1), rows)
    return Evidence(len(steps), bins, [rows], [view])


def array_example(
    video: Floats, spans: list[list[Interval]], seconds_per_row: float = 1
) -> Example:
    """From its rows [T, D], and each step's spans."""
    wanted = min(max(BINS_PER_STEP * len(spans), FEW_BINS // 2), MAX_ROW_BINS)
    bins, rows = _bins(video, wanted, seconds_per_row)
    return Example(bins.edges, [rows], spans)


def binned_rows(video: Floats, step_count: int, seconds_per_row: float) -> tuple[Bins, Floats]:
    """Time bins of whole rows of `video` [N, D], and their means [T, D].

    There are twice as many as the model sees at once, for when the task fills only a part.
    """
    ceiling = max(MAX_ROW_BINS, (LEAST_BINS_PER_STEP + 1) * step_count)
    return _bins(
        video, min(2 * max(BINS_PER_STEP * step_count, FEW_BINS), ceiling), seconds_per_row
    )


def _bins(video: Floats, wanted: int, seconds_per_row: float) -> tuple[Bins, Floats]:
    rows = unit_rows(video / (np.abs(video).max() or 1))
    differences = np.linalg.norm(np.diff(rows, axis=0, prepend=rows[:1]), axis=1) / 2
    changes = Changes(len(rows), np.arange(len(rows), dtype=float), differences)
    bins = divide_into_bins(changes, math.ceil(len(rows) / wanted))
    edges, kept = np.unique(np.ceil(bins.edges), return_index=True)
    middles = (edges[:-1] + edges[1:]) / 2
    means = np.add.reduceat(rows, edges[:-1].astype(int)) / np.diff(edges)[:, None]
    times = seconds_per_row * middles, seconds_per_row * edges
    return Bins(*times, bins.cut_strengths[kept], bins.stillness[kept]), means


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
