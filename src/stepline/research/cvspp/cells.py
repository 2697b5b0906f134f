"""Divides a clip into M cells, and converts between spans of cells and seconds."""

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
        """[n + 1] the edges of the cells."""
        return np.linspace(self.clip.start, self.clip.end, len(self.rows) + 1)

    def seconds(self, first: int, last: int) -> Interval:
        """The start and end in seconds of the cells `first` to `last`, inclusive."""
        return float(self.edges_seconds[first]), float(self.edges_seconds[last + 1])

    def cells_at(self, times: Floats) -> Integers:
        """The cell of each time."""
        return np.searchsorted(self.edges_seconds[1:-1], times, side="right")

    def nearest_span(self, window: Interval) -> tuple[int, int]:
        """The first and last cell of the span that has the highest IoU with `window`."""
        # The best span's ends lie within one cell of the window's ends.
        near = self.cells_at(np.array(window))[:, None] + np.arange(-1, 2)
        ends = np.meshgrid(*near.clip(0, len(self.rows) - 1), indexing="ij")
        firsts, lasts = (grid[ends[0] <= ends[1]] for grid in ends)
        spans = np.stack([self.edges_seconds[firsts], self.edges_seconds[lasts + 1]], axis=1)
        best = pairwise_ious(np.array([window]), spans).argmax()
        return int(firsts[best]), int(lasts[best])


def cut_cells(video_rows: Floats, seconds_per_row: float, clip: Clip, count: int) -> Cells:
    """Average the clip's rows of `video_rows` [T, D] into at most `count` equal cells."""
    first = min(max(int(clip.start / seconds_per_row), 0), len(video_rows) - 1)
    rows = video_rows[first : max(round(clip.end / seconds_per_row), first + 1)]
    edges = np.round(np.linspace(0, len(rows), min(count, len(rows)) + 1)).astype(int)
    sums = np.add.reduceat(rows, edges[:-1], dtype=np.float32)
    return Cells(clip, sums / np.diff(edges)[:, None].astype(np.float32))
