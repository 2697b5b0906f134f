"""From states and candidate routes to fits: rank the quotes cheaply, then verify the best few."""

import logging
import math
import os
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from stepline._support.arrays import Floats, Integers
from stepline._support.cache import Cache
from stepline.errors import ModelError
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.library.verifying.claims import Claim, Reading
from stepline.library.verifying.cross_encoder import Adapter, CrossEncoder
from stepline.library.verifying.kinship import kinship_of
from stepline.library.verifying.scorer import QUOTE_FEATURES, Scorer
from stepline.library.verifying.wording import Quote, State, Wording

_logger = logging.getLogger(__name__)

DEFAULT_CROSS_ENCODER = "cross-encoder/nli-deberta-v3-xsmall"

# For each state. Some places are kept for videos that lack the other state, which may be joined.
_VERIFIED_COUNT, _UNPAIRED_COUNT = 14, 2
_OTHER_STATE_SHARE = 0.7
# The other state may be in another video of the same work.
_KIN_SHARE, _KIN_COSINE = 0.3, 0.03
# Of a quote that was not verified.
_UNVERIFIED_FIT = -9.0


class Quotes(NamedTuple):
    """All N that bear on a state, with their `features` [N, QUOTE_FEATURES] and `owners` [N]."""

    state: State
    quotes: list[Quote]
    features: Floats
    owners: Integers


class Verifier:
    """The adapted cross-encoder, and what weighs its judgements."""

    def __init__(self, cross_encoder: CrossEncoder, scorer: Scorer) -> None:
        self._cross_encoder, self.scorer = cross_encoder, scorer

    @classmethod
    def load(cls, device: str, cache: Cache) -> Self | None:
        """None if the model cannot be had. That costs accuracy, and not the answer."""
        source = os.environ.get("STEPLINE_VERIFIER_MODEL") or DEFAULT_CROSS_ENCODER
        if source == "none":
            return None
        try:
            folder = PretrainedEncoder(source, device, cache, "text").folder
            return cls(CrossEncoder(folder, device, Adapter.shipped()), Scorer.shipped())
        except ModelError as error:
            _logger.warning("answers are not verified, so check each one. %s", error)
            return None

    def states(self, texts: Sequence[str], meanings: Floats) -> list[State]:
        """For N sentences with their unit vectors `meanings` [N, E]."""
        weights, readings = map(self._cross_encoder.weights, texts), self._cross_encoder.read(texts)
        return list(map(State, texts, meanings, weights, readings))

    def kinship(self, wordings: Sequence[Wording]) -> Floats:
        """[R, R] how surely two are about the same work, from 0 to 1."""
        return kinship_of(wordings, self._cross_encoder.weights)

    def fits(
        self, states: Sequence[State], wordings: Sequence[Wording], kinship: Floats
    ) -> list[list[Floats]]:
        """For each state and each wording, [n, 2] the log-odds of a stop being done and pending."""
        quotes = [self.quotes(state, wordings) for state in states]
        fits = []
        for own, chosen in zip(quotes, self.shortlists(quotes, kinship), strict=True):
            log_odds = np.full((len(own.quotes), 2), _UNVERIFIED_FIT)
            log_odds[chosen] = self.scorer.verdict.of(self.judged(own, chosen, wordings))
            stops = [np.full((len(wording.written), 2), -np.inf) for wording in wordings]
            for owner, quote, row in zip(own.owners, own.quotes, log_odds, strict=True):
                stops[owner][quote.stop] = np.logaddexp(stops[owner][quote.stop], row)
            fits.append([np.maximum(rows, _UNVERIFIED_FIT) for rows in stops])
        return fits

    def quotes(self, state: State, wordings: Sequence[Wording]) -> Quotes:
        """An owner is an index into `wordings`."""
        found = [wording.quotes(state) for wording in wordings]
        rows = [
            row for pair in zip(found, wordings, strict=True) for row in _features(state, *pair)
        ]
        quotes = [quote for some in found for quote in some]
        owners = np.repeat(np.arange(len(found)), list(map(len, found)))
        return Quotes(state, quotes, np.array(rows, np.float32).reshape(-1, QUOTE_FEATURES), owners)

    def judge(self, claims: Sequence[Claim]) -> Floats:
        """[N, 3] the log-probability of each `Judgement`."""
        return self._cross_encoder.judge(claims)

    def shortlists(self, quotes: Sequence[Quotes], kinship: Floats) -> list[Integers]:
        """For each of one or two states, the indices of the quotes that are worth verifying."""
        scores = [self.scorer.shortlist.of(own.features)[:, 0] for own in quotes]
        chosen: list[Integers] = []
        same = np.eye(len(kinship))
        shares = same + _KIN_SHARE * softmax((kinship - 2 * same) / _KIN_COSINE, axis=1)
        for own, own_scores, other, other_scores in zip(
            quotes, scores, quotes[::-1], scores[::-1], strict=True
        ):
            odds = shares @ np.bincount(other.owners, np.exp(other_scores), len(shares)) + 1e-12
            support = np.log(odds[own.owners]) * (other is not own)
            paired = np.argsort(-own_scores - _OTHER_STATE_SHARE * support, kind="stable")
            alone = np.argsort(-own_scores, kind="stable")
            # Takes of one manual have the same quotes, which count once and are verified alike.
            texts = [own.quotes[at].text for at in [*alone[:_UNPAIRED_COUNT], *paired]]
            kept = set(list(dict.fromkeys(texts))[:_VERIFIED_COUNT])
            chosen.append(np.flatnonzero([quote.text in kept for quote in own.quotes]))
        return chosen

    def judged(self, quotes: Quotes, chosen: Integers, wordings: Sequence[Wording]) -> Floats:
        """[K, QUOTE_FEATURES + 3] the features and judgements of the `chosen` [K] quotes."""
        # A text is judged once, where it fits best, so that many takes of a manual cost no more.
        claims: dict[str, Claim] = {}
        for at in chosen[np.argsort(-self.scorer.shortlist.of(quotes.features[chosen])[:, 0])]:
            if (quote := quotes.quotes[at]).text not in claims:
                claims[quote.text] = Claim.of(quotes.state.text, quote, wordings[quotes.owners[at]])
        judgements = self.judge([claims[quotes.quotes[at].text] for at in chosen])
        return np.column_stack([quotes.features[chosen], np.maximum(judgements, -8) / 2])


