"""The network, written once for NumPy and PyTorch, so that aligning need not import PyTorch.

It keeps a vector for each pair of a bin and a step, and works in iterations. In each it decides how
far to trust every cue, mixes along time and along the steps, and names each bin's step. Chains then
turn that into beliefs that respect order, against which the next iteration judges the cues.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from stepline._support.arrays import Floats
from stepline.alignment.model.chains import CHAIN_COUNT, chain_beliefs
from stepline.alignment.model.inputs import (
    BIN_CHANNELS,
    CUE_CHANNELS,
    CUES,
    NEARNESS_CHANNEL,
    PAIR_CHANNELS,
    STEP_MIXERS,
    TIME_MIXERS,
    Inputs,
)

_ITERATIONS, _BLOCKS_PER_ITERATION = 3, 2
_WIDTH, _HIDDEN_WIDTH, _CUE_WIDTH, _MIXED_WIDTH = 32, 48, 12, 4
_RULED_OUT_NATS = 40.0


class Output(NamedTuple):
    """One iteration's outputs, as arrays or tensors.

    Attributes:
        logits: [T, 1 + M] for background and each step.
        changes: [T] the log-odds of a boundary before each bin.
        presences: [M] the log-odds of each step being shown at all.
        trusts: [K] each cue's expected `plain` value inside the true spans.
    """

    logits: Any
    changes: Any
    presences: Any
    trusts: Any


def layer_shapes() -> dict[str, tuple[int, int]]:
    """The input and output widths of every linear layer, by its key in the weights file."""
    shapes = {"cells": (BIN_CHANNELS, _WIDTH), "pairs": (PAIR_CHANNELS + 2, _WIDTH)}
    shapes |= {"cue": (CUE_CHANNELS, _CUE_WIDTH), "kind": (len(CUES), _CUE_WIDTH)}
    for iteration in range(_ITERATIONS):
        shapes |= {
            f"{iteration}.judge": (4 * _CUE_WIDTH + len(CUES) + 1, _WIDTH),
            f"{iteration}.gate": (_WIDTH, _CUE_WIDTH + 1),
            f"{iteration}.evidence": (_CUE_WIDTH, _WIDTH),
            f"{iteration}.step": (_WIDTH, 1),
            f"{iteration}.cell": (2 * _WIDTH, _WIDTH),
            f"{iteration}.cell_out": (_WIDTH, 2),
            f"{iteration}.presence": (_WIDTH + 1, 1),
        }
        if iteration:
            shapes[f"{iteration}.beliefs"] = (5 * CHAIN_COUNT, _WIDTH)
        for name in (f"{iteration}.{block}" for block in range(_BLOCKS_PER_ITERATION)):
            mixed = (TIME_MIXERS + STEP_MIXERS) * _MIXED_WIDTH
            shapes |= {
                f"{name}.split": (_WIDTH, mixed + 4 * _MIXED_WIDTH),
                f"{name}.own": (_WIDTH + mixed, _HIDDEN_WIDTH),
                f"{name}.of_cell": (2 * _MIXED_WIDTH, _HIDDEN_WIDTH),
                f"{name}.of_step": (4 * _MIXED_WIDTH, _HIDDEN_WIDTH),
                f"{name}.out": (_HIDDEN_WIDTH, _WIDTH),
            }
    return shapes


class Network:
    """`weights` holds NAME and NAME.bias for each layer, in the arrays of `library`.

    Inside, channels come first, [C, T, M], so that every mixing is a product without a copy.
    """

    def __init__(self, weights: Mapping[str, Any], library: ModuleType = np) -> None:
        self._weights, self._library = weights, library

    def __call__(self, inputs: Inputs, marks: Floats) -> list[Output]:
        """Each iteration's output, the final one last. `marks` [1 + M, T] are from `pin_marks`."""
        linear, array = self._linear, self._channels_first
        pinned = np.stack([marks[1:].T > 0, marks[1:].T < 0], axis=-1, dtype=np.float32)
        state = linear("pairs", array(inputs.pair_values), array(pinned))
        state = state + linear("cells", array(inputs.bin_values))[..., None]
        kinds = array(np.eye(len(CUES))[[CUES.index(cue) for cue in inputs.cues]])
        values = array(inputs.cue_values)
        cues = (linear("cue", values) + linear("kind", kinds)[..., None, None]).clip(
            min=0
        ) * values[-1]
        ruled_out = array(_RULED_OUT_NATS * (marks < 0))

        outputs: list[Output] = []
        belief = inputs.pair_values[..., NEARNESS_CHANNEL]
        for iteration in range(_ITERATIONS):
            if outputs:
                belief, belief_features = self._beliefs(outputs[-1], inputs)
                state = state + linear(f"{iteration}.beliefs", belief_features)
            evidence, trusts = self._weigh(iteration, cues, kinds, belief)
            state = state + linear(f"{iteration}.evidence", evidence)
            for block in range(_BLOCKS_PER_ITERATION):
                state = state + self._mix(f"{iteration}.{block}", _normalised(state), inputs)
            outputs.append(self._output(iteration, _normalised(state), ruled_out, trusts))
        return outputs

    def _weigh(self, iteration: int, cues: Any, kinds: Any, belief: Floats) -> tuple[Any, Any]:
        """The cues [C, K, T, M] as one [C, T, M], and their trusts [K]."""
        width, count = cues.shape[:2]
        flat = cues.reshape(width, count, -1)
        where = self._array(((belief + 1e-6) / (belief + 1e-6).sum()).ravel())
        pooled = self._library.concatenate([flat.mean(axis=2), flat @ where])
        others = pooled.mean(axis=1, keepdims=True) - pooled
        counts = self._array(np.full((1, count), np.log(count)))
        judged = self._linear(f"{iteration}.judge", pooled, others, kinds, counts).clip(min=0)
        gates = self._linear(f"{iteration}.gate", judged)
        weights = (1 + self._library.tanh(gates[1:, None])) / count**0.5
        return (weights @ flat).reshape(width, *belief.shape), gates[0]

    def _mix(self, name: str, state: Any, inputs: Inputs) -> Any:
        shape, peak = state.shape[1:], self._library.amax
        parts = self._linear(f"{name}.split", state).reshape(-1, _MIXED_WIDTH, *shape)
        timed = self._array(inputs.time_mixers)[:, None] @ parts[:TIME_MIXERS]
        stepped = parts[TIME_MIXERS:-4] @ self._array(inputs.step_mixers)[:, None].swapaxes(2, 3)
        best_steps = peak(parts[-4:-2], axis=3).reshape(-1, shape[0])
        best_bins = peak(parts[-2:], axis=2).reshape(-1, shape[1])
        # Each step also hears of the whole video, through the mean of every bin's best step.
        whole = self._library.broadcast_to(best_steps.mean(axis=1, keepdims=True), best_bins.shape)
        hidden = self._linear(
            f"{name}.own", state, timed.reshape(-1, *shape), stepped.reshape(-1, *shape)
        )
        hidden += self._linear(f"{name}.of_cell", best_steps)[:, :, None]
        hidden += self._linear(f"{name}.of_step", best_bins, whole)[:, None]
        return self._linear(f"{name}.out", hidden.clip(min=0))

    def _output(self, iteration: int, state: Any, ruled_out: Any, trusts: Any) -> Output:
        library = self._library
        steps = self._linear(f"{iteration}.step", state)[0] * 3 - ruled_out[:, 1:]
        peaks = library.amax(steps, axis=1, keepdims=True)
        odds = library.exp((steps - peaks).clip(min=-_RULED_OUT_NATS))
        total = odds.sum(axis=1, keepdims=True)
        probabilities = odds / total
        held = probabilities * state
        bins = self._linear(f"{iteration}.cell", held.sum(axis=2), state.mean(axis=2)).clip(min=0)
        idleness, changes = self._linear(f"{iteration}.cell_out", bins)
        # Background is set against all steps together, so that their number does not matter.
        background = (
            idleness[:, None] + (peaks + library.log(total)).clip(min=-15) - ruled_out[:, :1]
        )
        amounts = probabilities.sum(axis=0, keepdims=True) + 1e-3
        sizes = library.log(amounts * steps.shape[1] / len(steps))
        [presences] = self._linear(f"{iteration}.presence", held.sum(axis=1) / amounts, sizes)
        return Output(library.concatenate([background, steps], axis=1), changes, presences, trusts)

    def _beliefs(self, output: Output, inputs: Inputs) -> tuple[Floats, Any]:
        """The chains' mean [T, M], and their features for the next iteration [5 C, T, M]."""
        logits, changes = (
            np.asarray(tensor if self._library is np else tensor.detach(), np.float64)
            for tensor in output[:2]
        )
        beliefs, fits = chain_beliefs(
            log_softmax(logits, axis=1), changes, inputs.shares, inputs.expectations
        )
        beliefs = (beliefs + 1e-12).astype(np.float32)
        values = [
            3 * beliefs,
            np.log(beliefs + 0.003) / 3 + 1,
            beliefs / (beliefs.max(axis=1, keepdims=True) + 0.05),
            np.log(inputs.shares @ beliefs + 0.1)[:, None],
            fits[:, None, None],
        ]
        belief_features = np.concatenate(np.broadcast_arrays(*values), dtype=np.float32)
        return beliefs.mean(axis=0), self._array(belief_features)

    def _linear(self, name: str, *parts: Any) -> Any:
        """Over the first axis of the `parts`, taken together."""
        values = self._library.concatenate(parts) if parts[1:] else parts[0]
        flat = self._weights[name].T @ values.reshape(len(values), -1)
        flat += self._weights[f"{name}.bias"][:, None]
        return flat.reshape(-1, *values.shape[1:])

    def _channels_first(self, values: Floats) -> Any:
        return self._array(np.moveaxis(values, -1, 0))

    def _array(self, values: Floats) -> Any:
        return self._library.asarray(np.ascontiguousarray(values, np.float32))


def _normalised(state: Any) -> Any:
    return state * ((state * state).mean(axis=0) + 1e-5) ** -0.5
