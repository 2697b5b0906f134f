"""Detecting a manual that does not belong to the video.

The alignment model cannot do this. It sees only relative similarities, and weak evidence from the
right manual looks like evidence from a wrong one. This module uses absolute similarities, with
thresholds set for the default SigLIP encoder.
"""

from statistics import mean

import numpy as np
from scipy.special import expit

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.evidence import Evidence, Mentions
from stepline.timeline import Cue

# Each pair is the similarity at which the odds are even, and the increase that adds one nat.
_SUBJECT_CORRELATION = (0.58, 0.06)
# Lower for drawings, because they do not show the room.
_DRAWN_SUBJECT_CORRELATION = (0.48, 0.06)
_SENTENCE_COSINE = (0.11, 0.006)
_MEANING_COSINE = (0.6, 0.05)


def match_probability(evidence: Evidence, topics: Floats) -> float:
    """The probability that the manual belongs to the video.

    It uses the speech and the first encoder's embeddings. `topics` [N, D] are embeddings of general
    subjects, from that encoder.
    """
    frames = unit_rows(evidence.embeddings[0])
    views = {view.cue: view for view in reversed(evidence.views)}
    log_odds = []
    if pictures := views.get(Cue.PICTURE):
        levels = _DRAWN_SUBJECT_CORRELATION if Cue.CHANGE in views else _SUBJECT_CORRELATION
        log_odds.append(_nats(_same_subject(pictures.step_rows, frames, topics), *levels))
    if sentences := views.get(Cue.TEXT):
        best = (unit_rows(sentences.step_rows) @ frames.T).max(axis=1).mean()
        # Where steps have pictures, a text may be only a label, so it gets less weight.
        log_odds.append(mean([_nats(best, *_SENTENCE_COSINE), *log_odds, *log_odds]))
    log_odds += [
        _said_nats(mentions) for mentions in evidence.mentions if mentions.cue is Cue.SPEECH
    ]
    for example in evidence.examples:
        log_odds.append(
            _nats(_same_subject(example.embeddings[0], frames, topics), *_SUBJECT_CORRELATION)
        )
    return float(expit(max(log_odds)))


def _same_subject(pictures: Floats, frames: Floats, topics: Floats) -> float:
    """The correlation between the pictures' and the frames' similarities to the topics."""
    topics = unit_rows(topics)
    topics = unit_rows(topics - topics.mean(axis=0))
    profiles = np.stack([topics @ unit_rows(rows).mean(axis=0) for rows in (pictures, frames)])
    first, second = unit_rows(profiles - profiles.mean(axis=1, keepdims=True))
    return float(first @ second)


def _said_nats(mentions: Mentions) -> float:
    """Log-odds from each step's most similar passage, over the better half of the steps."""
    nearest = np.sort(np.nan_to_num(mentions.meanings).max(axis=0))
    return _nats(nearest[len(nearest) // 2 :].mean(), *_MEANING_COSINE)


def _nats(level: float, even: float, rise: float) -> float:
    return float((level - even) / rise)
