"""The cues of speech and on-screen text, as maps of steps against time bins."""

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from stepline._support.arrays import Floats
from stepline.alignment.constants import WORD_REACH_SECONDS
from stepline.alignment.cues.similarity import standard_scores
from stepline.alignment.evidence import Mentions, WordMatches

MENTION_MAPS = 17
# The index of the z-scores of how many of a step's words are said around a bin.
WORD_SCORE_MAP = 14


def mention_maps(mentions: Mentions, edges: Floats) -> Floats:
    """[MENTION_MAPS, M, T]. The first two say most about a step: by meaning, and by number."""
    starts, ends = mentions.times.T[..., None]
    overlaps = np.diff(np.clip(edges, starts, ends), axis=1)
    # A short passage counts fully for a long bin, and a long passage for a short one.
    weights = overlaps / np.minimum(ends - starts, np.diff(edges)).clip(min=1e-6)
    is_heard = weights.any(axis=1)
    weights, has_text = weights[is_heard], ~np.isnan(mentions.meanings).all(0, keepdims=True).T
    meanings = np.nan_to_num(mentions.meanings[is_heard]).T

    def in_bins(scores: Floats) -> Floats:
        """[M, T] the highest of the passages' `scores` [M, P], which are not negative."""
        passages, bins = np.nonzero(weights)
        highest = np.zeros((len(edges) - 1, len(scores)))
        np.maximum.at(highest, bins, scores.T[passages] * weights[passages, bins, None] ** 0.25)
        return highest.T

    level = in_bins(meanings.clip(min=0))
    leads = meanings - meanings.sum(axis=0) / (has_text.sum() + 1)
    lead, numbers = in_bins(6 * leads.clip(min=0)), in_bins(3 * mentions.numbers[is_heard].T)
    begun = np.histogram(starts, edges)[0]
    maps = [
        lead,
        numbers,
        3 * level,
        3 * (level - level.max(axis=1, keepdims=True)),
        in_bins(3 * softmax(15 * meanings, axis=0) * meanings.clip(min=0)),
        _latest(numbers, 0),
        _latest(lead, 1.2),
        weights.max(axis=0, initial=0),
        np.log1p(begun),
        has_text,
        np.log(np.diff(edges) / 3).clip(-2, 2) * (mentions.matches is not None),
        *_word_maps(mentions.matches, edges),
    ]
    return np.stack(np.broadcast_arrays(*maps))


def _latest(scores: Floats, least: float) -> Floats:
    """[M, T] the `scores` of the last bin in which one was above the `least`."""
    peaks = scores.max(axis=0)
    latest = np.maximum.accumulate(np.where(peaks > least, np.arange(len(peaks)), -1))
    return (np.exp(scores - peaks) * scores.clip(max=3) / 1.5)[:, latest] * (latest >= 0)


def _word_maps(matches: WordMatches | None, edges: Floats) -> list[Floats]:
    """How many of a step's words are said in and around each bin. Rare words count for more."""
    if matches is None:
        return [np.zeros(1)] * 6
    said = np.zeros((matches.uses.shape[1], len(edges) - 1))
    is_inside = (edges[0] <= matches.times) & (matches.times < edges[-1])
    bins = np.searchsorted(edges, matches.times[is_inside], side="right") - 1
    np.maximum.at(said, (matches.words[is_inside], bins), matches.strengths[is_inside])
    weights = matches.uses / np.sqrt(matches.uses.sum(axis=0).clip(min=1))
    weights = weights / (np.square(said).sum(axis=1) + 1) ** 0.75
    weights /= np.sqrt(weights.sum(axis=1, keepdims=True) + 1e-6)
    near, wide = (
        weights @ ndimage.maximum_filter1d(said, 2 * round(seconds / np.diff(edges).mean()) + 1)
        for seconds in WORD_REACH_SECONDS
    )
    firsts = np.diff(np.maximum.accumulate(said, axis=1), axis=1, prepend=0)
    return [
        4 * weights @ said,
        4 * weights @ firsts,
        3 * near,
        standard_scores(wide),
        3 * (wide - wide.max(axis=1, keepdims=True)),
        np.log1p(matches.uses.sum(axis=1, keepdims=True)) - 2,
    ]
