"""A clip as M cells: their features, and spans of cells as seconds and back."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers
from stepline.research.cvspp.episodes import Clip
from stepline.timeline.metrics import Interval, pairwise_ious


class Cells(NamedTuple):
    """`rows` [n, D] for n equal parts of `clip`. n is M, or less if the clip has fewer rows."""

    clip: Clip
    rows: Floats

    @property
    def edges_seconds(self) -> Floats:
        """[n + 1]."""
        return np.linspace(self.clip.start, self.clip.end, len(self.rows) + 1)

    def seconds(self, first: int, last: int) -> Interval:
        """The time of a closed span of cells."""
        return float(self.edges_seconds[first]), float(self.edges_seconds[last + 1])

    def cells_at(self, times: Floats) -> Integers:
        """The cell of each time."""
        return np.searchsorted(self.edges_seconds[1:-1], times, side="right")

    def nearest_span(self, window: Interval) -> tuple[int, int]:
        """The closed span of cells that overlaps `window` best."""
        # Each of its ends lies within a cell of the window's own.
        near = self.cells_at(np.array(window))[:, None] + np.arange(-1, 2)
        ends = np.meshgrid(*near.clip(0, len(self.rows) - 1), indexing="ij")
        firsts, lasts = (own[ends[0] <= ends[1]] for own in ends)
        spans = np.stack([self.edges_seconds[firsts], self.edges_seconds[lasts + 1]], axis=1)
        best = pairwise_ious(np.array([window]), spans).argmax()
        return int(firsts[best]), int(lasts[best])


def cut_cells(video_rows: Floats, seconds_per_row: float, clip: Clip, count: int) -> Cells:
    """Each cell is the mean of its share of the clip's rows, from `video_rows` [T, D]."""
    first = min(max(int(clip.start / seconds_per_row), 0), len(video_rows) - 1)
    rows = video_rows[first : max(round(clip.end / seconds_per_row), first + 1)]
    edges = np.round(np.linspace(0, len(rows), min(count, len(rows)) + 1)).astype(int)
    sums = np.add.reduceat(rows, edges[:-1], dtype=np.float32)
    return Cells(clip, sums / np.diff(edges)[:, None].astype(np.float32))
