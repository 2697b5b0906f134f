"""Forward-backward in a semi-Markov model, as a layer that gradients pass through.

A path divides the video's T bins among S states. The first M states are the steps, which last for
a segment of up to D bins that is scored as a whole. Any other state lasts one bin, and may follow
itself. `states.py` says what the states mean.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from stepline._support.arrays import Floats

# Scores are cut off here, which keeps products far from where floats underflow, and are slow.
IMPOSSIBLE = -300.0
_RESCALE_EVERY_BINS = 2
_NUDGE_NATS = 1e-4


class Scores(NamedTuple):
    """The scores of a path's parts, which add up. The same shapes hold their probabilities.

    Attributes:
        bins: [T, S] of a bin being in a state.
        segments: [T, D, M] of a step lasting from bin t to bin t + d.
        transitions: [S + 1, S + 1] from the row's state to the column's. The last row is the
            video's start, and the last column its end.
    """

    bins: Tensor
    segments: Tensor
    transitions: Tensor


def posterior(scores: Scores) -> Scores:
    """How often each part is expected in a path, if paths are as likely as exp(their score)."""
    return Scores(*_Marginals.apply(*scores))  # type: ignore[no-untyped-call]


class _Marginals(torch.autograd.Function):
    """Marginals are the gradient of the log total, so their Jacobian is symmetric.

    Its product with a vector is therefore a finite difference along that vector, which costs one
    more pass (Domke, "Implicit differentiation by perturbation", 2010).
    """

    @staticmethod
    def forward(context: Any, *scores: Tensor) -> tuple[Tensor, ...]:
        context.scores = [part.numpy(force=True) for part in scores]
        context.marginals = _marginals(*context.scores)
        return tuple(torch.from_numpy(part).to(scores[0].dtype) for part in context.marginals)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        step = _NUDGE_NATS / max(1e-12, *(float(part.abs().max()) for part in gradients))
        pairs = zip(context.scores, gradients, strict=True)
        nudged = _marginals(
            *(part.astype(float) + step * gradient.numpy() for part, gradient in pairs)
        )
        return tuple(
            torch.from_numpy((after - before) / step).to(gradients[0].dtype)
            for after, before in zip(nudged, context.marginals, strict=True)
        )


def _marginals(bins: Floats, segments: Floats, transitions: Floats) -> list[Floats]:
    """In doubles. With many steps the segments are large, so they are changed in place."""
    longest, step_count = segments.shape[1:]
    bins, transitions = bins.astype(float), transitions.astype(float)
    bins = np.maximum(bins - bins.max(axis=1, keepdims=True), IMPOSSIBLE / 6)
    totals = np.pad(bins[:, :step_count].cumsum(axis=0), ((1, 0), (0, 0)))
    segments = np.add(segments, _at_segment_ends(totals, longest), order="C")
    segments -= totals[:-1, None]
    odds = np.where(transitions > IMPOSSIBLE, np.exp(transitions), 0)
    (reached, begun), (onward, finished) = _sweep(np.exp(bins), segments, odds)
    # The backward sweep ran in reversed time, where a state's end is its beginning.
    onward, finished = onward[::-1], finished[::-1]
    log_total = begun[-1, -1]

    segments += begun[:-1, None, :step_count]
    segments += _at_segment_ends(finished[:, :step_count], longest)
    segments -= log_total
    spans = _exp(segments)
    starts = _exp(begun[:-1, :-1] + onward[:-1, :-1] - log_total)
    ends = _exp(reached[1:, :-1] + finished[1:, :-1] - log_total)
    occupancy = starts
    under_way = (starts - ends)[:, :step_count].cumsum(axis=0)
    occupancy[:, :step_count] = (under_way + ends[:, :step_count]).clip(min=0)
    peaks = reached.max(axis=1, keepdims=True)
    counts = odds * (np.exp(reached - peaks).T @ np.exp((onward + peaks - log_total).clip(max=600)))
    return [occupancy, spans, counts]


def _sweep(bins: Floats, segments: Floats, transitions: Floats) -> Floats:
    """Both directions at once, from the odds of `bins` and `transitions`, and the segments' logs.

    Returns [2, 2, T + 1, S + 1]: for each direction, the log totals of the paths up to each edge at
    which a state has just ended, and at which it begins.
    """
    bin_count, longest, step_count = segments.shape
    others = np.stack([bins, bins[::-1]], axis=1)[..., step_count:]
    transitions = np.stack([transitions, transitions.T])
    padded = np.zeros((longest - 1 + bin_count, longest, step_count))
    (odds := padded[longest - 1 :])[:] = segments
    _exp(odds)
    # In both directions: the segments that end with each bin, the longest first.
    earlier = sliding_window_view(padded, longest, 0)
    endings = earlier[:, ::-1].diagonal(axis1=1, axis2=3).swapaxes(1, 2), odds[::-1, ::-1]

    ended, begun = np.zeros((2, bin_count + 1, 2, 1, transitions.shape[1]))
    recent = np.zeros((2, longest + bin_count, step_count))
    log_scales = np.zeros((bin_count + 1, 2, 1, 1))
    ended[0, ..., -1] = 1
    np.matmul(ended[0], transitions, out=begun[0])
    for index in range(bin_count):
        now, window = ended[index + 1], recent[:, index : index + longest]
        window[:, -1] = begun[index, :, 0, :step_count]
        for direction, ending in enumerate(endings):
            np.einsum(
                "dm,dm->m", window[direction], ending[index], out=now[direction, 0, :step_count]
            )
        np.multiply(begun[index, :, 0, step_count:-1], others[index], out=now[:, 0, step_count:-1])
        if index % _RESCALE_EVERY_BINS == 0:
            scale = now.max(axis=2, keepdims=True)
            now /= scale
            window /= scale
            log_scales[index + 1] = np.log(scale)
        np.matmul(now, transitions, out=begun[index + 1])
    with np.errstate(divide="ignore"):
        logs = np.log(np.stack([ended, begun])) + log_scales.cumsum(axis=0)
    return logs[..., 0, :].transpose(2, 0, 1, 3)


def _at_segment_ends(values: Floats, longest: int) -> Floats:
    """[T, D, M] of `values` [T + 1, M] at each segment's end. Minus infinity past the video's."""
    padded = np.pad(values[1:], ((0, longest - 1), (0, 0)), constant_values=-np.inf)
    return sliding_window_view(padded, longest, axis=0).swapaxes(1, 2)


def _exp(logs: Floats) -> Floats:
    """In place, and zero where impossible. In doubles, PyTorch is far quicker at it than NumPy."""
    odds = torch.from_numpy(logs).clamp_(min=IMPOSSIBLE - 1).exp_()
    return torch.threshold_(odds, math.exp(IMPOSSIBLE), 0).numpy()
