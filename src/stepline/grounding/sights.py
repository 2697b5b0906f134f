"""All that is known of a video and a manual before any step is placed."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from stepline._arrays import Floats, Integers
from stepline.grounding.evidence import unit_rows
from stepline.grounding.metrics import Interval
from stepline.media.sampling import Cells, merge_cells
from stepline.timeline import Cue


class View(NamedTuple):
    """Some steps and all cells in one space.

    Attributes:
        steps: [K] the indices of the steps that have a row.
        step_rows: [K, D].
        cell_rows: [T, D].
    """

    cue: Cue
    steps: Integers
    step_rows: Floats
    cell_rows: Floats


class Mentions(NamedTuple):
    """P passages that are spoken or shown, against M steps.

    Attributes:
        times: [P, 2] the start and end of each.
        meanings: [P, M] cosines of sentence vectors, and NaN for a step without text.
        numbers: [P, M] 1 where it names a step by its number.
    """

    cue: Cue
    times: Floats
    meanings: Floats
    numbers: Floats


class Example(NamedTuple):
    """Another video of the same manual, whose `spans` for each step are known.

    Attributes:
        edges: [N + 1] of its cells.
        looks: [N, D] for each of the encoders in `Sights.looks`.
    """

    edges: Floats
    looks: list[Floats]
    spans: list[list[Interval]]


@dataclass(frozen=True)
class Sights:
    """`looks` holds the cells' rows [T, D] for each picture encoder."""

    step_count: int
    cells: Cells
    looks: list[Floats]
    views: list[View]
    mentions: list[Mentions] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    def until(self, cell_count: int) -> Self:
        """As if the video ended after that many cells."""
        return replace(
            self,
            cells=self.cells.until(cell_count),
            looks=[rows[:cell_count] for rows in self.looks],
            views=[own._replace(cell_rows=own.cell_rows[:cell_count]) for own in self.views],
        )

    def merged(self, cell_count: int) -> Self:
        """With about that many cells, each the mean of those that it replaces."""
        cells, firsts = merge_cells(self.cells, cell_count)
        sizes = np.diff(firsts, append=len(self.cells.sample_times))[:, None]

        def mean(rows: Floats) -> Floats:
            return np.add.reduceat(rows, firsts) / sizes

        return replace(
            self,
            cells=cells,
            looks=[mean(unit_rows(rows)) for rows in self.looks],
            views=[own._replace(cell_rows=mean(own.cell_rows)) for own in self.views],
        )


def covered_shares(spans: list[list[Interval]], edges: Floats) -> Floats:
    """[M, T] the share of each cell that each step's spans cover."""
    shares = np.zeros((len(spans), len(edges) - 1))
    for row, own in zip(shares, spans, strict=True):
        for start, end in own:
            row += np.diff(np.clip(edges, start, end))
    return np.minimum(shares / np.diff(edges), 1)
