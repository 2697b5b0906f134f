"""A clue is a query's start or goal. This scores frames and steps against it.

A score, called a fit, is the log-odds of a match against the library not showing the clue at all.
The constants are set by hand, not calibrated.
"""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.library.encoders import Encoders
from stepline.library.storage.entry import Vectors
from stepline.media.pictures import PICTURE_SUFFIXES, load_picture

_logger = logging.getLogger(__name__)

NO_FIT = -20.0

_PICTURE_PX = 768
_MAX_SENTENCE_LETTERS = 2000
# At the first distance (1 - cosine), two pictures are as likely to show the same state as not. Each
# halving of the distance adds the same log-odds, so that similar drawings can be told apart.
_EVEN_PICTURE_DISTANCE, _NATS_A_HALVING, _NOISE_DISTANCE = 0.35, 6.0, 0.01
# Each pair is the cosine at which the odds are even, and the nats per unit of cosine above it.
_SENTENCE_TO_STEP = (0.4, 20.0)
_SENTENCE_TO_FRAME = (0.09, 100.0)
_NOT_YET = re.compile(
    r"\b(?:no|not|nothing|yet|without|before|empty|loose|bare)\b|n't\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Clue:
    """A sentence or a picture, as unit-length embeddings.

    Attributes:
        text: The sentence, or None for a picture.
        embeddings: [D] from each picture encoder. For a sentence, None where the encoder has no
            text tower.
        meaning: [E] from the sentence encoder, or None for a picture.
    """

    text: str | None
    embeddings: list[Floats | None]
    meaning: Floats | None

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
                clues[path] = cls(None, [rows[index] for rows in picture_rows], None)
        if texts := [query for query in given if isinstance(query, str)]:
            text_rows = [
                _unit(encoder.encode_texts(texts)) if encoder.reads_text else None
                for encoder in picture_encoders
            ]
            meanings = _unit(encoders.sentences.encoder.encode_texts(texts))
            for index, text in enumerate(texts):
                embeddings = [None if rows is None else rows[index] for rows in text_rows]
                clues[text] = cls(text, embeddings, meanings[index])
        return [clues[query] for query in given]

    @property
    def says_not_yet(self) -> bool:
        """Whether it names a step as still to be done, as "The roof is not on yet" does."""
        return bool(self.text and _NOT_YET.search(self.text))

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
        cosines = vectors.sentences.astype(np.float32) @ self.meaning
        fits = (cosines - _SENTENCE_TO_STEP[0]) * _SENTENCE_TO_STEP[1]
        return np.where(vectors.sentences.any(axis=1), fits, NO_FIT)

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
