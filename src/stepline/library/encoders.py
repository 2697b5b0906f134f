"""The encoders of a library, which turn videos and questions into the same vectors."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.features.encoders.pretrained import (
    DEFAULT_ENCODERS,
    Modality,
    PretrainedEncoder,
)
from stepline.features.encoders.protocol import Encoder
from stepline.features.spec import Origin, describe_encoder
from stepline.library.storage.entry import Vectors
from stepline.library.storage.header import Header, find_header, other_encoder

DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class EncoderChoice(NamedTuple):
    """What a user asked for. None is the library's own, or the default for a new one."""

    pictures: Sequence[Encoder | StrPath] | None
    sentences: Encoder | StrPath | None
    device: str


class Encoders:
    """The `pictures` encoders and the `sentences` encoder. No model loads until it is used."""

    def __init__(self, folder: Path, choice: EncoderChoice) -> None:
        self._device = choice.device
        self.cache, header = Cache.open(), find_header(folder)

        def load(source: Encoder | StrPath, reads: Modality) -> Encoder:
            if not isinstance(source, str | os.PathLike):
                return source
            return PretrainedEncoder(
                source, choice.device, self.cache, reads, keeps_text_tower=True
            )

        def stored(origin: Origin) -> str:
            if origin.encoder is None:
                raise InputError(
                    folder, f"pass the encoder {origin.identity}, which made this library"
                )
            return origin.encoder

        pictures = choice.pictures or (
            [stored(own) for own in header.picture_encoders] if header else DEFAULT_ENCODERS
        )
        sentences = choice.sentences or (
            stored(header.sentence_encoder) if header else DEFAULT_SENTENCE_ENCODER
        )
        self.pictures = [load(source, "pictures") for source in pictures]
        self.sentences = load(sentences, "text")
        given = [*self.pictures, self.sentences]
        if header and [own.identity for own in header.origins] != [own.identity for own in given]:
            made = [describe_encoder(own.encoder, own.identity) for own in header.origins]
            asked = [describe_encoder(_source(own), own.identity) for own in given]
            raise other_encoder(folder, " and ".join(made), " and ".join(asked))

    def header(self, vectors: Vectors) -> Header:
        """For a library of `vectors` that these made."""
        rows = zip(
            [*self.pictures, self.sentences], [*vectors.frames, vectors.sentences], strict=True
        )
        *pictures, sentences = (
            Origin(encoder=_source(own), identity=own.identity, width=made.shape[1])
            for own, made in rows
        )
        return Header(picture_encoders=pictures, sentence_encoder=sentences)

    def by_name(self) -> EncoderChoice:
        """How another process loads the very same models."""
        *pictures, sentences = (_source(own) for own in (*self.pictures, self.sentences))
        if sentences is None or None in pictures:
            raise InputError("encoders", "on Ray these must be names or folders")
        return EncoderChoice([str(own) for own in pictures], sentences, self._device)


def stored_form(rows: Floats) -> Floats:
    """[N, D] of length 1, in half precision."""
    return unit_rows(rows).astype(np.float16)


def _source(encoder: Encoder) -> str | None:
    return encoder.source if isinstance(encoder, PretrainedEncoder) else None
