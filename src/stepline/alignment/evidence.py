"""The input of alignment: a video's and a manual's embeddings, and what is said or written."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline.media.sampling import Bins, merge_bins
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval


class View(NamedTuple):
    """Embeddings of K steps and of all T time bins in one space, for one cue.

    Attributes:
        steps: [K] the indices of the steps that have an embedding.
        step_rows: [K, D] their embeddings.
        bin_rows: [T, D] the bins' embeddings.
    """

    cue: Cue
    steps: Integers
    step_rows: Floats
    bin_rows: Floats


class Mentions(NamedTuple):
    """How P passages of speech or on-screen text match M steps.

    Attributes:
        times: [P, 2] the start and end of each passage, in seconds.
        meanings: [P, M] cosines of sentence embeddings. NaN for a step without text.
        numbers: [P, M] 1 where the passage names the step by its number.
    """

    cue: Cue
    times: Floats
    meanings: Floats
    numbers: Floats


class Example(NamedTuple):
    """Another video of the same manual, whose `spans` for each step are known.

    Attributes:
        edges: [N + 1] the edges of its time bins, in seconds.
        embeddings: [N, D] for each of the encoders in `Evidence.embeddings`.
    """

    edges: Floats
    embeddings: list[Floats]
    spans: list[list[Interval]]


@dataclass(frozen=True)
class Evidence:
    """Everything that the decoder knows about one video and one manual.

    Attributes:
        bins: The video's T time bins.
        embeddings: The bins' embeddings [T, D] from each picture encoder.
        views: The steps and the bins in shared spaces, for each visual cue and encoder.
        mentions: Matches with the speech and with on-screen text.
        examples: Labelled videos of the same manual.
    """

    step_count: int
    bins: Bins
    embeddings: list[Floats]
    views: list[View]
    mentions: list[Mentions] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    def until(self, bin_count: int) -> Self:
        """The evidence as if the video ended after `bin_count` bins."""
        return replace(
            self,
            bins=self.bins.until(bin_count),
            embeddings=[rows[:bin_count] for rows in self.embeddings],
            views=[view._replace(bin_rows=view.bin_rows[:bin_count]) for view in self.views],
        )

    def merged(self, bin_count: int) -> Self:
        """The evidence pooled into about `bin_count` bins, by averaging neighbours."""
        bins, firsts = merge_bins(self.bins, bin_count)
        sizes = np.diff(firsts, append=len(self.bins.sample_times))[:, None]

        def mean(rows: Floats) -> Floats:
            return np.add.reduceat(rows, firsts) / sizes

        return replace(
            self,
            bins=bins,
            embeddings=[mean(unit_rows(rows)) for rows in self.embeddings],
            views=[view._replace(bin_rows=mean(view.bin_rows)) for view in self.views],
        )


def covered_shares(spans: list[list[Interval]], edges: Floats) -> Floats:
    """[M, T] the share of each bin that each step's spans cover."""
    shares = np.zeros((len(spans), len(edges) - 1))
    for row, step_spans in zip(shares, spans, strict=True):
        for start, end in step_spans:
            row += np.diff(np.clip(edges, start, end))
    return np.minimum(shares / np.diff(edges), 1)
