"""Each cue as maps of steps against time, which mean the same whatever the encoder."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.cues.similarity import centred_rows, standard_scores
from stepline.alignment.evidence import Evidence, Mentions, View, covered_shares
from stepline.timeline import Cue

# For each row: directions with less variance than this are not raised by whitening.
_VARIANCE_FLOOR = 0.03
_STEP_VARIANCE_FLOOR = 1.0
# Beside the video's mean change, a change this small is mostly noise.
_SLIGHT_CHANGE = 0.3
_UNRELATED_MEANING, _CLEAR_MENTION = 0.15, 1.2


class CueMaps(NamedTuple):
    """Three maps [M, T], which are zero for the steps that the cue does not `cover` [M].

    Attributes:
        plain: The match in standard deviations.
        sharp: The same after whitening; for words, the step's number and the step last named.
        level: The cosine itself, which tells a close match from the best of many poor ones.
    """

    cue: Cue
    cover: Floats
    plain: Floats
    sharp: Floats
    level: Floats


def cue_maps(evidence: Evidence) -> list[CueMaps]:
    """One for each view, for each kind of words, and with examples for each encoder."""
    count = evidence.step_count
    maps = [
        (_additions if own.cue is Cue.CHANGE else _appearance)(own, count) for own in evidence.views
    ]
    maps += [_words(own, evidence.bins.edges) for own in evidence.mentions]
    if evidence.examples:
        maps += [_likeness_to_examples(evidence, at) for at in range(len(evidence.embeddings))]
    return maps


def _appearance(view: View, step_count: int) -> CueMaps:
    steps, bins, weights = centred_rows(view.step_rows, view.bin_rows)
    cosines = steps @ bins.T
    whitened = _whitening(steps, _STEP_VARIANCE_FLOOR) @ cosines @ _bin_whitening(bins)
    plain, sharp = (standard_scores(own, weights) for own in (cosines, whitened))
    return _for_all_steps(view, step_count, plain, sharp, cosines)


def _additions(view: View, step_count: int) -> CueMaps:
    """The lines that a picture adds to the one before, against those that appear in each bin."""
    added = np.diff(view.step_rows, axis=0, prepend=0).clip(min=0)
    around = np.pad(view.bin_rows, ((1, 1), (0, 0)), mode="edge")
    appearing = (around[2:] - around[:-2]).clip(min=0)
    sizes = np.linalg.norm(appearing, axis=1)
    cosines = unit_rows(added) @ appearing.T / (sizes + _SLIGHT_CHANGE * sizes.mean() + 1e-6)
    scale = cosines.std() + 1e-6
    plain, sharp = (cosines - cosines.mean()) / scale, (cosines - cosines.mean(axis=0)) / scale
    return _for_all_steps(view, step_count, plain, sharp, cosines)


def _for_all_steps(view: View, step_count: int, *maps: Floats) -> CueMaps:
    cover, whole = np.zeros(step_count), np.zeros((3, step_count, len(view.bin_rows)))
    cover[view.steps], whole[:, view.steps] = 1, maps
    return CueMaps(view.cue, cover, *whole)


def _words(mentions: Mentions, edges: Floats) -> CueMaps:
    has_text = ~np.isnan(mentions.meanings).all(axis=0)
    meanings = np.nan_to_num(mentions.meanings)
    usual = (meanings.sum(axis=1, keepdims=True) + 2 * _UNRELATED_MEANING) / (has_text.sum() + 2)
    maps = np.zeros((3, meanings.shape[1], len(edges) - 1))
    values = np.stack([6 * (meanings - usual) * has_text, 3 * mentions.numbers, meanings], axis=1)
    shares = covered_shares([[tuple(own)] for own in mentions.times.tolist()], edges)
    is_filled = np.zeros(len(edges) - 1, bool)
    for own, share in zip(values, shares, strict=True):
        # A few words in a long bin still count, if that is where most of them are.
        bins = share >= min(0.3, share.max()) if share.any() else share > 0
        held = np.where(is_filled[bins], maps[..., bins], -np.inf)
        maps[..., bins] = np.maximum(held, own[..., None])
        is_filled |= bins
    maps[1] += _last_named(maps[0] + maps[1])
    return CueMaps(mentions.cue, np.ones(meanings.shape[1]), *maps)


def _last_named(scores: Floats) -> Floats:
    """[M, T] a step that words point to clearly stays in force until they point to another."""
    peaks = scores.max(axis=0)
    latest = np.maximum.accumulate(np.where(peaks > _CLEAR_MENTION, np.arange(len(peaks)), -1))
    held = np.exp(scores - peaks) * np.minimum(peaks, 3) / 1.5
    return held[:, latest] * (latest >= 0)


def _likeness_to_examples(evidence: Evidence, encoder: int) -> CueMaps:
    """`plain` compares with a step's mean look, and `sharp` is a ridge regression on its bins."""
    bins = _centred(evidence.embeddings[encoder])
    plain, sharp = np.zeros((2, evidence.step_count, len(bins)))
    counts = np.zeros((evidence.step_count, 1))
    for example in evidence.examples:
        known = _centred(example.embeddings[encoder])
        shares = covered_shares(example.spans, example.edges)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
        ridge = known @ known.T + _VARIANCE_FLOOR * len(known) * np.eye(len(known))
        plain += unit_rows(shares @ known) @ bins.T
        sharp += unit_rows(np.linalg.solve(ridge, shares.T).T @ known) @ bins.T
        counts += shares.any(axis=1, keepdims=True)
    plain, sharp = plain / counts.clip(min=1), sharp / counts.clip(min=1) @ _bin_whitening(bins)
    weights = np.full(len(bins), 1 / len(bins))
    scores = (standard_scores(own, weights) for own in (plain, sharp))
    return CueMaps(Cue.EXAMPLE, counts[:, 0].clip(max=1), next(scores), next(scores), plain)


def bin_likeness(embeddings: list[Floats]) -> Floats:
    """[T, T] cosines between bins, less what all of them share."""
    return np.mean([own @ own.T for own in map(_centred, embeddings)], axis=0)


def step_likeness(evidence: Evidence) -> Floats:
    """[M, M] likewise between steps. It is zero where two have no view in common."""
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
    """[N, N] damps what many of the `rows` [N, D] share, such as a camera's position."""
    variances, directions = np.linalg.eigh(rows @ rows.T)
    return directions / np.sqrt(variances.clip(min=0) + floor) @ directions.T
