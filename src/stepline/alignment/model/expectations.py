"""Where each step is expected and for how long: by the manual, or by example videos."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.evidence import Example


class Expectations(NamedTuple):
    """For M steps.

    Attributes:
        places: [M] their middles, as shares of the video.
        lengths: [M] as shares of the mean step.
        shown_shares: [M] of the examples, how many show them. 1 without examples.
        pace: How much longer the video is than the examples, as a logarithm.
    """

    places: Floats
    lengths: Floats
    shown_shares: Floats
    pace: float


def expect(step_count: int, examples: list[Example], seconds: float) -> Expectations:
    """An even split, or the examples' medians. A step that they skip stays by its neighbours."""
    steps = np.arange(step_count)
    seen: dict[int, list[tuple[float, float]]] = {}
    for example in examples:
        for step, spans in enumerate(example.spans):
            if spans:
                start, end = np.array(max(spans, key=np.ptp)) / example.edges[-1]
                seen.setdefault(step, []).append(((start + end) / 2, (end - start) * step_count))
    if not seen:
        return Expectations((steps + 0.5) / step_count, np.ones(step_count), np.ones(step_count), 0)
    known = sorted(seen)
    places, known_lengths = np.array([np.median(seen[step], axis=0) for step in known]).T
    lengths = np.full(step_count, np.median(known_lengths))
    lengths[known] = known_lengths
    shown = np.array([len(seen.get(step, ())) for step in range(step_count)]) / len(examples)
    pace = np.log(seconds / np.median([example.edges[-1] for example in examples]))
    return Expectations(np.interp(steps, known, places), lengths.clip(0.05, 8), shown, pace)
