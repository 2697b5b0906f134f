"""Steps from what is said: the spans that are expected to match the most true steps."""

from collections.abc import Callable, Sequence

import numpy as np

from stepline._support.arrays import Floats
from stepline.drafting.network import NarrationModel
from stepline.drafting.sketch import Sketch
from stepline.drafting.transcript import Transcript
from stepline.media.captions import Passage
from stepline.timeline import Cue

BIN_SECONDS = 2.5
# A shorter video has shorter steps, and a longer one longer steps, than the model has met.
_BIN_COUNTS = (40, 480)
# What a span's chance must exceed. For the best F1 that is a little above half the F1.
_SPAN_PRICE = 0.24


def narrated_steps(
    said: Sequence[Passage],
    duration_seconds: float,
    embed: Callable[[Sequence[str]], Floats],
    model: NarrationModel,
) -> list[Sketch]:
    """In order, and without texts. `embed` gives the default text encoder's vectors, or zeros."""
    count = int(np.clip(round(duration_seconds / BIN_SECONDS), *_BIN_COUNTS))
    edges = np.linspace(0, duration_seconds, count + 1)
    transcript = Transcript.of(said, duration_seconds, embed)
    features = transcript.features(edges, model.sentence_probes.numpy(), model.word_probes.numpy())
    chances, times = model.chances(features), edges.tolist()
    return [
        Sketch(times[first], times[end], Cue.SPEECH, float(chances[first, end - first - 1]))
        for first, end in best_spans(chances - _SPAN_PRICE)
    ]


def best_spans(gains: Floats) -> list[tuple[int, int]]:
    """The first and end bins of the disjoint spans with the highest sum of `gains` [T, lengths]."""
    count = len(gains)
    totals, lengths = np.zeros(count + 1), np.zeros(count, int)
    for first in reversed(range(count)):
        own = gains[first, : count - first]
        options = np.append(totals[first + 1], own + totals[first + 1 : first + 1 + len(own)])
        totals[first], lengths[first] = options.max(), options.argmax()
    spans, first = [], 0
    while first < count:
        spans += [(first, first + int(lengths[first]))] * bool(lengths[first])
        first += max(int(lengths[first]), 1)
    return spans
