"""Generated speech and on-screen text, as the similarities that a sentence encoder would give."""

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats
from stepline.alignment.evidence import Evidence, Mentions, WordMatches
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval

# A start, an end, the step that is meant (or -1), and whether its number is named.
_Passage = tuple[float, float, int, bool]


def add_words(evidence: Evidence, truth: list[list[Interval]], random: Generator) -> None:
    """Now and then, add speech or on-screen text to the evidence."""
    has_texts, edges = any(view.cue is Cue.TEXT for view in evidence.views), evidence.bins.edges
    if random.random() < 0.2:
        evidence.mentions.append(_narrate(truth, edges, has_texts, random))
    if random.random() < 0.08:
        evidence.mentions.append(_write_on_screen(truth, edges, has_texts, random))


def _narrate(
    truth: list[list[Interval]], edges: Floats, has_texts: bool, random: Generator
) -> Mentions:
    """Steps are announced a little ahead, or talked through, among chatter. Times are in bins."""
    said = random.choice([0, 0.5, 0.8, 1], p=[0.12, 0.15, 0.33, 0.4])
    numbered = _numbering(has_texts, random)
    lead, follow_ups = random.uniform(0, 1) ** 2 * 2.5, random.choice([0, 0.5, 2])
    seconds = random.uniform(0.5, 5)
    passages: list[_Passage] = []
    for step, spans in enumerate(truth):
        for start, end in spans:
            if random.random() < said:
                begin = start - lead * random.uniform(0.4, 1.4) + 0.3 * random.normal()
                finish = begin + min(seconds * random.uniform(0.5, 1.5), end - start)
                passages.append((begin, finish, step, random.random() < numbered))
                for time in random.uniform(start, end, random.poisson(follow_ups)):
                    passages.append((time, min(time + seconds, end), step, False))
    for time in random.uniform(
        0, edges[-1], 1 + random.poisson(random.uniform(0, 1.5) * len(truth))
    ):
        # Now and then someone looks back or ahead.
        step = int(random.integers(len(truth))) if random.random() < 0.08 else -1
        passages.append((time, time + seconds, step, step >= 0 and random.random() < numbered / 2))
    clarity = random.uniform(0.35, 0.95)
    mentions = _mentions(Cue.SPEECH, passages, len(truth), has_texts, clarity, random)
    return mentions._replace(matches=_word_matches(mentions, random)) if has_texts else mentions


def _write_on_screen(
    truth: list[list[Interval]], edges: Floats, has_texts: bool, random: Generator
) -> Mentions:
    """Titles, or captions that stay, among other words."""
    stays, numbered = random.random() < 0.5, _numbering(has_texts, random)
    telling, clarity = random.uniform(0.6, 1), random.uniform(0.7, 1)
    # The video's title shares words with a step.
    titled = int(random.integers(len(truth))) if random.random() < 0.3 else -1
    passages: list[_Passage] = [(0, random.uniform(1, 5), titled, False)]
    for start in random.uniform(0, edges[-1], random.poisson(random.choice([0, 3]) * len(truth))):
        passages.append((start, start + random.exponential(5), -1, False))
    for step, spans in enumerate(truth):
        for start, end in spans:
            if random.random() < telling:
                finish = end if stays else min(start + random.uniform(1, 3), end)
                passages.append((start, finish, step, random.random() < numbered))
    return _mentions(Cue.SCREEN_TEXT, passages, len(truth), has_texts, clarity, random)


def _word_matches(mentions: Mentions, random: Generator) -> WordMatches:
    """The more a passage means a step, the more of that step's words it has."""
    count = mentions.meanings.shape[1]
    uses = np.eye(count).repeat(random.integers(2, 6, count), axis=1)
    uses = np.hstack([uses, random.random((count, 6)) < 0.4])
    chances = random.uniform(0.3, 1.2) * (mentions.meanings - 0.25).clip(min=0) @ uses + 0.02
    passages, words = np.nonzero(random.random(chances.shape) < chances)
    starts, ends = mentions.times[passages].T
    strengths = np.minimum(random.uniform(0.1, 2, len(words)), 1)
    return WordMatches(starts + random.random(len(words)) * (ends - starts), words, strengths, uses)


def _numbering(has_texts: bool, random: Generator) -> float:
    return float(random.choice([0, 0.5, 1], p=[0.6, 0.2, 0.2] if has_texts else [0, 0.3, 0.7]))


def _mentions(
    cue: Cue,
    passages: list[_Passage],
    step_count: int,
    has_texts: bool,
    clarity: float,
    random: Generator,
) -> Mentions:
    # Steps of one manual share a topic, and some share most of their words.
    topic = random.normal(size=24)
    kinds = random.normal(size=(max(step_count // 2, 1), 24))
    steps = random.normal(size=(step_count, 24)) + random.uniform(0.2, 0.9) * topic
    steps += random.uniform(0, 1) * kinds[random.integers(len(kinds), size=step_count)]
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    meanings, numbers = np.zeros((2, len(passages), step_count))
    for index, (_, _, step, is_numbered) in enumerate(passages):
        meanings[index] = 0.08 + steps @ (
            0.08 * random.normal(size=24) + 0.03 * random.random() * topic
        )
        if step >= 0:
            kept = np.clip(clarity + 0.15 * random.normal(), 0, 1) * (
                not is_numbered or random.random() < 0.7
            )
            meanings[index] = kept * (steps @ steps[step]) + (1 - kept**2) * meanings[index]
            numbers[index, step] = is_numbered
    times = np.array([passage[:2] for passage in passages])
    return Mentions(cue, times, meanings if has_texts else np.full_like(meanings, np.nan), numbers)
