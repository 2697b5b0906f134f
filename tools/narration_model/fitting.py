"""The narration model's probes, which are solved outright, and its span scorers."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.progress import progress_bar, showing_progress
from stepline.alignment.cues.words import Words
from stepline.drafting.narration import BIN_SECONDS
from stepline.drafting.network import IOUS, MAX_SPAN_BINS, NarrationModel, SpanScorer
from stepline.drafting.phrases import phrases_of, said_during
from stepline.drafting.transcript import Transcript
from tools.default_model.narration import read_narration

_EPOCHS, _BATCH, _LEARNING_RATE = 12, 2, 4e-3
_VARIANTS, _INNER_FOLDS = 8, 4
_SENTENCE_RIDGE, _WORD_RIDGE, _PHRASE_RIDGE = 15.0, 60.0, 5.0
_EDGE_SECONDS, _IOU_SOFTNESS = 4.0, 0.04


class Video(NamedTuple):
    """A transcript and its M true steps.

    Attributes:
        spans: [M, 2] in seconds.
        step_rows: [M, E] unit vectors of their texts.
        phrase_rows: [K, E] those of the phrases that are said during steps.
        phrase_cosines: [K] of each with its step, less the mean of that step's phrases.
    """

    transcript: Transcript
    spans: Floats
    step_rows: Floats
    phrase_rows: Floats
    phrase_cosines: Floats


class _Sample(NamedTuple):
    features: Tensor
    span_targets: Tensor
    span_weights: Tensor
    bin_targets: Tensor


def read_videos(folders: Sequence[Path]) -> list[Video]:
    """Each folder has a subtitles.vtt and a truth.json."""
    words, videos = Words("cpu", Cache.open()), []
    with progress_bar("Reading narration", len(folders)) as report, showing_progress(False):
        for folder in folders:
            _, seconds, said, texts, spans, _ = read_narration(folder, {})
            steps, rows, cosines = words.embed(texts), [], []
            for step, [span] in zip(steps, spans, strict=True):
                if phrases := [
                    one for text in said_during(said, *span) for one in phrases_of(text)
                ]:
                    own = words.embed(phrases)
                    rows.append(own - own.mean(axis=0))
                    cosines.append(rows[-1] @ step)
            transcript = Transcript.of(said, seconds, words.embed)
            phrase_rows = np.concatenate([steps[:0], *rows])
            spoken = (phrase_rows, np.concatenate([[], *cosines]))
            videos.append(Video(transcript, np.array(spans)[:, 0], steps, *spoken))
            report(len(videos))
    return videos


def fit_model(videos: Sequence[Video], epochs: int = _EPOCHS) -> NarrationModel:
    """The scorers learn from probes that have not met their video, as they will be used."""
    torch.manual_seed(0)
    model, random = NarrationModel(), np.random.default_rng(0)
    model.sentence_probes[:], model.word_probes[:] = map(torch.from_numpy, _probes(videos))
    phrases = [(video.phrase_rows, video.phrase_cosines[:, None]) for video in videos]
    model.phrase_probe[:] = torch.from_numpy(_ridge(phrases, _PHRASE_RIDGE)[:, 0])
    samples: list[list[_Sample]] = []
    for fold in range(_INNER_FOLDS):
        probes = _probes([one for at, one in enumerate(videos) if at % _INNER_FOLDS != fold])
        samples += [
            [_sample(video, probes, random) for _ in range(_VARIANTS)]
            for video in videos[fold::_INNER_FOLDS]
        ]
    with progress_bar("Training", len(model.members)) as report:
        for done, member in enumerate(model.members, 1):
            assert isinstance(member, SpanScorer)
            _fit_scorer(member, samples, epochs, random)
            report(done)
    return model.eval().requires_grad_(False)


def _fit_scorer(
    scorer: SpanScorer, samples: list[list[_Sample]], epochs: int, random: Generator
) -> None:
    order = np.concatenate([random.permutation(len(samples)) for _ in range(epochs)])
    batches = np.array_split(order, len(order) // _BATCH)
    optimiser = torch.optim.AdamW(scorer.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, len(batches), pct_start=0.1
    )
    for batch in batches:
        for index in batch:
            sample = samples[index][random.integers(_VARIANTS)]
            spans, bins = scorer(sample.features)
            losses = cross_entropy(spans, sample.span_targets, reduction="none").mean(dim=2)
            loss = (losses * sample.span_weights).sum()
            (loss + 0.3 * cross_entropy(bins, sample.bin_targets)).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()


def _sample(video: Video, probes: tuple[Floats, Floats], random: Generator) -> _Sample:
    """At another pace and offset. Now and then there is no text encoder."""
    width, transcript = BIN_SECONDS * random.lognormal(0, 0.12), video.transcript
    edges = np.arange(-random.uniform(0, width), transcript.duration_seconds + width, width)
    if random.random() < 0.04:
        blank = {name: 0 * getattr(transcript, name) for name in ("sentence_rows", "word_rows")}
        transcript = transcript._replace(**blank)
    lengths = np.arange(1, MAX_SPAN_BINS + 1)
    starts = edges[:-1, None, None]
    ends = starts + width * lengths[:, None]
    shared = (np.minimum(ends, video.spans[:, 1]) - np.maximum(starts, video.spans[:, 0])).clip(0)
    ious = (shared / (ends - starts + np.diff(video.spans)[:, 0] - shared)).max(axis=2)
    # There are far more long spans that nearly match a step than short ones.
    weights = (ends[..., 0] < edges[-1] + width / 2) / np.sqrt(lengths)
    arrays = (
        transcript.features(edges, *probes),
        expit((ious[..., None] - IOUS) / _IOU_SOFTNESS),
        weights / weights.sum(),
        _places(video.spans, edges[:-1] + width / 2),
    )
    return _Sample(*(torch.tensor(array, dtype=torch.float32) for array in arrays))


def _places(spans: Floats, times: Floats) -> Floats:
    """[N, 3] whether `times` [N] lie in one of the `spans`, near its start and near its end."""
    after_start, after_end = (times[:, None] - side for side in spans.T)
    near = (
        np.exp(-np.square(gaps / _EDGE_SECONDS)).max(axis=1) for gaps in (after_start, after_end)
    )
    return np.column_stack([((after_start >= 0) & (after_end < 0)).any(axis=1), *near])


def _probes(videos: Sequence[Video]) -> tuple[Floats, Floats]:
    def pair(video: Video, rows: Floats, times: Floats) -> tuple[Floats, Floats]:
        likeness = (rows @ video.step_rows.T).max(axis=1)
        return rows, np.column_stack([_places(video.spans, times), likeness])

    heard = [(video, video.transcript) for video in videos]
    sentences = [pair(video, one.sentence_rows, one.sentence_times.mean(1)) for video, one in heard]
    words = [pair(video, one.word_rows, one.word_times) for video, one in heard]
    return _ridge(sentences, _SENTENCE_RIDGE), _ridge(words, _WORD_RIDGE)


def _ridge(pairs: list[tuple[Floats, Floats]], penalty: float) -> Floats:
    """[E, K] from rows [N, E] and their targets [N, K], scaled to give scores of unit variance."""
    rows, targets = (np.concatenate(side, dtype=np.float32) for side in zip(*pairs, strict=True))
    rows -= rows.mean(axis=0)
    weights = np.linalg.solve(rows.T @ rows + penalty * np.eye(rows.shape[1]), rows.T @ targets)
    return weights / (rows @ weights).std(axis=0)
