"""The network's inputs. Lengths are in mean steps, so that a video's pace does not matter."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from stepline._support.arrays import Floats
from stepline.alignment.cues.maps import CueMaps, bin_likeness, cue_maps, step_likeness
from stepline.alignment.decoding.priors import step_shares
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.expectations import Expectations, expect
from stepline.timeline import Cue

# The weights depend on this order.
CUES = (Cue.PICTURE, Cue.TEXT, Cue.CHANGE, Cue.EXAMPLE, Cue.SPEECH, Cue.SCREEN_TEXT)
CUE_CHANNELS, BIN_CHANNELS, PAIR_CHANNELS = 10, 22, 10
TIME_MIXERS, STEP_MIXERS = 8, 6
# Of the pair values: how near a bin is to a step's expected place.
NEARNESS_CHANNEL = 4

_USUAL_BINS_PER_STEP, _MAX_BINS_PER_STEP = 10, 14
_USUAL_FEW_BINS, _MAX_FEW_BINS = 64, 96
_MAX_BINS, _MIN_BINS_PER_STEP = 600, 5
_CLEAR_CUT_STRENGTH = 1.0


@dataclass(frozen=True)
class Inputs:
    """For K cues, T bins and M steps.

    Attributes:
        cues: Which the K are.
        cue_values: [K, T, M, CUE_CHANNELS].
        bin_values: [T, BIN_CHANNELS].
        pair_values: [T, M, PAIR_CHANNELS].
        time_mixers: [TIME_MIXERS, T, T], each row of which averages over bins.
        step_mixers: [STEP_MIXERS, M, M] likewise.
        shares: [T] each bin's length in mean steps.
    """

    cues: list[Cue]
    cue_values: Floats
    bin_values: Floats
    pair_values: Floats
    time_mixers: Floats
    step_mixers: Floats
    shares: Floats
    expectations: Expectations


def at_model_rate(evidence: Evidence) -> Evidence:
    """With bins merged if there are more for a step than the model has met."""
    steps = evidence.step_count
    ceiling = max(_MAX_BINS, _MIN_BINS_PER_STEP * steps)
    if len(evidence.bins.sample_times) <= min(
        max(_MAX_BINS_PER_STEP * steps, _MAX_FEW_BINS), ceiling
    ):
        return evidence
    return evidence.merged(min(max(_USUAL_BINS_PER_STEP * steps, _USUAL_FEW_BINS), ceiling))


def make_inputs(evidence: Evidence) -> Inputs:
    """From evidence that is `at_model_rate`."""
    maps, likeness = cue_maps(evidence), bin_likeness(evidence.embeddings)
    shares = step_shares(evidence.bins.edges, evidence.step_count)
    expectations = expect(evidence.step_count, evidence.examples)
    mixers = _time_mixers(likeness, shares, evidence.bins.cut_strengths)
    values = (
        np.stack([_cue_values(cue_map, mixers) for cue_map in maps]),
        _bin_values(evidence, likeness, shares, mixers),
        _pair_values(evidence, shares, expectations),
        mixers,
        _step_mixers(step_likeness(evidence)),
    )
    cue_values, bins, pairs, times, steps = (array.astype(np.float32) for array in values)
    cues = [cue_map.cue for cue_map in maps]
    return Inputs(cues, cue_values, bins, pairs, times, steps, shares, expectations)


def _time_mixers(likeness: Floats, shares: Floats, cuts: Floats) -> Floats:
    """The bin before and after, the steps before and after, near by, the shot, and look-alikes."""
    places = shares.cumsum() - shares / 2
    ahead = (places - places[:, None]).astype(np.float32)
    shots = (np.maximum(cuts[:-1] - 0.3, 0) * 2 + 1.5 * (1 - _to_previous(likeness))).cumsum()
    count, fading = len(shares), np.exp(-np.minimum(np.abs(ahead) / 0.6, 30))
    weights = [
        np.eye(count, k=-1),
        np.eye(count, k=1),
        fading * (ahead < 0),
        fading * (ahead > 0),
        np.exp(-np.minimum((ahead / 0.25) ** 2, 30)),
        np.exp(-np.minimum(np.abs(shots - shots[:, None]) / 1.5 + np.abs(ahead), 30)),
        np.exp(6 * likeness) * (1 - np.eye(count)),
        np.exp(3 * likeness) * fading,
    ]
    return _averaging(np.stack(weights, dtype=np.float32))


def _step_mixers(likeness: Floats) -> Floats:
    """The step before and after, all those before and after, look-alikes, and all."""
    count = len(likeness)
    ahead = np.arange(count) - np.arange(count)[:, None]
    fading = 0.75 ** np.minimum(np.abs(ahead), 60)
    others = np.exp(4 * likeness) * (ahead != 0)
    weights = [ahead == -1, ahead == 1, fading * (ahead < 0), fading * (ahead > 0), others]
    return _averaging(np.stack([*weights, np.ones_like(fading)]))


def _averaging(weights: Floats) -> Floats:
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-6)


def _to_previous(likeness: Floats) -> Floats:
    return np.append(1, likeness.diagonal(1))


def _cue_values(maps: CueMaps, mixers: Floats) -> Floats:
    """[T, M, CUE_CHANNELS]."""
    plain, sharp = (scores.T.clip(-6, 8).astype(np.float32) for scores in (maps.plain, maps.sharp))
    smooth_plain, smooth_sharp = mixers[4] @ plain, mixers[4] @ sharp
    channels = [
        plain,
        sharp,
        3 * maps.level.T,
        smooth_plain,
        smooth_sharp,
        mixers[5] @ (plain + sharp) / 2,
        plain - plain.max(axis=1, keepdims=True),
        smooth_plain - smooth_plain.max(axis=0),
        3 * softmax(2 * smooth_sharp, axis=1),
        np.ones_like(plain),
    ]
    return np.stack(channels, axis=-1) * maps.cover[:, None]


def _bin_values(evidence: Evidence, likeness: Floats, shares: Floats, mixers: Floats) -> Floats:
    """[T, BIN_CHANNELS]."""
    bins, steps, places = evidence.bins, evidence.step_count, shares.cumsum() - shares / 2
    jumps = 1 - _to_previous(likeness)
    before, after = mixers[2] @ likeness, mixers[3] @ likeness
    turns = ((before - after) * (mixers[2] - mixers[3])).sum(axis=1)
    jump_scores = (jumps - jumps.mean()) / (jumps.std() + 0.02)
    clear_cuts = (bins.cut_strengths > _CLEAR_CUT_STRENGTH).sum()
    channels = [
        *(bins.cut_strengths[:-1], bins.cut_strengths[1:]),
        *(bins.stillness[:-1], bins.stillness[1:]),
        *(2 * jumps, 2 * np.append(jumps[1:], 0), jump_scores.clip(max=5)),
        *(2 * turns, (turns - turns.mean()) / (turns.std() + 0.02)),
        *(2 * before.diagonal(), 2 * after.diagonal()),
        *(4 * likeness.mean(axis=1), 4 * np.square(likeness).mean(axis=1)),
        *(np.exp(-2 * places), np.exp(2 * (places - steps)), 2 * places / steps - 1),
        np.log(shares / shares.mean()).clip(-2, 2),
        np.log(8 * shares.mean()).clip(-1.5, 1.5),
        np.log(min(steps, 30) / 10),
        np.log((clear_cuts + 1) / steps).clip(-3, 2),
        2 * jumps.mean(),
        bool(evidence.examples),
    ]
    return np.stack(np.broadcast_arrays(*channels), axis=-1)


def _pair_values(evidence: Evidence, shares: Floats, expectations: Expectations) -> Floats:
    """[T, M, PAIR_CHANNELS] how far a bin lies from a step's place: by the clock, and by cuts."""
    count = evidence.step_count
    steps, places = np.arange(count), (shares.cumsum() - shares / 2)[:, None] / count
    cuts = np.clip(evidence.bins.cut_strengths[:-1] - 0.5, 0, 1).cumsum()[:, None]
    even = (steps + 0.5) / count
    offsets, expected_offsets = places - even, places - expectations.places
    # A random walk's spread: where steps differ in length, it grows as the root of their count.
    spread = 0.7 / np.sqrt(count)
    channels = [
        np.tanh(offsets / spread / 2),
        np.exp(-np.minimum((offsets / spread) ** 2, 30)),
        3 * np.abs(offsets),
        np.tanh(expected_offsets / spread / 2),
        np.exp(-np.minimum((expected_offsets / spread) ** 2, 30)),
        3 * np.abs(expected_offsets),
        np.exp(-np.minimum((((cuts + 0.5) / (cuts[-1] + 1) - even) / spread) ** 2, 30)),
        np.log(expectations.lengths),
        steps == 0,
        steps == count - 1,
    ]
    return np.stack(np.broadcast_arrays(*channels), axis=-1)
