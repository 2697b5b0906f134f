"""Samples from real narration: what is said in YouCook2's videos, with their real steps."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.cues.word_matches import match_words, words_of
from stepline.alignment.cues.words import Words
from stepline.alignment.evidence import Evidence, Mentions, View, covered_shares
from stepline.media.captions import Passage, as_sentences
from stepline.media.sampling import Bins, even_times, longest_gap_seconds
from stepline.media.subtitles import read_subtitles
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans
from tools.default_model.chance import log_uniform, one_of, weighted
from tools.default_model.films import Style, World
from tools.default_model.footage import Truth
from tools.default_model.manuals import Encoder, visual_evidence
from tools.default_model.scripts import IDLE, varied_manual


class Narration(NamedTuple):
    """One video. `rows` has the embedding of each of its sentences, steps and words."""

    name: str
    seconds: float
    passages: list[Passage]
    texts: list[str]
    spans: list[list[Interval]]
    rows: Mapping[str, Floats]

    def between(self, start: float, end: float) -> "Narration":
        """An excerpt, whose clock begins at zero."""
        passages = [one for one in self.passages if start <= one.start < end]
        spans = [[span for span in some if start < sum(span) / 2 < end] for some in self.spans]
        excerpt = self._replace(passages=passages, spans=spans)
        return excerpt.retimed([start, end], [0, end - start])

    def retimed(self, old: list[float], new: list[float]) -> "Narration":
        """With the `old` times moved to the `new`, and those between them in proportion."""

        def moved(span: Interval) -> Interval:
            start, end = np.interp(span, old, new).tolist()
            return start, end

        passages = [Passage(*moved((start, end)), text) for start, end, text in self.passages]
        spans = [list(map(moved, some)) for some in self.spans]
        return self._replace(seconds=new[-1], passages=passages, spans=spans)


def read_narration(folder: Path, rows: Mapping[str, Floats]) -> Narration:
    """From its subtitles.vtt and its truth.json."""
    truth = json.loads((file := folder / "truth.json").read_bytes())
    passages = as_sentences(read_subtitles(folder / "subtitles.vtt"))
    steps = [step["text"] for step in truth["steps"]]
    return Narration(folder.name, truth["duration"], passages, steps, read_true_spans(file), rows)


def read_narrations(folder: Path, words: Words) -> list[Narration]:
    """Those in the subfolders."""
    rows: dict[str, Floats] = {}
    narrations = [read_narration(file.parent, rows) for file in sorted(folder.glob("*/truth.json"))]
    texts = {text for one in narrations for text in one.texts}
    texts |= {passage.text for one in narrations for passage in one.passages}
    ordered = sorted(texts | {word for text in texts for word, _ in words_of(text)})
    rows.update(zip(ordered, unit_rows(words.embed(ordered)), strict=True))
    return narrations


def draw_narrated(narrations: Sequence[Narration], random: Generator) -> tuple[Evidence, Truth]:
    """Over a blank video or a generated one, and with a manual that is not quite the video's."""
    video, other = _varied(one_of(random, narrations), random), one_of(random, narrations)
    is_tight, count = random.random() < 0.22, len(video.texts)
    video = _without_gaps(video) if is_tight else video
    manual = varied_manual(count, random, np.flatnonzero(list(map(bool, video.spans))))
    video = video._replace(texts=_reworded(video, narrations, random))
    texts = [video.texts[step] if step < count else one_of(random, other.texts) for step in manual]
    spans = [video.spans[step] if step < count else [] for step in manual]
    video, other_work = video._replace(texts=texts, spans=spans), list[Interval]()
    if random.random() < 0.08:
        video, other_work = _amid(video, narrations, random)
    evidence = _seen(video, other_work, is_tight, random)
    # Someone may talk of other things, or the sound may be a song.
    if random.random() < 0.05 and evidence.bins.cut_strengths.any():
        passages = one_of(random, narrations).between(0, video.seconds).passages
        video = video._replace(passages=passages)
    if video.passages:
        evidence.mentions.append(_heard(video, random))
    return evidence, Truth(video.spans, other_work)


def spoken_mentions(video: Narration) -> Mentions:
    """As `align` would find them, if no step is named by its number."""

    def embed(texts: Sequence[str]) -> Floats:
        return np.stack([video.rows[text] for text in texts])

    meanings = embed([passage.text for passage in video.passages]) @ embed(video.texts).T
    times = np.array([passage[:2] for passage in video.passages])
    matches = match_words(video.passages, video.texts, embed)
    return Mentions(Cue.SPEECH, times, meanings, np.zeros_like(meanings), matches)


def blank_evidence(video: Narration) -> Evidence:
    """For a manual of sentences, and a video in which nothing changes."""
    seconds, step_count = video.seconds, len(video.texts)
    step_rows = np.stack([video.rows[text] for text in video.texts])
    times = even_times(seconds, longest_gap_seconds(seconds, step_count))
    edges = np.concatenate([[0], (times[:-1] + times[1:]) / 2, [seconds]])
    rows = np.eye(1, 1 + step_rows.shape[1]).repeat(len(times), axis=0)
    view = View(Cue.TEXT, np.arange(step_count), np.pad(step_rows, ((0, 0), (1, 0))), rows)
    return Evidence(step_count, Bins(times, edges, *np.zeros((2, len(edges)))), [rows], [view])


