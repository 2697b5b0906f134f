"""Aligning features that the caller made."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.alignment.constants import BINS_PER_STEP, FEW_BINS, LEAST_BINS_PER_STEP, MAX_ROW_BINS
from stepline.alignment.cycles.rates import first_guess_seconds
from stepline.alignment.evidence import Evidence, Example, View
from stepline.alignment.examples import example_cycles, example_spans
from stepline.alignment.inference import decode
from stepline.alignment.pinning import CycleCount, GivenPins, read_cycle_count, read_pins
from stepline.alignment.trained import NOT_WITH_A_RUN, ONE_CYCLE_WITH_A_RUN, open_run
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.core import require_step_count
from stepline.media.sampling import Bins, Changes, divide_into_bins
from stepline.timeline import Cue, Cycle, Timeline, Video
from stepline.timeline.cycles import split_cycles
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_truth

if TYPE_CHECKING:
    from stepline.alignment.cycles.search import CycleSearch


def align_features(
    video_rows: ArrayLike,
    step_rows: ArrayLike,
    seconds_per_row: float = 1.0,
    *,
    examples: Sequence[tuple[ArrayLike, Timeline | StrPath]] = (),
    pins: GivenPins | None = None,
    model: StrPath | None = None,
    cycles: CycleCount = "auto",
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
        cycles: How often the video goes through the steps, or `"auto"` to find that out.

    Raises:
        InputError: An array has the wrong shape, is empty or holds a value that is not finite.
    """
    video, steps = as_matrix(video_rows, "video_rows"), as_matrix(step_rows, "step_rows")
    if not 0 < seconds_per_row < math.inf:
        raise InputError("seconds_per_row", f"expected a positive number, got {seconds_per_row}")
    require_step_count(len(steps), "step_rows")
    checked = read_pins(pins, len(steps), len(video) * seconds_per_row)
    count, found = read_cycle_count(cycles), list[Cycle]()
    if model is None:
        known = [(as_matrix(rows, "examples"), truth) for rows, truth in examples]
        for name, rows in [("step_rows", steps), *(("examples", rows) for rows, _ in known)]:
            if rows.shape[1] != video.shape[1]:
                widths = f"{video.shape[1]} columns like video_rows, got {rows.shape[1]}"
                raise InputError(name, f"expected {widths}")
        guides = [one for pair in known for one in _examples(*pair, len(steps), seconds_per_row)]
        evidence, found = divided_rows(video, steps, guides, count, seconds_per_row)
    elif examples:
        raise InputError("model", NOT_WITH_A_RUN)
    elif count not in (None, 1):
        raise InputError("cycles", ONE_CYCLE_WITH_A_RUN)
    else:
        run = open_run(model, (), "cpu", Cache(None))
        evidence = run.watch_features(video, steps, seconds_per_row)
    numbered = [Step(number=number) for number in range(1, len(steps) + 1)]
    decoding = decode(evidence, checked, cycles=found).tightened()
    return decoding.timeline(Video(duration=evidence.bins.edges[-1]), numbered)


def divided_rows(
    video: Floats,
    steps: Floats,
    examples: list[Example],
    count: int | None = None,
    seconds_per_row: float = 1,
    search: "CycleSearch | None" = None,
) -> tuple[Evidence, list[Cycle]]:
    """`array_evidence` with enough bins, and its cycles unless there is just one."""
    # PyTorch takes seconds to import, and most commands never align.
    from stepline.alignment.cycles.search import CycleSearch

    seconds = len(video) * seconds_per_row

    def gather(cycle_seconds: float) -> Evidence:
        evidence = array_evidence(video, steps, seconds_per_row, seconds / cycle_seconds)
        return replace(evidence, examples=examples)

    guess = first_guess_seconds(seconds, [example.spans for example in examples], count)
    return (search or CycleSearch()).sample_and_divide(gather, guess, count)


def _examples(
    rows: Floats, truth: Timeline | StrPath, step_count: int, seconds_per_row: float
) -> Iterator[Example]:
    """One for a single take, and one for each of a few cycles of a shift."""
    timeline = read_truth(truth)
    parts = split_cycles(timeline)
    for index in example_cycles(timeline):
        spans, first, end = example_spans(parts[index], step_count, "examples"), 0, len(rows)
        if parts[1:]:
            [cycle] = parts[index].cycles
            first = min(int(cycle.start / seconds_per_row), len(rows) - 1)
            end = math.ceil(cycle.end / seconds_per_row)
        edges, embeddings, _ = array_example(rows[first:end], spans, seconds_per_row)
        yield Example.of(edges + first * seconds_per_row, embeddings, spans)


def array_evidence(
    video: Floats, steps: Floats, seconds_per_row: float = 1, cycle_count: float = 1
) -> Evidence:
    """For `video` [T, D] and `steps` [M, D] of the same space, with bins for so many cycles."""
    bins, rows = binned_rows(video, len(steps), seconds_per_row, cycle_count)
    view = View(Cue.PICTURE, np.arange(len(steps)), steps / (np.abs(steps).max() or 1), rows)
    return Evidence(len(steps), bins, [rows], [view])


def array_example(
    video: Floats, spans: list[list[Interval]], seconds_per_row: float = 1
) -> Example:
    """From its rows [T, D], and each step's spans."""
    wanted = min(max(BINS_PER_STEP * len(spans), FEW_BINS // 2), MAX_ROW_BINS)
    bins, rows = _bins(video, wanted, seconds_per_row)
    return Example(bins.edges, [rows], spans)


def binned_rows(
    video: Floats, step_count: int, seconds_per_row: float, cycle_count: float = 1
) -> tuple[Bins, Floats]:
    """Time bins of whole rows of `video` [N, D], and their means [T, D].

    There are twice as many as the model sees at once, for when the task fills only a part.
    """
    ceiling = max(MAX_ROW_BINS, (LEAST_BINS_PER_STEP + 1) * step_count)
    wanted = min(2 * max(BINS_PER_STEP * step_count, FEW_BINS), ceiling)
    return _bins(video, round(wanted * max(cycle_count, 1)), seconds_per_row)


def _bins(video: Floats, wanted: int, seconds_per_row: float) -> tuple[Bins, Floats]:
    rows = unit_rows(video / (np.abs(video).max() or 1))
    differences = np.linalg.norm(np.diff(rows, axis=0, prepend=rows[:1]), axis=1) / 2
    changes = Changes(len(rows), np.arange(len(rows), dtype=float), differences)
    bins = divide_into_bins(changes, changes.times[:: math.ceil(len(rows) / wanted)])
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
