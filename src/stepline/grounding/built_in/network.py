"""The network, written once for NumPy and PyTorch, so that aligning need not import PyTorch.

It keeps a vector for each pair of a cell and a step, and works in rounds. In each it decides how
far to trust every cue, mixes along time and along the steps, and names each cell's step. Chains
then turn that into beliefs that respect order, against which the next round judges the cues.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from stepline._arrays import Floats
from stepline.grounding.built_in.chains import CHAIN_COUNT, chain_beliefs
from stepline.grounding.built_in.inputs import (
    CELL_CHANNELS,
    CUE_CHANNELS,
    CUES,
    PAIR_CHANNELS,
    STEP_MIXERS,
    TIME_MIXERS,
    Inputs,
)

_ROUNDS, _BLOCKS_A_ROUND = 3, 2
_WIDTH, _HIDDEN_WIDTH, _CUE_WIDTH, _MIXED_WIDTH = 32, 48, 12, 4
_RULED_OUT_NATS = 40.0


class Verdict(NamedTuple):
    """One round's outputs, as arrays or tensors.

    Attributes:
        logits: [T, 1 + M] for background and each step.
        changes: [T] the log-odds of a boundary before each cell.
        presences: [M] the log-odds of each step being shown at all.
        trusts: [K] each cue's expected `plain` value inside the true spans.
    """

    logits: Any
    changes: Any
    presences: Any
    trusts: Any


def layer_shapes() -> dict[str, tuple[int, int]]:
    """The input and output widths of every linear layer."""
    shapes = {"cells": (CELL_CHANNELS, _WIDTH), "pairs": (PAIR_CHANNELS + 2, _WIDTH)}
    shapes |= {"cue": (CUE_CHANNELS, _CUE_WIDTH), "kind": (len(CUES), _CUE_WIDTH)}
    for at in range(_ROUNDS):
        shapes |= {
            f"{at}.judge": (4 * _CUE_WIDTH + len(CUES) + 1, _WIDTH),
            f"{at}.gate": (_WIDTH, _CUE_WIDTH + 1),
            f"{at}.evidence": (_CUE_WIDTH, _WIDTH),
            f"{at}.step": (_WIDTH, 1),
            f"{at}.cell": (2 * _WIDTH, _WIDTH),
            f"{at}.cell_out": (_WIDTH, 2),
            f"{at}.presence": (_WIDTH + 1, 1),
        }
        if at:
            shapes[f"{at}.beliefs"] = (5 * CHAIN_COUNT, _WIDTH)
        for name in (f"{at}.{block}" for block in range(_BLOCKS_A_ROUND)):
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
    """`weights` holds NAME and NAME.bias for each layer, in the arrays of `library`."""

    def __init__(self, weights: Mapping[str, Any], library: ModuleType = np) -> None:
        self._weights, self._library = weights, library

    def __call__(self, inputs: Inputs, marks: Floats) -> list[Verdict]:
        """Each round's, of which the last counts. `marks` [1 + M, T] are from `pin_marks`."""
        array = self._array
        pinned = np.stack([marks[1:].T > 0, marks[1:].T < 0], axis=-1)
        state = self._linear("pairs", array(np.concatenate([inputs.pair_values, pinned], axis=-1)))
        state = state + self._linear("cells", array(inputs.cell_values))[:, None]
        kinds = array(np.eye(len(CUES))[[CUES.index(cue) for cue in inputs.cues]])
        cues = self._linear("cue", array(inputs.cue_values))
        cues = (cues + self._linear("kind", kinds)[:, None, None]).clip(min=0)
        cues = cues * array(inputs.cue_values[..., -1:])
        ruled_out = array(_RULED_OUT_NATS * (marks.T < 0))

        verdicts: list[Verdict] = []
        belief = inputs.pair_values[..., 4]
        for at in range(_ROUNDS):
            if verdicts:
                belief, values = self._beliefs(verdicts[-1], inputs)
                state = state + self._linear(f"{at}.beliefs", array(values))
            evidence, trusts = self._weigh(at, cues, kinds, belief)
            state = state + self._linear(f"{at}.evidence", evidence)
            for block in range(_BLOCKS_A_ROUND):
                state = state + self._mix(f"{at}.{block}", _normalised(state), inputs)
            verdicts.append(self._verdict(at, _normalised(state), ruled_out, trusts))
        return verdicts

    def _weigh(self, at: int, cues: Any, kinds: Any, belief: Floats) -> tuple[Any, Any]:
        """The cues [K, T, M, W] as one [T, M, W], and their trusts [K]."""
        count, width = len(cues), cues.shape[-1]
        where = np.stack([np.ones_like(belief), belief + 1e-6]).reshape(2, -1)
        where = self._array(where / where.sum(axis=1, keepdims=True))
        own = (where @ cues.reshape(count, -1, width)).reshape(count, -1)
        others = own.mean(axis=0, keepdims=True) - own
        counts = self._array(np.full((count, 1), np.log(count)))
        judged = self._linear(f"{at}.judge", self._joined(own, others, kinds, counts)).clip(min=0)
        gates = self._linear(f"{at}.gate", judged)
        weights = (1 + self._library.tanh(gates[:, None, None, 1:])) / count**0.5
        return (weights * cues).sum(axis=0), gates[:, 0]

    def _mix(self, name: str, state: Any, inputs: Inputs) -> Any:
        cells, steps = state.shape[:2]
        parts = self._linear(f"{name}.split", state).reshape(cells, steps, -1, _MIXED_WIDTH)
        move, peak = self._library.moveaxis, self._library.amax
        timed = move(parts[:, :, :TIME_MIXERS], 2, 0).reshape(TIME_MIXERS, cells, -1)
        timed = (self._array(inputs.time_mixers) @ timed).reshape(TIME_MIXERS, cells, steps, -1)
        stepped = parts[:, :, TIME_MIXERS:-4].swapaxes(0, 2).reshape(STEP_MIXERS, steps, -1)
        stepped = (self._array(inputs.step_mixers) @ stepped).reshape(STEP_MIXERS, steps, cells, -1)
        mixed = (
            own.reshape(cells, steps, -1) for own in (move(timed, 0, 2), stepped.swapaxes(0, 2))
        )
        pooled = parts[:, :, -4:].reshape(cells, steps, 2, -1)
        best_steps, best_cells = peak(pooled[:, :, 0], axis=1), peak(pooled[:, :, 1], axis=0)
        # Each step also hears of the whole video, through the mean of every cell's best step.
        whole = best_steps.mean(axis=0) + 0 * best_cells
        hidden = self._linear(f"{name}.own", self._joined(state, *mixed))
        hidden = hidden + self._linear(f"{name}.of_cell", best_steps)[:, None]
        hidden = hidden + self._linear(f"{name}.of_step", self._joined(best_cells, whole))
        return self._linear(f"{name}.out", hidden.clip(min=0))

    def _verdict(self, at: int, state: Any, ruled_out: Any, trusts: Any) -> Verdict:
        library = self._library
        steps = self._linear(f"{at}.step", state) * 3 - ruled_out[:, 1:, None]
        peaks = library.amax(steps, axis=1, keepdims=True)
        odds = library.exp(steps - peaks)
        total = odds.sum(axis=1, keepdims=True)
        likeliest = (odds / total * state).sum(axis=1)
        cells = self._linear(f"{at}.cell", self._joined(likeliest, state.mean(axis=1))).clip(min=0)
        cells = self._linear(f"{at}.cell_out", cells)
        # Background is set against all steps together, so that their number does not matter.
        background = (
            cells[:, :1] + (peaks + library.log(total))[:, 0].clip(min=-15) - ruled_out[:, :1]
        )
        chances = odds / total
        amounts = chances.sum(axis=0) + 1e-3
        sizes = library.log(amounts * state.shape[1] / len(state))
        described = self._joined((chances * state).sum(axis=0) / amounts, sizes)
        presences = self._linear(f"{at}.presence", described)[:, 0]
        return Verdict(self._joined(background, steps[..., 0]), cells[:, 1], presences, trusts)

    def _beliefs(self, verdict: Verdict, inputs: Inputs) -> tuple[Floats, Floats]:
        """The chains' mean [T, M], and all that the next round hears of them [T, M, 5 C]."""
        logits, changes = (
            np.asarray(own if self._library is np else own.detach(), np.float64)
            for own in verdict[:2]
        )
        beliefs, fits = chain_beliefs(
            log_softmax(logits, axis=1), changes, inputs.shares, inputs.expectations
        )
        amounts = np.tensordot(inputs.shares, beliefs, 1)
        relative = beliefs / (beliefs.max(axis=0) + 0.05)
        values = [
            3 * beliefs,
            np.log(beliefs + 0.003) / 3 + 1,
            relative,
            np.log(amounts + 0.1),
            fits,
        ]
        return beliefs.mean(axis=2), np.concatenate(np.broadcast_arrays(*values), axis=-1)

    def _linear(self, name: str, values: Any) -> Any:
        flat = values.reshape(-1, values.shape[-1]) @ self._weights[name]
        return (flat + self._weights[f"{name}.bias"]).reshape(*values.shape[:-1], -1)

    def _joined(self, *parts: Any) -> Any:
        return self._library.concatenate(parts, axis=-1)

    def _array(self, values: Floats) -> Any:
        return self._library.asarray(np.ascontiguousarray(values, np.float32))


def _normalised(state: Any) -> Any:
    return state * ((state * state).mean(axis=-1, keepdims=True) + 1e-5) ** -0.5