def _features(state: State, quotes: list[Quote], wording: Wording) -> list[list[float]]:
    """How like the state each quote is, and the rest of its stop, and its video."""
    written, said = wording.written_stems, wording.said_stems
    shares = [[state.share_in(stems) for stems in side] for side in (written, said)]
    cosines = np.zeros((2, len(written)))
    for quote in quotes:
        cosines[int(quote.is_spoken), quote.stop] = quote.cosine
    in_video = list(map(state.share_in, wording.vocabularies))
    in_video += [3 * float(wording.topic @ state.meaning), any(written), any(said)]
    best_cosines, best_shares = cosines.max(axis=1).tolist(), list(map(max, shares))
    size = math.log(len(written) / 8)
    begins, ends = state.reading[[Reading.NOT_BEGUN, Reading.FINISHED]].tolist()
    return [
        [
            3 * cosine,
            3 * (cosine - best_cosines[is_spoken]),
            3 * cosines[1 - is_spoken, stop],
            2 * shares[is_spoken][stop],
            2 * (shares[is_spoken][stop] - best_shares[is_spoken]),
            2 * shares[1 - is_spoken][stop],
            is_spoken,
            is_spoken and any(written),
            size,
            2 * begins * (stop == 0) + 2 * ends * (stop == len(written) - 1),
            begins + ends,
            *in_video,
        ]
        for stop, is_spoken, _, cosine in quotes
    ]
