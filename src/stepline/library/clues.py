"""A clue is a query's start or goal. This scores frames and steps against it.

A score, called a fit, is the log-odds of a match against the video not showing the clue at all.
These are set by hand and go by vectors alone. `verifying/` has the learnt ones for sentences.
"""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from PIL import Image

from stepline._support.arrays import Floats, unit_rows
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.features.encoders.lines import is_drawing
from stepline.library.encoders import Encoders
from stepline.library.storage.entry import Vectors
from stepline.library.verifying.claims import Reading
from stepline.library.verifying.wording import State
from stepline.media.pictures import PICTURE_SUFFIXES, load_picture

_logger = logging.getLogger(__name__)

NO_FIT = -20.0

Halves: TypeAlias = tuple[str | Path | None, str | Path | None]

_PICTURE_PX = 768
_MAX_SENTENCE_LETTERS = 2000
# At the first distance (1 - cosine), two pictures are as likely to show the same state as not. Each
# halving of the distance adds the same log-odds, so that similar drawings can be told apart.
_EVEN_PICTURE_DISTANCE, _NATS_A_HALVING, _NOISE_DISTANCE = 0.35, 6.0, 0.01
# Each pair is the cosine at which the odds are even, and the nats per unit of cosine above it.
_SENTENCE_TO_STEP = (0.4, 20.0)
_SENTENCE_TO_FRAME = (0.09, 100.0)


@dataclass(frozen=True)
class Clue:
    """A sentence or a picture, as unit-length embeddings.

    Attributes:
        text: The sentence, or None for a picture.
        embeddings: [D] from each picture encoder. For a sentence, None where the encoder has no
            text tower.
        meaning: [E] from the sentence encoder, or None for a picture.
        state: The sentence as the verifier reads it, if there are both.
        drawing: The picture, if it is ink on white paper.
    """

    text: str | None
    embeddings: list[Floats | None]
    meaning: Floats | None
    state: State | None = None
    drawing: Image.Image | None = None

    @classmethod
    def of(cls, given: Sequence[str | Path], encoders: Encoders) -> list[Self]:
        """Encode results of `sentence_or_picture`: the pictures in one batch, the texts in one."""
        clues: dict[str | Path, Self] = {}
        # Questions are not worth caching, so they go straight to the encoders.
        picture_encoders = [extractor.encoder for extractor in encoders.pictures]
        if paths := [query for query in given if isinstance(query, Path)]:
            pictures = [load_picture(path, _PICTURE_PX) for path in paths]
            picture_rows = [
                _unit(encoder.encode_pictures(pictures)) for encoder in picture_encoders
            ]
            for index, path in enumerate(paths):
                drawing = pictures[index] if is_drawing(pictures[index]) else None
                clues[path] = cls(None, [rows[index] for rows in picture_rows], None, None, drawing)
        if texts := [query for query in given if isinstance(query, str)]:
            text_rows = [
                _unit(encoder.encode_texts(texts)) if encoder.reads_text else None
                for encoder in picture_encoders
            ]
            meanings = _unit(encoders.sentences.encoder.encode_texts(texts))
            verifier = encoders.verifier
            states = verifier.states(texts, meanings) if verifier else [None] * len(texts)
            for index, text in enumerate(texts):
                embeddings = [None if rows is None else rows[index] for rows in text_rows]
                clues[text] = cls(text, embeddings, meanings[index], states[index])
        return [clues[query] for query in given]

    def reads_as(self, *readings: Reading) -> float:
        """The probability that it is a sentence of one of these kinds."""
        return float(self.state.reading[list(readings)].sum()) if self.state else 0.0

    @property
    def open_boundary(self) -> int | None:
        """0 for a remark such as "nothing is built yet", and -1 for "it is finished"."""
        if self.reads_as(Reading.ANY_BEGINNING) > 0.5:
            return 0
        return -1 if self.reads_as(Reading.ANY_END) > 0.5 else None

    def frame_fits(self, vectors: Vectors) -> Floats:
        """[F] the fit of each of a video's stored frames."""
        if self.text is None:
            return self._picture_fits(vectors.frames)
        if all(embedding is None for embedding in self.embeddings):
            return np.full(len(vectors.times), NO_FIT)
        return (self._cosines(vectors.frames) - _SENTENCE_TO_FRAME[0]) * _SENTENCE_TO_FRAME[1]

    def step_fits(self, vectors: Vectors) -> Floats:
        """[M] the fit of each step's picture or text in the manual."""
        if self.meaning is None:
            return np.where(
                vectors.pictures[0].any(axis=1), self._picture_fits(vectors.pictures), NO_FIT
            )
        return self.sentence_fits(vectors.sentences)

    def sentence_fits(self, rows: Floats) -> Floats:
        """[N] a sentence's fit to others, whose `rows` [N, E] are zero where there is none."""
        assert self.meaning is not None
        cosines = rows.astype(np.float32) @ self.meaning
        fits = (cosines - _SENTENCE_TO_STEP[0]) * _SENTENCE_TO_STEP[1]
        return np.where(rows.any(axis=1), fits, NO_FIT)

    def _cosines(self, rows: list[Floats]) -> Floats:
        """[N] cosines with each encoder's `rows` [N, D], averaged over those that apply."""
        pairs = zip(self.embeddings, rows, strict=True)
        return np.mean(
            [
                encoder_rows.astype(np.float32) @ embedding
                for embedding, encoder_rows in pairs
                if embedding is not None
            ],
            axis=0,
        )

    def _picture_fits(self, rows: list[Floats]) -> Floats:
        distances = np.maximum(1 - self._cosines(rows), 0) + _NOISE_DISTANCE
        return _NATS_A_HALVING * np.log2(_EVEN_PICTURE_DISTANCE / distances)


class Sentence(str):
    """Words that are never taken for the name of a file."""


def question_halves(start: StrPath | None, goal: StrPath | None) -> Halves:
    """`sentence_or_picture` for each that is given, of which there must be one."""
    if start is None and goal is None:
        raise InputError("--to", "expected a start, a goal, or both")
    return (
        None if start is None else sentence_or_picture(start, "--from"),
        None if goal is None else sentence_or_picture(goal, "--to"),
    )


def sentence_or_picture(given: StrPath, name: str) -> str | Path:
    """Decide whether a query is a sentence or a picture, and raise `InputError` if invalid.

    A `Path`, the name of an existing file, or a name with a picture's suffix is a picture.
    """
    text = os.fspath(given)
    if not isinstance(given, str) or (not isinstance(given, Sentence) and _names_a_file(text)):
        load_picture(Path(text), 1)
        return Path(text)
    if not text.strip() or len(text) > _MAX_SENTENCE_LETTERS:
        raise InputError(
            name, f"expected a picture, or a sentence of up to {_MAX_SENTENCE_LETTERS} letters"
        )
    return " ".join(text.split())


def _names_a_file(text: str) -> bool:
    """True for a missing picture too, but not for a sentence that ends in a picture's name."""
    # `Path.is_file` raises an error for a long sentence.
    if os.path.isfile(text):  # noqa: PTH113
        return True
    if Path(text).suffix.lower() not in PICTURE_SUFFIXES:
        return False
    folder = os.path.dirname(text)  # noqa: PTH120
    if len(text.split()) == 1 or (folder and os.path.isdir(folder)):  # noqa: PTH112
        return True
    _logger.warning('"%s" is read as a sentence, as there is no such file', text)
    return False


def _unit(rows: Floats) -> Floats:
    return unit_rows(rows).astype(np.float32)
