"""The decoder on features that the caller made."""

import math

import numpy as np
from numpy.typing import ArrayLike

from stepline._arrays import Floats
from stepline.errors import InputError
from stepline.grounding import priors
from stepline.grounding.decoder import aligned_step, decode
from stepline.grounding.evidence import standard_similarities, unit_rows
from stepline.manual import Step
from stepline.media.sampling import Changes, divide_into_cells
from stepline.timeline import Span, Timeline, Video

# Rows cost nothing to look at, so cells are finer than for a video.
_CELLS_PER_STEP = 16
_MIN_CELLS, _MAX_CELLS = 256, 900
_NATS_PER_NOVELTY = 0.7


def align_arrays(video: Floats, steps: Floats, seconds_per_row: float) -> Timeline:
    """Place `steps` [M, D] in a `video` [T, D] of the same space, with no training."""
    if video.shape[1] != steps.shape[1]:
        widths = f"{video.shape[1]} columns like video_rows, got {steps.shape[1]}"
        raise InputError("step_rows", f"expected {widths}")
    video, steps = (matrix / (np.abs(matrix).max() or 1) for matrix in (video, steps))

    # Everything is decoded in rows, so the stride changes the times and nothing else.
    rows = unit_rows(video)
    differences = np.linalg.norm(np.diff(rows, axis=0, prepend=rows[:1]), axis=1) / 2
    wanted = np.clip(_CELLS_PER_STEP * len(steps), _MIN_CELLS, max(_MAX_CELLS, 6 * len(steps)))
    changes = Changes(len(rows), np.arange(len(rows), dtype=float), differences)
    cells = divide_into_cells(changes, math.ceil(len(rows) / wanted))
    edges, kept = np.unique(np.ceil(cells.edges), return_index=True)
    cell_rows = np.add.reduceat(rows, edges[:-1].astype(int)) / np.diff(edges)[:, None]

    boundaries = priors.cut_log_odds(cells)[kept] + _NATS_PER_NOVELTY * _novelty(cell_rows)
    spans = decode(standard_similarities(steps, cell_rows), edges, boundaries)
    return Timeline(
        video=Video(duration=len(rows) * seconds_per_row),
        steps=[
            aligned_step(Step(number=number), [_scaled(span, seconds_per_row) for span in own])
            for number, own in enumerate(spans, 1)
        ],
    )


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


def _novelty(cell_rows: Floats) -> Floats:
    """[T + 1] how much the features change at each edge, in standard deviations."""
    centred = unit_rows(cell_rows - cell_rows.mean(axis=0))
    change = 1 - (centred[1:] * centred[:-1]).sum(axis=1)
    if len(change):
        change = (change - change.mean()) / (change.std() + 1e-6)
    return np.pad(np.minimum(change, 4), 1)


def _scaled(span: Span, seconds_per_row: float) -> Span:
    start, end = span.start * seconds_per_row, span.end * seconds_per_row
    return Span(start=start, end=end, confidence=span.confidence)
