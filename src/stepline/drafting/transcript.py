"""What the narration model sees of a transcript: a few numbers for each time bin."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.cues.word_matches import words_of
from stepline.media.captions import Passage

# Whether a sentence or a word is said in a step, at its start, at its end, and in its own words.
PROBE_COUNT = 4
IN_STEP, LIKE_STEP_TEXT = 0, 3
FEATURE_COUNT = 11 + 2 * PROBE_COUNT + 2

_TOPIC_WINDOW_BINS = (2, 5, 12)
_USUAL_SECONDS, _KNOWN_SECONDS = 300.0, (60.0, 1000.0)


class Transcript(NamedTuple):
    """P sentences and their W words.

    Attributes:
        sentence_times: [P, 2] from each one's start to the next one's, as in the training data.
        sentence_rows: [P, E] unit vectors.
        word_times: [W] spread evenly over their sentence.
        word_rows: [W, E] unit vectors.
    """

    duration_seconds: float
    sentence_times: Floats
    sentence_rows: Floats
    word_times: Floats
    word_rows: Floats

    @classmethod
    def of(
        cls, said: Sequence[Passage], seconds: float, embed: Callable[[Sequence[str]], Floats]
    ) -> Self:
        starts = [sentence.start for sentence in said]
        words, times = zip(
            *(
                (word, start + share * (end - start))
                for start, end, text in said
                for word, share in words_of(text)
            ),
            strict=True,
        )
        return cls(
            seconds,
            np.column_stack([starts, [*starts[1:], said[-1].end]]),
            embed([sentence.text for sentence in said]),
            np.array(times),
            embed(words),
        )

    def features(self, edges: Floats, sentence_probes: Floats, word_probes: Floats) -> Floats:
        """[T, FEATURE_COUNT] for even bins with `edges` [T + 1], and probes [E, PROBE_COUNT].

        The probes' scores are set against the video's mean. So the work need not be of a kind that
        they have met: what counts is which of its sentences are more like instructions.
        """
        count, width = len(edges) - 1, edges[1] - edges[0]
        starts, ends = self.sentence_times.T
        overlaps = np.minimum(ends, edges[1:, None]) - np.maximum(starts, edges[:-1, None])
        shares = overlaps.clip(0) / width

        def sums(times: Floats, values: Floats) -> Floats:
            totals = np.zeros((count, values.shape[1]))
            np.add.at(totals, ((times - edges[0]) / width).astype(int).clip(0, count - 1), values)
            return totals

        sentences = self.sentence_rows - self.sentence_rows.mean(axis=0)
        word_scores = (self.word_rows - self.word_rows.mean(axis=0)) @ word_probes
        standing_out = np.maximum(word_scores[:, [IN_STEP, LIKE_STEP_TEXT]] - 1, 0)
        length = np.clip(self.duration_seconds, *_KNOWN_SECONDS) / _USUAL_SECONDS
        return np.column_stack(
            [
                *_topic_continuities(shares @ sentences),
                sums(starts + width / 2, np.ones((len(starts), 1))),
                sums(self.word_times, np.ones((len(self.word_times), 1))) / width / 2 - 1,
                shares.sum(axis=1),
                shares @ np.log((ends - starts).clip(0) / width / 2 + 0.1),
                (2 * np.arange(count) + 1) / count - 1,
                np.exp(-np.arange(count) / 8),
                np.exp(-np.arange(count)[::-1] / 8),
                np.full(count, np.log(length)),
                shares @ sentences @ sentence_probes,
                sums(self.word_times, word_scores) / 3,
                sums(self.word_times, standing_out),
            ]
        ).astype(np.float32)


def _topic_continuities(rows: Floats) -> list[Floats]:
    """[T] for each window: the cosine between the `rows` [T, E] before a bin and those from it."""
    totals, bins, cosines = np.pad(rows.cumsum(axis=0), ((1, 0), (0, 0))), np.arange(len(rows)), []
    for window in _TOPIC_WINDOW_BINS:
        before = totals[bins] - totals[(bins - window).clip(0)]
        after = totals[(bins + window).clip(0, len(rows))] - totals[bins]
        lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
        cosines.append(3 * (before * after).sum(axis=1) / (lengths + 1e-3))
    return cosines
