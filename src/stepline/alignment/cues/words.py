"""What is said and written in a video, set against a manual's steps."""

import logging
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.quality import Precision
from stepline.alignment.constants import MAX_NAMED_STEPS, MIN_CAPTION_COSINE, MIN_PROBED_COSINE
from stepline.alignment.cues.similarity import best_by_step
from stepline.alignment.cues.step_labels import StepLabels
from stepline.alignment.cues.word_matches import match_words
from stepline.alignment.evidence import Mentions
from stepline.alignment.spoken import fitting_subtitles, keep_transcript
from stepline.errors import ModelError
from stepline.features.cached import encode_texts, split_texts
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.speech.transcription import DEFAULT_RECOGNISER, Transcriber
from stepline.features.step_parts import owners_of
from stepline.manual import Step
from stepline.media.captions import Passage, as_sentences, runs_on
from stepline.media.scan import ScannedVideo
from stepline.timeline import Cue

_logger = logging.getLogger(__name__)

DEFAULT_TEXT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_CAPTION_BYTES, _QUOTED_SHARE = 12, 0.7


class Words:
    """Finds and compares words. A model that cannot be had costs its cue, and not the run."""

    def __init__(self, device: str, cache: Cache, precision: Precision = "reduced") -> None:
        self._device, self.cache = device, cache
        recogniser = os.environ.get("STEPLINE_SPEECH_MODEL") or DEFAULT_RECOGNISER
        self._transcriber = Transcriber(recogniser, device, cache, precision)

    def spoken(self, video: ScannedVideo, given: list[Passage] | None = None) -> list[Passage]:
        """From the first subtitles that fit: given, beside the video or inside it. Else Whisper."""
        if given == []:
            return []
        passages = fitting_subtitles(video.path, video.changes.duration_seconds, given)
        try:
            passages = passages or self._transcriber.transcribe(video)
        except ModelError as error:
            _logger.warning("speech is not used. %s", error)
        keep_transcript(passages, video.digest, self.cache)
        return passages

    def mentions(self, cue: Cue, passages: list[Passage], steps: Sequence[Step]) -> list[Mentions]:
        """One, or none if no passage can be tied to any step."""
        passages = as_sentences(passages) if cue is Cue.SPEECH else passages
        numbers, labels = np.zeros((len(passages), len(steps))), StepLabels(steps)
        for row, passage, before in zip(numbers, passages, [None, *passages], strict=False):
            named = _named_steps(passage, before if cue is Cue.SPEECH else None, labels)
            if len(named) <= MAX_NAMED_STEPS:
                row[[index for namesakes in named for index in namesakes]] = 1
        pieces = self._pieces(steps) if passages else [[] for _ in steps]
        similarities = self._similarities([passage.text for passage in passages], pieces)
        if cue is Cue.SCREEN_TEXT and not _are_captions(similarities):
            similarities[:] = np.nan
        if np.isnan(similarities).all() and not numbers.any():
            return []
        times, matches = np.array([passage[:2] for passage in passages]), None
        if cue is Cue.SPEECH and not np.isnan(similarities).all():
            matches = match_words(passages, list(map(" ".join, pieces)), self.embed)
        return [Mentions(cue, times, similarities, numbers, matches)]

    def may_place(self, screens: Sequence[Sequence[str]], steps: Sequence[Step]) -> bool:
        """Whether the texts of some frames name a step, or nearly spell one out."""
        texts = [text for screen in screens for text in screen]
        if any(map(StepLabels(steps).named_in, texts)):
            return True
        worded = [[text for text in screen if _is_long_enough(text, steps)] for screen in screens]
        texts = [text for screen in worded for text in screen]
        if any(_is_quoted(text, step.text) for text in texts for step in steps if step.text):
            return True
        # The text encoder is slow to load. Only captions in other words need it, and they are on
        # most frames, unlike a program's menus in a video that only passes by them.
        if sum(map(bool, worded)) <= len(screens) / 2:
            return False
        return bool((self._similarities(texts, self._pieces(steps)) >= MIN_PROBED_COSINE).any())

    @property
    def has_default_encoder(self) -> bool:
        """Whether `embed` gives the vectors that the shipped models have learnt from."""
        encoder = self._text_encoder
        return encoder is not None and encoder.name == Path(DEFAULT_TEXT_ENCODER).name

    def embed(self, texts: Sequence[str]) -> Floats:
        """[N, D] for sentences or words, by the text encoder, which must be at hand."""
        assert self._text_encoder
        distinct = {
            text: at
            for at, text in enumerate(sorted(set(texts), key=lambda text: (len(text), text)))
        }
        rows = encode_texts(list(distinct), self._text_encoder, self.cache)
        return unit_rows(rows)[[distinct[text] for text in texts]]

    def _pieces(self, steps: Sequence[Step]) -> list[list[str]]:
        """Of each step's text. There are none without a text, or without a text encoder."""
        texts = [step.text for step in steps]
        if any(texts) and self._text_encoder:
            return split_texts(texts, self._text_encoder, self.cache)
        return [[] for _ in steps]

    def _similarities(self, said: list[str], pieces: list[list[str]]) -> Floats:
        """[passages, steps] cosines with the nearest of each step's `pieces`, or else NaN."""
        similarities = np.full((len(said), len(pieces)), np.nan)
        if written := [piece for step_pieces in pieces for piece in step_pieces]:
            cosines, owners = self.embed(said) @ self.embed(written).T, owners_of(pieces)
            similarities[:, np.unique(owners)] = best_by_step(cosines.T, owners).T
        return similarities

    @cached_property
    def _text_encoder(self) -> PretrainedEncoder | None:
        source = os.environ.get("STEPLINE_SENTENCE_MODEL") or DEFAULT_TEXT_ENCODER
        try:
            return PretrainedEncoder(
                source, self._device, self.cache, "text", keeps_text_tower=True
            )
        except ModelError as error:
            _logger.warning("words are matched by step number only. %s", error)
            return None


def _named_steps(
    passage: Passage, before: Passage | None, labels: StepLabels
) -> set[tuple[int, ...]]:
    """Automatic captions may end a line with "step" and begin the next with "four"."""
    named = labels.named_in(passage.text)
    if before is not None and runs_on(before, passage):
        named |= labels.named_in(f"{before.text} {passage.text}") - labels.named_in(before.text)
    return named


def _is_long_enough(text: str, steps: Sequence[Step]) -> bool:
    """Whether it could be a step's caption, and is no mere logo."""
    lengths = [len(step.text.encode()) for step in steps if step.text]
    return bool(lengths) and len(text.encode()) >= min(min(lengths) / 3, _CAPTION_BYTES)


def _is_quoted(text: str, step_text: str) -> bool:
    """By runs of three letters, which survive misread letters and need no spaces."""
    shown, written = (
        {letters[at : at + 3] for at in range(len(letters) - 2)}
        for letters in ("".join(filter(str.isalnum, one.casefold())) for one in (text, step_text))
    )
    return len(shown & written) > _QUOTED_SHARE * len(shown)


def _are_captions(similarities: Floats) -> bool:
    """Whether most steps are nearly spelt out. A program's menus only share words, and mislead."""
    nearest = similarities.max(axis=0, initial=-1)
    written = nearest[~np.isnan(nearest)]
    return bool(len(written) and np.median(written) >= MIN_CAPTION_COSINE)
