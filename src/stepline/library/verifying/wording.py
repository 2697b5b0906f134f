"""What is written and said about each stop of a route, and which of it bears on a state."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
import snowballstemmer

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline.library.routes import Route
from stepline.manual.structure.instructions import sentences

WORD = re.compile(r"[^\W_]+")
# People say what they do just before they do it.
_SPEECH_LEAD_SECONDS = 2.0
_QUOTED_SENTENCES, _MAX_WHOLE_WORDS = 2, 40


@lru_cache(2**16)
def stem(word: str) -> str:
    """Of an English word in any case."""
    # A stemmer holds its word, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word.casefold()))


def stems_of(text: str) -> frozenset[str]:
    """Those of all its words."""
    return frozenset(map(stem, set(WORD.findall(text))))


class State(NamedTuple):
    """A sentence of a question.

    Attributes:
        meaning: [E] its unit vector.
        weights: How rare each of its words is, by their stems.
        reading: [6] the probability of each `Reading`.
    """

    text: str
    meaning: Floats
    weights: dict[str, float]
    reading: Floats

    def share_in(self, stems: frozenset[str]) -> float:
        """How much of its words' weight is among `stems`."""
        found = sum([weight for name, weight in self.weights.items() if name in stems])
        return found / (sum(self.weights.values()) or 1)


class Quote(NamedTuple):
    """Words of the stop with this index, and their `cosine` with a state."""

    stop: int
    is_spoken: bool
    text: str
    cosine: float


@dataclass(frozen=True)
class Wording:
    """For n stops and P spoken sentences.

    Attributes:
        written: Each stop's text, or "" if nobody wrote one.
        written_rows: [n, E] their unit vectors.
        said_rows: [P, E] those of the sentences `said`.
        said_stops: [P] the stop that each of these is nearest to.
    """

    written: Sequence[str]
    written_rows: Floats
    said: Sequence[str]
    said_rows: Floats
    said_stops: Integers

    @classmethod
    def of(cls, route: Route) -> Self:
        """With the sentences that are said during its cycle."""
        entry = route.entry
        own = np.flatnonzero(route.holds(np.array([one.start for one in entry.speech.passages])))
        said = [entry.speech.passages[at] for at in own]
        return cls(
            list(map(entry.written_text, route.steps)),
            entry.vectors.sentences[route.steps].astype(np.float32),
            [sentence.text for sentence in said],
            entry.speech.rows[own].astype(np.float32),
            nearest_spans([sentence[:2] for sentence in said], route.spans),
        )

    @cached_property
    def written_stems(self) -> list[frozenset[str]]:
        """For each stop."""
        return list(map(stems_of, self.written))

    @cached_property
    def said_stems(self) -> list[frozenset[str]]:
        """For each stop."""
        return [union(self._sentence_stems[at] for at in own) for own in self._sentences_by_stop]

    @cached_property
    def vocabularies(self) -> tuple[frozenset[str], frozenset[str]]:
        """The stems that are written, and those that are written or said."""
        return (written := union(self.written_stems)), union([written, *self.said_stems])

    @cached_property
    def words(self) -> list[str]:
        """All that are written or said, in lower case."""
        return WORD.findall(" ".join([*self.written, *self.said]).casefold())

    @cached_property
    def stem_counts(self) -> Counter[str]:
        """Of all its `words`."""
        return Counter(map(stem, self.words))

    @cached_property
    def topic(self) -> Floats:
        """[E] what it is about: the direction of its steps' texts and of its speech together."""
        sides = [self.written_rows, *[self.said_rows] * bool(self.said)]
        return unit_rows(unit_rows(np.stack([rows.sum(axis=0) for rows in sides])).sum(0)[None])[0]

    def quotes(self, state: State) -> list[Quote]:
        """For each stop, its text and the sentences said in it that are most like the state."""
        cosines = self.written_rows @ state.meaning
        quotes = [
            Quote(stop, False, _nearest_part(text, state), float(cosines[stop]))
            for stop, text in enumerate(self.written)
            if text
        ]
        if self.said:
            cosines = self.said_rows @ state.meaning
            scores = cosines + list(map(state.share_in, self._sentence_stems))
            quotes += [
                Quote(stop, True, _best(self.said, own, scores[own]), float(cosines[own].max()))
                for stop, own in enumerate(self._sentences_by_stop)
                if len(own)
            ]
        return quotes

    @cached_property
    def _sentence_stems(self) -> list[frozenset[str]]:
        return list(map(stems_of, self.said))

    @cached_property
    def _sentences_by_stop(self) -> list[Integers]:
        return [np.flatnonzero(self.said_stops == stop) for stop in range(len(self.written))]


def nearest_spans(said: Sequence[tuple[float, float]], spans: Floats) -> Integers:
    """[P] for the times at which sentences are `said`, the index of the nearest `spans` [n, 2]."""
    times = np.reshape(said, (-1, 2)).mean(axis=1, keepdims=True) + _SPEECH_LEAD_SECONDS
    return np.maximum(spans[:, 0] - times, times - spans[:, 1]).argmin(axis=1)


def union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    """All that is in any of them."""
    return frozenset[str]().union(*sets)


def _nearest_part(text: str, state: State) -> str:
    if len(text.split()) <= _MAX_WHOLE_WORDS:
        return text
    parts = sentences(text)
    shares = np.array([state.share_in(stems_of(part)) for part in parts])
    return _best(parts, np.arange(len(parts)), shares)


def _best(texts: Sequence[str], indices: Integers, scores: Floats) -> str:
    """Of the `texts` with these `indices`, those with the highest `scores`, in their own order."""
    chosen = indices[np.argsort(-scores, kind="stable")[:_QUOTED_SENTENCES]]
    return " ".join(texts[at] for at in sorted(chosen))
