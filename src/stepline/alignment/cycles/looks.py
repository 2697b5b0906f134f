"""One look of the cycle finder at some evidence, at the rate that suits its cycles."""

import math
from typing import NamedTuple

import numpy as np
import torch

from stepline.alignment import constants
from stepline.alignment.cycles.division import Scores, divide
from stepline.alignment.cycles.inputs import make_inputs
from stepline.alignment.cycles.network import PHASES, CycleFinder
from stepline.alignment.cycles.rates import at_bin_count
from stepline.alignment.evidence import Evidence, extent
from stepline.errors import InputError
from stepline.timeline import Cycle

_CLOSER = 2.5


class Look(NamedTuple):
    """The cycles that the finder sees at one rate, and whether they have too few bins."""

    cycles: list[Cycle]
    is_too_coarse: bool


def look_for_cycles(evidence: Evidence, finder: CycleFinder, count: int | None = None) -> Look:
    """At the coarsest rate that shows them, or else at that of the evidence."""
    seconds, present = np.ptp(evidence.bins.edges), len(evidence.bins.sample_times)
    if count and present < PHASES * count:
        raise InputError("cycles", f"this video is too short to show {count} cycles")
    wanted: float = constants.FIRST_LOOK_BINS
    if count:
        wanted = constants.CYCLE_BINS * count
    elif evidence.examples:
        length = np.median([np.ptp(extent(example.spans)) for example in evidence.examples])
        wanted = constants.CYCLE_BINS * max(seconds / length, 0.5)
    while True:
        seen = at_bin_count(evidence, round(wanted))
        scores = read_bins(seen, finder)
        busy = np.maximum(1 - np.exp(scores.phases[:, 0]), scores.brief)
        is_too_coarse = scores.brief.sum() > constants.MAX_BRIEF_SHARE * busy.sum()
        if count or not is_too_coarse or seen is evidence:
            times = seen.bins.edges[np.array(divide(scores, count), int).reshape(-1, 2)].round(6)
            return Look([Cycle(start=start, end=end) for start, end in times], is_too_coarse)
        wanted *= _CLOSER


@torch.no_grad()
def read_bins(evidence: Evidence, finder: CycleFinder) -> Scores:
    """The finder's output for every bin. It reads a chunk at a time, so memory stays small."""
    count, margin = len(evidence.bins.sample_times), constants.CHUNK_MARGIN_BINS
    chunk_count = max(math.ceil((count - 2 * margin) / (constants.CHUNK_BINS - 2 * margin)), 1)
    firsts = np.linspace(0, max(count - constants.CHUNK_BINS, 0), chunk_count).round().astype(int)
    totals, weights = np.zeros((count, PHASES + 4)), np.zeros((count, 1))
    for first in firsts:
        end = min(first + constants.CHUNK_BINS, count)
        channels, look_alikes = map(torch.from_numpy, make_inputs(evidence.between(first, end)))
        output = finder(channels[None].float(), look_alikes[None])
        parts = [output.phases.log_softmax(-1), output.bounds, output.is_brief.sigmoid()[..., None]]
        # Where chunks overlap, the one that has more context counts for more.
        weight = (
            np.minimum(np.arange(1, end - first + 1), np.arange(end - first, 0, -1))[:, None] ** 2
        )
        totals[first:end] += weight * torch.cat(parts, dim=-1)[0].numpy()
        weights[first:end] += weight
    means = totals / weights
    return Scores(means[:, :-3], means[:, -3:-1], means[:, -1])
