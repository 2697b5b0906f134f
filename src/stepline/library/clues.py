"""Half of a question, and how well each moment and each step of a video fits it.

Fits are log-odds against the library not showing it at all. They are set by hand, not calibrated.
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
# Two pictures this far apart (1 - cosine) are as likely to show the same state as not. Each
# halving of the distance counts the same, so that look-alike drawings can still be told apart.
_EVEN_PICTURE_DISTANCE, _NATS_A_HALVING, _NOISE_DISTANCE = 0.35, 6.0, 0.01
# The cosine of even odds, and the nats for each unit above it.
_SENTENCE_TO_STEP = (0.4, 20.0)
_SENTENCE_TO_FRAME = (0.09, 100.0)
_NOT_YET = re.compile(
    r"\b(?:no|not|nothing|yet|without|before|empty|loose|bare)\b|n't\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Clue:
    """A sentence or a picture, as unit vectors.

    Attributes:
        text: None for a picture.
        embeddings: [D] in each picture encoder's space. None for one that cannot read a sentence.
        meaning: [E] of a sentence.
    """

    text: str | None
    embeddings: list[Floats | None]
    meaning: Floats | None

    @classmethod
    def of(cls, given: Sequence[str | Path], encoders: Encoders) -> list[Self]:
        """One for each result of `sentence_or_picture`. Those of a kind are encoded together."""
        clues: dict[str | Path, Self] = {}
        if paths := [own for own in given if isinstance(own, Path)]:
            pictures = [load_picture(path, _PICTURE_PX) for path in paths]
            seen = [_unit(own.encode_pictures(pictures)) for own in encoders.pictures]
            for at, path in enumerate(paths):
                clues[path] = cls(None, [rows[at] for rows in seen], None)
        if texts := [own for own in given if isinstance(own, str)]:
            read = [
                _unit(own.encode_texts(texts)) if own.reads_text else None
                for own in encoders.pictures
            ]
            meanings = _unit(encoders.sentences.encode_texts(texts))
            for at, text in enumerate(texts):
                embeddings = [None if rows is None else rows[at] for rows in read]
                clues[text] = cls(text, embeddings, meanings[at])
        return [clues[own] for own in given]

    @property
    def says_not_yet(self) -> bool:
        """Whether it names a step as still to be done, as "The roof is not on yet" does."""
        return bool(self.text and _NOT_YET.search(self.text))

    def frame_fits(self, vectors: Vectors) -> Floats:
        """[F]."""
        if self.text is None:
            return self._picture_fits(vectors.frames)
        if all(look is None for look in self.embeddings):
            return np.full(len(vectors.times), NO_FIT)
        return (self._cosines(vectors.frames) - _SENTENCE_TO_FRAME[0]) * _SENTENCE_TO_FRAME[1]

    def step_fits(self, vectors: Vectors) -> Floats:
        """[M] to the manual's picture or text."""
        if self.meaning is None:
            return np.where(
                vectors.pictures[0].any(axis=1), self._picture_fits(vectors.pictures), NO_FIT
            )
        cosines = vectors.sentences.astype(np.float32) @ self.meaning
        fits = (cosines - _SENTENCE_TO_STEP[0]) * _SENTENCE_TO_STEP[1]
        return np.where(vectors.sentences.any(axis=1), fits, NO_FIT)

    def _cosines(self, rows: list[Floats]) -> Floats:
        """[N] the mean over the encoders that read this clue, for their rows [N, D]."""
        pairs = zip(self.embeddings, rows, strict=True)
        return np.mean(
            [own.astype(np.float32) @ look for look, own in pairs if look is not None], axis=0
        )

    def _picture_fits(self, rows: list[Floats]) -> Floats:
        distances = np.maximum(1 - self._cosines(rows), 0) + _NOISE_DISTANCE
        return _NATS_A_HALVING * np.log2(_EVEN_PICTURE_DISTANCE / distances)


class Sentence(str):
    """Words that are never taken for the name of a file."""


def sentence_or_picture(given: StrPath, name: str) -> str | Path:
    """A path, the name of a file that exists, or a picture's file name is a picture. Checks it."""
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
    """Also a picture that is missing, but not a sentence that ends in a picture's name."""
    # Path's own tests fail on a long sentence.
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
