"""The encoders of a library, which turn videos and questions into the same vectors."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline._support.quality import EFFORTS, Quality
from stepline.errors import InputError
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, Modality
from stepline.features.encoders.protocol import Encoder
from stepline.features.extractor import Extractor
from stepline.features.spec import FeatureSpec, Origin, Sampling
from stepline.library.storage.entry import Vectors
from stepline.library.storage.header import Header, find_header

if TYPE_CHECKING:
    from stepline.library.verifying.verifier import Verifier

DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class EncoderChoice(NamedTuple):
    """What a user asked for. None means what the library has, or the default for a new one."""

    pictures: Sequence[Encoder | StrPath] | None
    sentences: Encoder | StrPath | None
    quality: Quality | None
    device: str


class Encoders:
    """The extractors for `pictures` and the one for `sentences`. No model loads until used."""

    def __init__(self, folder: Path, choice: EncoderChoice) -> None:
        self.device, self.cache, header = choice.device, Cache.open(), find_header(folder)
        self.quality: Quality = choice.quality or (header.quality if header else "balanced")
        if header is None:
            picture_specs, sentence_spec = _new_specs(self.quality)
        elif self.quality != header.quality:
            cause = f"this library was made at the quality {header.quality}, which cannot change"
            raise InputError(folder, cause)
        else:
            picture_specs, sentence_spec = header.picture_encoders, header.sentence_encoder

        def stored_source(spec: FeatureSpec) -> str:
            if spec.encoder is None:
                raise InputError(
                    folder, f"pass the encoder {spec.revision}, which made this library"
                )
            return spec.encoder

        def load(source: Encoder | StrPath, like: FeatureSpec, reads: Modality) -> Extractor:
            return Extractor.load(
                source, like, reads, self.device, self.cache, keeps_text_tower=True
            )

        sources = choice.pictures or [stored_source(spec) for spec in picture_specs]
        # A new library may have more encoders than the default ones, all with the same settings.
        specs = chain(picture_specs, repeat(picture_specs[-1]))
        self.pictures = [load(*pair, "pictures") for pair in zip(sources, specs, strict=False)]
        self.sentences = load(
            choice.sentences or stored_source(sentence_spec), sentence_spec, "text"
        )
        if header:
            header.require_same(self._specs, folder)

    @cached_property
    def verifier(self) -> "Verifier | None":
        """None if it cannot be had."""
        # PyTorch takes seconds to import.
        from stepline.library.verifying.verifier import Verifier

        return Verifier.load(self.device, self.cache)

    @property
    def can_be_verified(self) -> bool:
        """Whether the sentence vectors are those that the verifier was fitted with."""
        return self.sentences.encoder.name == Path(DEFAULT_SENTENCE_ENCODER).name

    def header(self, vectors: Vectors) -> Header:
        """For a library of `vectors` that these made."""
        widths = [rows.shape[1] for rows in (*vectors.frames, vectors.sentences)]
        *pictures, sentences = map(Origin.of, self._specs, widths)
        return Header(picture_encoders=pictures, sentence_encoder=sentences)

    def by_name(self) -> EncoderChoice:
        """How another process loads the very same models."""
        *pictures, sentences = (spec.encoder for spec in self._specs)
        if sentences is None or None in pictures:
            raise InputError("encoders", "on Ray these must be names or folders")
        return EncoderChoice(list(map(str, pictures)), sentences, self.quality, self.device)

    @property
    def _specs(self) -> list[FeatureSpec]:
        return [extractor.spec for extractor in (*self.pictures, self.sentences)]


def _new_specs(quality: Quality) -> tuple[Sequence[FeatureSpec], FeatureSpec]:
    """The pictures' precision is that of `align`, so that no frame has to be encoded twice."""
    precision, sampling = EFFORTS[quality].precision, Sampling.for_library(quality)
    pictures = [
        FeatureSpec(encoder=name, precision=precision, sampling=sampling, normalisation="unit")
        for name in DEFAULT_ENCODERS
    ]
    return pictures, FeatureSpec(encoder=DEFAULT_SENTENCE_ENCODER, normalisation="unit")
