"""Fitting the model's last two layers, so that what they give are probabilities.

Both are regressions with a dozen weights, and are solved outright.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from stepline._support.progress import progress_bar
from stepline.alignment.decoding.pins import Pins
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.doubt import Confidence, Match
from stepline.alignment.model.network import AlignmentModel
from stepline.alignment.reading import Reading
from stepline.timeline.metrics import Interval, span_ious
from tools.default_model.pairs import Pair
from tools.default_model.samples import Material

# A set's pairs are much alike, so its right ones count as this many together, as do its wrong ones.
_PAIRS_PER_SET = 20


def fit_confidence(model: AlignmentModel, held_back: Material, sample_count: int) -> Confidence:
    """On new samples, from real data that the model has not learnt from.

    A real run's proposals take the place of the imitated ones.
    """
    random = np.random.default_rng(1)
    judged: list[tuple[Tensor, bool]] = []
    with progress_bar("Calibrating confidence", sample_count) as report:
        for done in range(sample_count):
            evidence, truth, pins = held_back.draw(random)
            if evidence.proposals is None:
                judged += _judged_spans(model, evidence, truth.spans, pins)
            report(done + 1)
    for video in held_back.proposed:
        judged += _judged_spans(model, video.evidence, video.spans, {})
    features, outcomes = zip(*judged, strict=True)
    layer, rows = Confidence(), torch.stack(features)
    regress(layer, lambda: layer(rows)[:, 0], outcomes, torch.ones(len(rows)))
    return layer


def fit_match(pairs: Sequence[Pair]) -> Match:
    """As if right and wrong manuals were equally common."""
    groups = [(pair.manual_set, pair.is_right) for pair in pairs]
    counts = Counter(groups)
    weights = torch.tensor([_PAIRS_PER_SET / counts[group] for group in groups])
    judges = [torch.tensor([fit.judge for fit in pair.fits]) for pair in pairs]
    measures = [torch.tensor([fit.measures for fit in pair.fits]).float() for pair in pairs]
    layer, padded = Match(), (pad_sequence(judges, True, -1), pad_sequence(measures, True))
    regress(layer, lambda: layer(*padded), [pair.is_right for pair in pairs], weights)
    return layer


def _judged_spans(
    model: AlignmentModel, evidence: Evidence, truth: list[list[Interval]], pins: Pins
) -> Iterator[tuple[Tensor, bool]]:
    """The features of each span that no pin gave, and whether it is right."""
    reading = Reading(model, evidence, pins)
    for step, spans in enumerate(truth):
        for placement in [] if step in pins and pins[step].spans else reading.placements[step]:
            start, end = reading.edges[list(placement[:2])]
            is_right = max(span_ious([(start, end)], [spans]), default=0) >= 0.5
            yield reading.confidence_features(step, placement), is_right


def regress(
    layer: nn.Module, log_odds: Callable[[], Tensor], outcomes: Sequence[bool], weights: Tensor
) -> None:
    """Under a standard normal prior about the layer's first weights."""
    targets, first = (
        torch.tensor(outcomes).float(),
        nn.utils.parameters_to_vector(layer.parameters()),
    )
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = binary_cross_entropy_with_logits(log_odds(), targets, weights, reduction="sum")
        total += (
            nn.utils.parameters_to_vector(layer.parameters()) - first.detach()
        ).square().sum() / 2
        total.backward()
        return total.detach()

    optimiser.step(loss)
    layer.requires_grad_(False)
