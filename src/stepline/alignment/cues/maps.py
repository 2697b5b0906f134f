"""Each cue as similarity maps of steps against time bins, on a scale common to all encoders."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.cues.similarity import centred_rows, standard_scores
from stepline.alignment.evidence import Evidence, Mentions, View, covered_shares
from stepline.timeline import Cue

# Whitening does not amplify directions with less variance than this, per row.
_VARIANCE_FLOOR = 0.03
_STEP_VARIANCE_FLOOR = 1.0
# A change smaller than this share of the video's mean change is mostly noise.
_SLIGHT_CHANGE = 0.3
_UNRELATED_MEANING, _CLEAR_MENTION = 0.15, 1.2


class CueMaps(NamedTuple):
    """One cue's three similarity maps, for M steps and T time bins.

    Attributes:
        cover: [M] 1 for the steps that the cue applies to. The maps are zero for the others.
        plain: [M, T] the similarity, in standard deviations.
        sharp: [M, T] the same after whitening. For speech and on-screen text: whether the step's
            number is mentioned, and whether it is the step mentioned last.
        level: [M, T] the raw cosine, which tells a close match from the best of many poor ones.
    """

    cue: Cue
    cover: Floats
    plain: Floats
    sharp: Floats
    level: Floats


def cue_maps(evidence: Evidence) -> list[CueMaps]:
    """Maps for each view, for each source of words and, given examples, for each encoder."""
    step_count = evidence.step_count
    maps = [
        (_additions if view.cue is Cue.CHANGE else _appearance)(view, step_count)
        for view in evidence.views
    ]
    maps += [_words(mentions, evidence.bins.edges) for mentions in evidence.mentions]
    if evidence.examples:
        maps += [
            _likeness_to_examples(evidence, encoder) for encoder in range(len(evidence.embeddings))
        ]
    return maps


def _appearance(view: View, step_count: int) -> CueMaps:
    steps, bins, weights = centred_rows(view.step_rows, view.bin_rows)
    cosines = steps @ bins.T
    whitened = _whitening(steps, _STEP_VARIANCE_FLOOR) @ cosines @ _bin_whitening(bins)
    plain, sharp = (standard_scores(similarities, weights) for similarities in (cosines, whitened))
    return _for_all_steps(view, step_count, plain, sharp, cosines)


def _additions(view: View, step_count: int) -> CueMaps:
    """Compare the lines that each step's picture adds with the lines that appear in each bin."""
    added = np.diff(view.step_rows, axis=0, prepend=0).clip(min=0)
    around = np.pad(view.bin_rows, ((1, 1), (0, 0)), mode="edge")
    appearing = (around[2:] - around[:-2]).clip(min=0)
    sizes = np.linalg.norm(appearing, axis=1)
    cosines = unit_rows(added) @ appearing.T / (sizes + _SLIGHT_CHANGE * sizes.mean() + 1e-6)
    scale = cosines.std() + 1e-6
    plain, sharp = (cosines - cosines.mean()) / scale, (cosines - cosines.mean(axis=0)) / scale
    return _for_all_steps(view, step_count, plain, sharp, cosines)


def _for_all_steps(view: View, step_count: int, *maps: Floats) -> CueMaps:
    cover, full_maps = np.zeros(step_count), np.zeros((3, step_count, len(view.bin_rows)))
    cover[view.steps], full_maps[:, view.steps] = 1, maps
    return CueMaps(view.cue, cover, *full_maps)


