"""The samples, the losses and the loop."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from stepline._support.arrays import Floats
from stepline._support.progress import progress_bar
from stepline.alignment.decoding.pins import Pin, Pins, pin_marks
from stepline.alignment.evidence import Evidence, covered_shares
from stepline.alignment.model.inputs import Inputs, at_model_rate, make_inputs
from stepline.alignment.model.network import Network, Output, layer_shapes
from stepline.timeline.metrics import Interval
from tools.default_model.generated import generate
from tools.default_model.recorded import Recording, draw_recorded

_RECORDED_SHARE, _PINNED_SHARE = 0.5, 0.25
_BATCH_SIZE, _WARM_UP_UPDATES = 4, 30
_LEARNING_RATE = 4e-3
_ITERATION_WEIGHTS = (0.3, 0.3, 1.0)
_BOUNDARY_WEIGHT, _PRESENCE_WEIGHT, _TRUST_WEIGHT = 1.5, 0.2, 0.1


class Sample(NamedTuple):
    """Evidence at the model's rate, with the true spans and some of them as pins."""

    evidence: Evidence
    truth: list[list[Interval]]
    pins: Pins


def draw_samples(recordings: Sequence[Recording], random: Generator) -> Iterator[Sample]:
    """New ones without end."""
    while True:
        is_recorded = recordings and random.random() < _RECORDED_SHARE
        evidence, truth = draw_recorded(recordings, random) if is_recorded else generate(random)
        count = random.integers(1, 5) * (random.random() < _PINNED_SHARE)
        pinned = random.permutation(len(truth))[: min(count, len(truth) - 1)].tolist()
        pins = {step: _pin(truth[step], random) for step in pinned}
        yield Sample(at_model_rate(evidence), truth, pins)


def random_weights(random: Generator) -> dict[str, Floats]:
    """Outputs start small, so that each layer begins close to doing nothing."""
    weights = {}
    for name, shape in layer_shapes().items():
        scale = 0.2 if name.endswith((".out", ".step", ".gate", ".cell_out")) else 0.8
        weights[name] = random.normal(0, scale / shape[0] ** 0.5, shape).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(shape[1], np.float32)
    return weights


def fit_network(
    first: dict[str, Floats], source: Iterator[Sample], sample_count: int
) -> dict[str, Floats]:
    """Weights for `Network`, starting from the `first`."""
    weights = {name: torch.tensor(array, requires_grad=True) for name, array in first.items()}
    network, updates = Network(weights, torch), max(sample_count // _BATCH_SIZE, 1)
    is_wide = {name: tensor.ndim == 2 and min(tensor.shape) > 2 for name, tensor in weights.items()}
    wide, others = (
        [weights[name] for name in weights if is_wide[name] == wanted] for wanted in (True, False)
    )
    optimisers = [
        torch.optim.Muon(wide, _LEARNING_RATE, 0.03, 0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _LEARNING_RATE, weight_decay=0),
    ]
    with progress_bar(f"Learning from {sample_count} samples", updates) as report:
        for update in range(updates):
            for _ in range(_BATCH_SIZE):
                (_loss(network, next(source)) / _BATCH_SIZE).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
            share = min((update + 1) / _WARM_UP_UPDATES, 1 - update / updates)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _LEARNING_RATE * share
                optimiser.step()
                optimiser.zero_grad()
            report(update + 1)
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _pin(spans: list[Interval], random: Generator) -> Pin:
    if spans and random.random() < 0.25:
        return Pin(moments=(random.uniform(*spans[0]),))
    return Pin(tuple(spans))


def _loss(network: Network, sample: Sample) -> Tensor:
    inputs, edges = make_inputs(sample.evidence), sample.evidence.bins.edges
    marks = pin_marks(sample.pins, len(sample.truth), edges)
    targets = [
        torch.tensor(target, dtype=torch.float32) for target in _targets(sample, inputs, marks)
    ]
    losses = [_iteration_loss(output, Output(*targets)) for output in network(inputs, marks)]
    return torch.stack(losses) @ torch.tensor(_ITERATION_WEIGHTS)


def _targets(sample: Sample, inputs: Inputs, marks: Floats) -> Output:
    edges = sample.evidence.bins.edges
    shown = covered_shares(sample.truth, edges)
    probabilities = np.vstack([(1 - shown.sum(axis=0)).clip(min=0), shown]) * (marks >= 0)
    probabilities /= probabilities.sum(axis=0).clip(min=1e-6)
    # Every step counts the same in a score, so the bins of a short one count for more.
    lengths = np.append(1, shown @ inputs.shares).clip(0.2, 5)
    probabilities *= lengths[:, None] ** -0.25 * inputs.shares / inputs.shares.sum()
    changes = np.zeros(len(edges))
    for seconds in (boundary for spans in sample.truth for span in spans for boundary in span):
        changes[np.abs(edges - seconds).argmin()] = 1
    plain, cover = inputs.cue_values[..., 0], inputs.cue_values[..., -1] * shown.T
    trusts = (plain * cover).sum(axis=(1, 2)) / (cover.sum(axis=(1, 2)) + 1)
    return Output(probabilities.T, changes[:-1], shown.any(axis=1), trusts)


def _iteration_loss(output: Output, target: Output) -> Tensor:
    return (
        -(target.logits * output.logits.log_softmax(dim=1)).sum()
        + _BOUNDARY_WEIGHT
        * binary_cross_entropy_with_logits(output.changes[1:], target.changes[1:])
        + _PRESENCE_WEIGHT * binary_cross_entropy_with_logits(output.presences, target.presences)
        + _TRUST_WEIGHT * smooth_l1_loss(output.trusts, target.trusts)
    )
