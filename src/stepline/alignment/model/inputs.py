"""The model's inputs. Lengths are in mean steps, so that a video's pace does not matter.

The factors and limits here only bring each input to a spread of about 1.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from stepline._support.arrays import Floats, Integers
from stepline.alignment import constants
from stepline.alignment.cues.looks import LOOK_MAPS
from stepline.alignment.cues.maps import CueMaps, cue_maps
from stepline.alignment.cues.mentions import MENTION_MAPS
from stepline.alignment.cues.similarity import Embeddings
from stepline.alignment.decoding.pins import Pins, pin_marks
from stepline.alignment.evidence import Evidence, first_rows
from stepline.alignment.model.expectations import Expectations, expect
from stepline.media.sampling import merged_bins, split_bins
from stepline.timeline import Cue

# The weights depend on the order of these.
LOOK_CUES = (Cue.PICTURE, Cue.TEXT, Cue.CHANGE, Cue.LAYOUT, Cue.EXAMPLE, Cue.MODEL)
WORD_CUES = (Cue.SPEECH, Cue.SCREEN_TEXT)
LOOK_CHANNELS, WORD_CHANNELS = LOOK_MAPS + 7, MENTION_MAPS + 7
PAIR_CHANNELS, BIN_CHANNELS, STEP_CHANNELS, WHOLE_CHANNELS = 12, 29, 10, 21
TIME_MIXERS, STEP_MIXERS = 10, 6


@dataclass(frozen=True)
class Inputs:
    """For T bins and M steps.

    Attributes:
        cues: [C, T, M] for each cue that there is. The last channel is its cover.
        pairs: [PAIR_CHANNELS, T, M] where steps are expected and pinned. The first is a weight.
        bins: [T, BIN_CHANNELS] the video's cuts, pauses and turns.
        steps: [M, STEP_CHANNELS].
        whole: [WHOLE_CHANNELS].
        time_mixers: [TIME_MIXERS, T, T], each row of which averages over bins.
        step_mixers: [STEP_MIXERS, M, M] likewise.
        edges: [T + 1] in mean steps.
        expected: [2, M] each step's place, and the logarithm of its length.
        is_ruled_out: [T, 1 + M] by pins: the gaps, and each step.
        longest_bins: The most bins that a span may have.
    """

    cues: dict[Cue, Tensor]
    pairs: Tensor
    bins: Tensor
    steps: Tensor
    whole: Tensor
    time_mixers: Tensor
    step_mixers: Tensor
    edges: Tensor
    expected: Tensor
    is_ruled_out: Tensor
    longest_bins: int


def at_model_rate(evidence: Evidence) -> Evidence:
    """With bins merged if there are too many, and split if words give finer times than frames."""
    steps, bins = evidence.step_count, evidence.bins
    ceiling = max(constants.MANY_BINS, constants.LEAST_BINS_PER_STEP * steps)
    wanted = min(max(constants.BINS_PER_STEP * steps, constants.FEW_BINS), ceiling)
    if any(mentions.cue is Cue.SPEECH for mentions in evidence.mentions):
        bins = split_bins(bins, max(round(wanted / len(bins.sample_times)), 1))
    if len(bins.sample_times) > 1.2 * wanted:
        bins = merged_bins(bins, wanted, constants.KEPT_CUT_STRENGTH)
    return evidence if len(bins.edges) == len(evidence.bins.edges) else evidence.on(bins)


def make_inputs(evidence: Evidence, pins: Pins, encoded: list[Embeddings] | None = None) -> Inputs:
    """From evidence that is `at_model_rate`. The caller may have its embeddings `encoded`."""
    count, seconds = evidence.step_count, evidence.bins.edges - evidence.bins.edges[0]
    edges = seconds / seconds[-1] * count
    encoded = encoded or list(map(Embeddings, evidence.embeddings))
    places = ((edges[:-1] + edges[1:]) / 2).astype(np.float32)
    likeness = np.mean([frames.likeness for frames in encoded], axis=0)
    sharp = np.mean([frames.whitened @ frames.whitened.T for frames in encoded], axis=0)
    expected = expect(count, evidence.examples, seconds[-1])
    mixers = _time_mixers(likeness, sharp, places, evidence.bins.cut_strengths)
    marks, kinship = pin_marks(pins, count, evidence.bins.edges), _step_likeness(evidence)
    cues = {maps.cue: _tensor(_cue(maps, mixers)) for maps in cue_maps(evidence, encoded)}
    affordable = constants.SEGMENT_BUDGET // (len(places) * count)
    return Inputs(
        cues=cues,
        pairs=_tensor(_pairs(evidence, places, expected, marks, sharp)),
        bins=_tensor(_bins(evidence, likeness, sharp, edges, mixers)),
        steps=_tensor(_steps(expected, kinship)),
        whole=_tensor(_whole(evidence, encoded, likeness, expected)),
        time_mixers=_tensor(mixers),
        step_mixers=_tensor(_step_mixers(kinship, expected)),
        edges=_tensor(edges),
        expected=_tensor(np.stack([expected.places, np.log(expected.lengths)])),
        is_ruled_out=torch.from_numpy(marks.T < 0),
        longest_bins=min(len(places), max(affordable, constants.LEAST_LONGEST_SEGMENT_BINS)),
    )


def _cue(cue: CueMaps, mixers: Floats) -> Floats:
    maps = cue.maps.swapaxes(1, 2).clip(-6, 8).astype(np.float32)
    plain, both = maps[0], (maps[0] + maps[1]) / 2
    smooth = _near(mixers) @ both
    derived = [
        smooth,
        _in_shot(mixers) @ both,
        plain - plain.max(axis=1, keepdims=True),
        smooth - smooth.max(axis=1, keepdims=True),
        smooth - smooth.max(axis=0),
        3 * softmax(2 * smooth, axis=1),
        np.ones_like(plain),
    ]
    return np.concatenate([maps, derived]) * cue.cover


def _pairs(
    evidence: Evidence, places: Floats, expected: Expectations, marks: Floats, likeness: Floats
) -> Floats:
    count = evidence.step_count
    cuts = np.clip(evidence.bins.cut_strengths[:-1] - 0.5, 0, 1).cumsum()[:, None]
    even, shares = (np.arange(count) + 0.5) / count, places[:, None] / count
    # Where steps differ in length, their places spread as a random walk does.
    by_example, by_clock, by_cuts = (
        offsets * np.sqrt(count) / 0.7
        for offsets in (
            shares - expected.places,
            shares - even,
            (cuts + 0.5) / (cuts[-1] + 1) - even,
        )
    )
    ranked, margin = _ranked_cuts(evidence)
    # If the strongest cuts were exactly those between the steps.
    shots = np.isin(np.arange(len(places)), ranked[: count - 1]).cumsum()
    is_own_shot, pinned = shots[:, None] == np.arange(count), marks[1:].T > 0
    # The frames of a pin are an example of their step.
    like_pinned = likeness @ (pinned / pinned.sum(axis=0).clip(min=1))
    channels = [
        *(1 / (1 + np.square(offsets)) ** 2 for offsets in (by_example, by_clock, by_cuts)),
        *(np.tanh(offsets / 2) for offsets in (by_example, by_clock, by_cuts)),
        np.log1p(np.abs(by_example)),
        2 * pinned,
        marks[1:].T < 0,
        3 * like_pinned,
        2 * is_own_shot,
        6 * margin * is_own_shot,
    ]
    return np.stack(channels)


def _bins(
    evidence: Evidence, likeness: Floats, sharp: Floats, edges: Floats, mixers: Floats
) -> Floats:
    count, cuts, lengths = evidence.step_count, evidence.bins.cut_strengths, np.diff(edges)
    places = edges[:-1] + lengths / 2
    # As strong as the weakest cut that the steps would need, were they all parted by cuts.
    needed = np.sort(cuts)[::-1][min(max(count - 2, 0), len(cuts) - 1)]
    jumps = np.pad(_jumps(likeness), 1)
    at_edges = [cuts.clip(max=3), np.tanh(2 * (cuts - needed)), evidence.bins.stillness]
    at_edges += [2 * jumps, _z_scores(jumps).clip(max=5), _across(sharp)]
    channels = [side for values in at_edges for side in (values[:-1], values[1:])]
    for before, after in (mixers[2:4], mixers[4:6]):
        turns = ((before - after) @ likeness * (before - after)).sum(axis=1)
        alike = (2 * (side * likeness).sum(axis=1) for side in (before, after))
        sharp_turns = ((before - after) @ sharp * (before - after)).sum(axis=1)
        channels += [2 * turns, _z_scores(turns), _z_scores(3 * sharp_turns), *alike]
    is_far = np.abs(places - places[:, None]) > count / 8
    channels += [
        3 * np.square(likeness).mean(axis=1),
        2 * (likeness * is_far).max(axis=1),
        np.exp(-2 * places),
        np.exp(2 * (places - count)),
        2 * places / count - 1,
        np.square(2 * places / count - 1),
        np.log(lengths / lengths.mean()).clip(-2, 2),
    ]
    return np.stack(channels, axis=-1)


def _steps(expected: Expectations, kinship: Floats) -> Floats:
    count = len(kinship)
    steps, neighbours = np.arange(count), np.pad(kinship.diagonal(1), 1)
    even = (steps + 0.5) / count
    channels = [
        steps == 0,
        steps == count - 1,
        2 * even - 1,
        2 * expected.places - 1,
        4 * np.abs(expected.places - even),
        np.log(expected.lengths),
        2 * (1 - expected.shown_shares),
        2 * neighbours[:-1],
        2 * neighbours[1:],
        2 * (kinship - np.eye(count)).max(axis=1),
    ]
    return np.stack(channels, axis=-1)


def _whole(
    evidence: Evidence, encoded: list[Embeddings], likeness: Floats, expected: Expectations
) -> Floats:
    count, cuts = evidence.step_count, evidence.bins.cut_strengths
    cut_counts = ((cuts > share * constants.CLEAR_CUT_STRENGTH).sum() for share in (0.5, 1, 1.5))
    cues = {view.cue for view in evidence.views} | {said.cue for said in evidence.mentions}
    ranked, margin = _ranked_cuts(evidence)
    near_needed = cuts[ranked].take([count - 3, count - 2, count, 3 * count // 2], mode="clip")
    variety = np.mean([frames.variety for frames in encoded])
    return np.array(
        [
            np.log(len(likeness) / count / 8).clip(-1.5, 1.5),
            np.log(min(count, 30) / 10),
            *(np.log((cut_count + 1) / count).clip(-3, 2) for cut_count in cut_counts),
            2 * _jumps(likeness).sum() / len(likeness),
            2 * np.tanh(variety / constants.NOISE_FLOOR / 3) - 2,
            np.log1p(min(len(evidence.examples), 4)),
            np.clip(2 * expected.pace, -3, 3),
            2 * np.mean(np.diff(expected.places, prepend=0) < 0),
            evidence.proposals is not None,
            *(cue in cues for cue in (*LOOK_CUES[:3], *WORD_CUES)),
            4 * margin,
            *near_needed.clip(max=2),
        ]
    )


def _ranked_cuts(evidence: Evidence) -> tuple[Integers, float]:
    """The edges, strongest cut first; and how far as many as the steps need lead the next one."""
    cuts = evidence.bins.cut_strengths
    ranked = np.argsort(-cuts, kind="stable")
    ranked = np.append(ranked[cuts[ranked] > constants.KEPT_CUT_STRENGTH / 2], len(cuts) - 1)
    last, first_other = cuts[ranked].take(evidence.step_count - np.array([2, 1]), mode="clip")
    return ranked, float(np.tanh(last - first_other))


def _time_mixers(likeness: Floats, sharp: Floats, places: Floats, cuts: Floats) -> Floats:
    """Before and after: one bin, near by and further. Then around, the shot, and look-alikes."""
    ahead, count = places - places[:, None], len(places)
    changes = 2 * (cuts[1:-1] - 0.3).clip(min=0) + 1.5 * _jumps(likeness)
    shots = np.append(0, changes.cumsum()).astype(np.float32)

    def fading(distances: Floats) -> Floats:
        return np.exp(-distances.clip(max=30))

    near, far = (fading(np.abs(ahead) / reach) for reach in (0.35, 1.5))
    weights = [
        np.eye(count, k=-1),
        np.eye(count, k=1),
        *(weights * side for weights in (near, far) for side in (ahead < 0, ahead > 0)),
        fading(np.square(ahead / 0.25)),
        fading(np.abs(shots - shots[:, None]) / 1.5 + np.abs(ahead)),
        np.exp(8 * sharp) * (ahead != 0),
        np.exp(3 * likeness) * near,
    ]
    return _averaging(np.stack(weights, dtype=np.float32))


def _near(mixers: Floats) -> Floats:
    return mixers[6]


def _in_shot(mixers: Floats) -> Floats:
    return mixers[7]


def _step_mixers(kinship: Floats, expected: Expectations) -> Floats:
    """The step before and after, all those before and after, look-alikes, and those close by."""
    steps, ranks = np.arange(len(kinship)), expected.places.argsort(kind="stable").argsort()
    ahead, ranks_ahead = steps - steps[:, None], ranks - ranks[:, None]
    fading = 0.75 ** np.minimum(np.abs(ranks_ahead), 60)
    weights = [ahead == -1, ahead == 1, fading * (ranks_ahead < 0), fading * (ranks_ahead > 0)]
    others = [np.exp(4 * kinship) * (ahead != 0), np.abs(ranks_ahead) == 1]
    return _averaging(np.stack([*weights, *others]))


def _step_likeness(evidence: Evidence) -> Floats:
    """[M, M] cosines between centred step embeddings. Zero where two steps share no view."""
    total, counts = np.zeros((2, evidence.step_count, evidence.step_count))
    for view in (view for view in evidence.views if view.cue in (Cue.PICTURE, Cue.TEXT)):
        pairs = np.ix_(view.distinct_steps, view.distinct_steps)
        total[pairs] += Embeddings(np.add.reduceat(view.step_rows, first_rows(view.steps))).likeness
        counts[pairs] += 1
    return total / counts.clip(min=1)


def _jumps(likeness: Floats) -> Floats:
    """[T - 1] half the squared distance of each bin from the next."""
    lengths = likeness.diagonal()
    return (lengths[:-1] + lengths[1:]) / 2 - likeness.diagonal(1)


def _across(likeness: Floats) -> Floats:
    """[T + 1] z-scores of how unlike the three bins before each edge are to the three after."""
    count, padded = len(likeness), np.pad(likeness, 3, mode="edge")
    edges = np.arange(count + 1)
    pairs = [padded[edges + before, edges + 3 + after] for before in range(3) for after in range(3)]
    return _z_scores(-np.mean(pairs, axis=0))


def _z_scores(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() + 0.02)


def _averaging(weights: Floats) -> Floats:
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-6)


def _tensor(values: Floats) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))