def _words(mentions: Mentions, edges: Floats) -> CueMaps:
    has_text = ~np.isnan(mentions.meanings).all(axis=0)
    meanings = np.nan_to_num(mentions.meanings)
    baseline = (meanings.sum(axis=1, keepdims=True) + 2 * _UNRELATED_MEANING) / (has_text.sum() + 2)
    maps = np.zeros((3, meanings.shape[1], len(edges) - 1))
    scores = np.stack(
        [6 * (meanings - baseline) * has_text, 3 * mentions.numbers, meanings], axis=1
    )
    shares = covered_shares(
        [[tuple(passage_scores)] for passage_scores in mentions.times.tolist()], edges
    )
    is_filled = np.zeros(len(edges) - 1, bool)
    for interval, share in zip(scores, shares, strict=True):
        # A short passage still counts for a long bin, if most of the passage lies in that bin.
        bins = share >= min(0.3, share.max()) if share.any() else share > 0
        previous = np.where(is_filled[bins], maps[..., bins], -np.inf)
        maps[..., bins] = np.maximum(previous, interval[..., None])
        is_filled |= bins
    maps[1] += _last_named(maps[0] + maps[1])
    return CueMaps(mentions.cue, np.ones(meanings.shape[1]), *maps)


def _last_named(scores: Floats) -> Floats:
    """[M, T] scores that keep a clearly mentioned step active until another is mentioned."""
    peaks = scores.max(axis=0)
    latest = np.maximum.accumulate(np.where(peaks > _CLEAR_MENTION, np.arange(len(peaks)), -1))
    sharpened = np.exp(scores - peaks) * np.minimum(peaks, 3) / 1.5
    return sharpened[:, latest] * (latest >= 0)


def _likeness_to_examples(evidence: Evidence, encoder: int) -> CueMaps:
    """Similarity of each bin to each step as the example videos show it.

    `plain` compares with the step's mean embedding. `sharp` is a ridge regression from the
    examples' bins to their steps.
    """
    bins = _centred(evidence.embeddings[encoder])
    plain, sharp = np.zeros((2, evidence.step_count, len(bins)))
    counts = np.zeros((evidence.step_count, 1))
    for example in evidence.examples:
        example_bins = _centred(example.embeddings[encoder])
        shares = covered_shares(example.spans, example.edges)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
        ridge = example_bins @ example_bins.T + _VARIANCE_FLOOR * len(example_bins) * np.eye(
            len(example_bins)
        )
        plain += unit_rows(shares @ example_bins) @ bins.T
        sharp += unit_rows(np.linalg.solve(ridge, shares.T).T @ example_bins) @ bins.T
        counts += shares.any(axis=1, keepdims=True)
    plain, sharp = plain / counts.clip(min=1), sharp / counts.clip(min=1) @ _bin_whitening(bins)
    weights = np.full(len(bins), 1 / len(bins))
    scores = (standard_scores(similarities, weights) for similarities in (plain, sharp))
    return CueMaps(Cue.EXAMPLE, counts[:, 0].clip(max=1), next(scores), next(scores), plain)


def bin_likeness(embeddings: list[Floats]) -> Floats:
    """[T, T] cosines between the centred embeddings of the bins, averaged over encoders."""
    return np.mean([rows @ rows.T for rows in map(_centred, embeddings)], axis=0)


def step_likeness(evidence: Evidence) -> Floats:
    """[M, M] cosines between centred step embeddings. Zero where two steps share no view."""
    total, counts = np.zeros((2, evidence.step_count, evidence.step_count))
    for view in evidence.views:
        rows, pairs = _centred(view.step_rows), np.ix_(view.steps, view.steps)
        total[pairs] += rows @ rows.T
        counts[pairs] += 1
    return total / counts.clip(min=1)


def _centred(rows: Floats) -> Floats:
    rows = unit_rows(rows)
    return unit_rows(rows - rows.mean(axis=0))


def _bin_whitening(bins: Floats) -> Floats:
    return _whitening(bins, _VARIANCE_FLOOR * len(bins))


def _whitening(rows: Floats, floor: float) -> Floats:
    """An [N, N] matrix that damps what many `rows` [N, D] share, such as a camera position."""
    variances, directions = np.linalg.eigh(rows @ rows.T)
    return directions / np.sqrt(variances.clip(min=0) + floor) @ directions.T