def _varied(video: Narration, random: Generator) -> Narration:
    """Now and then an excerpt, at another pace, and with some sentences unheard."""
    if len(video.spans) > 4 and random.random() < 0.35:
        length = random.integers(3, len(video.spans) + 1)
        kept = slice(first := random.integers(len(video.spans) - length + 1), first + length)
        video = video._replace(texts=video.texts[kept], spans=video.spans[kept])
        times, margins = (
            [time for [span] in video.spans for time in span],
            random.exponential(20, 2),
        )
        video = video.between(
            max(min(times) - margins[0], 0), min(max(times) + margins[1], video.seconds)
        )
    knots = np.linspace(0, video.seconds, 8)
    paces = random.lognormal(random.normal(0, 0.12), 0.1, 7)
    video = video.retimed(knots.tolist(), [0, *(np.diff(knots) * paces).cumsum()])
    lost = weighted(random, {0: 0.65, 0.1: 0.25, 0.4: 0.1})
    return video._replace(passages=[one for one in video.passages if random.random() >= lost])


def _without_gaps(video: Narration) -> Narration:
    """Only the steps, and what is said during them."""
    spans = [span for some in video.spans for span in some]
    knots = np.unique([0, video.seconds, *np.ravel(spans)])
    kept_seconds = np.diff(knots) * covered_shares([spans], knots)[0]
    video = video.retimed(knots.tolist(), [0, *kept_seconds.cumsum()])
    return video._replace(passages=[one for one in video.passages if one.end - one.start > 1])


def _reworded(video: Narration, narrations: Sequence[Narration], random: Generator) -> list[str]:
    """A manual is seldom written from the video. Some steps get another cook's words for them."""
    if random.random() < 0.7:
        return video.texts
    others = [text for _ in range(40) for text in one_of(random, narrations).texts]
    own, foreign = (
        np.stack([video.rows[text] for text in texts]) for texts in (video.texts, others)
    )
    return [
        others[cosines.argmax()] if cosines.max() > 0.8 else text
        for text, cosines in zip(video.texts, own @ foreign.T, strict=True)
    ]


def _amid(
    video: Narration, narrations: Sequence[Narration], random: Generator
) -> tuple[Narration, list[Interval]]:
    """After another video's beginning, or before it, or both."""
    sides = weighted(random, {(1, 0): 0.3, (0, 1): 0.3, (0.5, 0.5): 0.4})
    seconds = video.seconds * log_uniform(random, 0.5, 1.5)
    before, after = (
        (other := one_of(random, narrations)).between(0, min(side * seconds, other.seconds))
        for side in sides
    )
    start, end = before.seconds, before.seconds + video.seconds
    video = video.retimed([0, video.seconds], [start, end])
    after = after.retimed([0, after.seconds], [end, end + after.seconds])
    passages = [*before.passages, *video.passages, *after.passages]
    other_work = [span for span in [(0, start), (end, after.seconds)] if span[0] < span[1]]
    return video._replace(seconds=after.seconds, passages=passages), other_work


def _seen(
    video: Narration, other_work: list[Interval], is_tight: bool, random: Generator
) -> Evidence:
    count = len(video.texts)
    blank = blank_evidence(video)
    if not is_tight and random.random() < 0.5:
        return blank
    times, style = blank.bins.sample_times, Style(random)
    editings = {"edited": 0.6, "uncut": 0.4, "joined": 2.0 * is_tight}
    style.editing, style.motion = weighted(random, editings), "steady"
    steps, world = np.full(len(times), IDLE), World(style, count, random)
    for step, spans in enumerate(video.spans):
        for start, end in spans:
            steps[(start <= times) & (times < end)] = step
    footage = world.film(steps)
    for start, end in other_work:
        is_other = (start <= times) & (times < end)
        footage.rows[is_other] += (
            footage.rows.std() * random.random() * random.normal(size=footage.rows.shape[1])
        )
    kind = weighted(random, {"text": 0.8, "photos": 0.2})
    return visual_evidence(world, footage, [Encoder(world), Encoder(world)], kind, blank.bins.edges)


def _heard(video: Narration, random: Generator) -> Mentions:
    """With noise, so that few videos are not learnt by heart. Some speakers number their steps."""
    mentions, noise = spoken_mentions(video), random.uniform(0, 0.06)
    mentions.meanings[:] += noise * random.normal(size=mentions.meanings.shape)
    if matches := mentions.matches:
        matches.times[:] += 15 * noise * random.normal(size=len(matches.times))
        matches.uses[random.random(matches.uses.shape) < 3 * noise] = 0
        # Words in another language than the manual's match less closely.
        lowest = weighted(random, {1: 0.8, 0.2: 0.2})
        factors = random.uniform(lowest, 1, (matches.uses.shape[1],))
        matches.strengths[:] *= factors[matches.words]
    if random.random() < 0.06:
        for step, spans in enumerate(video.spans):
            if spans and random.random() < 0.8:
                mentions.numbers[np.abs(mentions.times[:, 0] - spans[0][0] + 1).argmin(), step] = 1
    # Evidence that was stored in its first format has no word matches.
    return mentions._replace(matches=None) if random.random() < 0.03 else mentions
