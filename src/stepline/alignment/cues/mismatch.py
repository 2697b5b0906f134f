"""Whether a manual is about what a video shows at all.

The model cannot tell: it sees how moments differ from one another, and useless evidence from the
right manual looks like that from a wrong one. This takes the default SigLIP's absolute levels.
"""

from statistics import mean

import numpy as np
from scipy.special import expit

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.evidence import Evidence, Mentions
from stepline.timeline import Cue

# For each: the level of even odds, and the rise that adds a nat.
_SUBJECT_CORRELATION = (0.58, 0.06)
# A drawing shows none of the room.
_DRAWN_SUBJECT_CORRELATION = (0.48, 0.06)
_SENTENCE_COSINE = (0.11, 0.006)
_MEANING_COSINE = (0.6, 0.05)


def match_probability(evidence: Evidence, topics: Floats) -> float:
    """From the first encoder's views, in whose space `topics` [N, D] lie, and from words."""
    frames = unit_rows(evidence.embeddings[0])
    views = {view.cue: view for view in reversed(evidence.views)}
    odds = []
    if pictures := views.get(Cue.PICTURE):
        levels = _DRAWN_SUBJECT_CORRELATION if Cue.CHANGE in views else _SUBJECT_CORRELATION
        odds.append(_nats(_same_subject(pictures.step_rows, frames, topics), *levels))
    if sentences := views.get(Cue.TEXT):
        best = (unit_rows(sentences.step_rows) @ frames.T).max(axis=1).mean()
        # Beside pictures a text may be a mere label, and then says nothing either way.
        odds.append(mean([_nats(best, *_SENTENCE_COSINE), *odds, *odds]))
    odds += [_said_nats(own) for own in evidence.mentions if own.cue is Cue.SPEECH]
    for example in evidence.examples:
        odds.append(
            _nats(_same_subject(example.embeddings[0], frames, topics), *_SUBJECT_CORRELATION)
        )
    return float(expit(max(odds)))


def _same_subject(pictures: Floats, frames: Floats, topics: Floats) -> float:
    """The correlation between how much the two resemble each topic."""
    topics = unit_rows(topics)
    topics = unit_rows(topics - topics.mean(axis=0))
    profiles = np.stack([topics @ unit_rows(own).mean(axis=0) for own in (pictures, frames)])
    first, second = unit_rows(profiles - profiles.mean(axis=1, keepdims=True))
    return float(first @ second)


def _said_nats(mentions: Mentions) -> float:
    """By the better half of the steps: each one's nearest passage."""
    nearest = np.sort(np.nan_to_num(mentions.meanings).max(axis=0))
    return _nats(nearest[len(nearest) // 2 :].mean(), *_MEANING_COSINE)


def _nats(level: float, even: float, rise: float) -> float:
    return float((level - even) / rise)
