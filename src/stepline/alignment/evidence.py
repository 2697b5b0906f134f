"""All that is known of a video and a manual before any step is placed."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline.media.sampling import Bins, merge_bins
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval


class View(NamedTuple):
    """Some steps and all bins in one space.

    Attributes:
        steps: [K] the indices of the steps that have a row.
        step_rows: [K, D].
        bin_rows: [T, D].
    """

    cue: Cue
    steps: Integers
    step_rows: Floats
    bin_rows: Floats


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
        edges: [N + 1] of its bins.
        embeddings: [N, D] for each of the encoders in `Evidence.embeddings`.
    """

    edges: Floats
    embeddings: list[Floats]
    spans: list[list[Interval]]


@dataclass(frozen=True)
class Evidence:
    """`embeddings` holds the bins' rows [T, D] for each picture encoder."""

    step_count: int
    bins: Bins
    embeddings: list[Floats]
    views: list[View]
    mentions: list[Mentions] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    def until(self, bin_count: int) -> Self:
        """As if the video ended after that many bins."""
        return replace(
            self,
            bins=self.bins.until(bin_count),
            embeddings=[rows[:bin_count] for rows in self.embeddings],
            views=[own._replace(bin_rows=own.bin_rows[:bin_count]) for own in self.views],
        )

    def merged(self, bin_count: int) -> Self:
        """With about that many bins, each the mean of those that it replaces."""
        bins, firsts = merge_bins(self.bins, bin_count)
        sizes = np.diff(firsts, append=len(self.bins.sample_times))[:, None]

        def mean(rows: Floats) -> Floats:
            return np.add.reduceat(rows, firsts) / sizes

        return replace(
            self,
            bins=bins,
            embeddings=[mean(unit_rows(rows)) for rows in self.embeddings],
            views=[own._replace(bin_rows=mean(own.bin_rows)) for own in self.views],
        )


def covered_shares(spans: list[list[Interval]], edges: Floats) -> Floats:
    """[M, T] the share of each bin that each step's spans cover."""
    shares = np.zeros((len(spans), len(edges) - 1))
    for row, own in zip(shares, spans, strict=True):
        for start, end in own:
            row += np.diff(np.clip(edges, start, end))
    return np.minimum(shares / np.diff(edges), 1)
