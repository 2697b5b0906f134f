"""An encoder together with the spec that it is used by."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.features import cached
from stepline.features.encoders.pretrained import Modality, PretrainedEncoder
from stepline.features.encoders.protocol import Encoder
from stepline.features.spec import FeatureSpec


@dataclass(frozen=True)
class Extractor:
    """Makes features as its `spec` says, through the cache. `extract` applies it to a video."""

    encoder: Encoder
    spec: FeatureSpec
    cache: Cache

    @classmethod
    def load(
        cls,
        source: Encoder | StrPath,
        like: FeatureSpec,
        reads: Modality,
        device: str,
        cache: Cache,
        *,
        keeps_text_tower: bool = False,
    ) -> Self:
        """The model `source`, with all the other settings of `like`.

        The result's spec names the model that was really found, which a caller with stored
        features compares with theirs. No weights are loaded until they are needed.
        """
        encoder = source
        if isinstance(encoder, str | os.PathLike):
            encoder = PretrainedEncoder(
                encoder,
                device,
                cache,
                reads,
                precision=like.precision,
                size_px=like.size_px,
                pooling=like.pooling,
                keeps_text_tower=keeps_text_tower,
            )
        # Of a caller's object, only the identity is known.
        spec = FeatureSpec(revision=encoder.identity)
        if isinstance(encoder, PretrainedEncoder):
            spec = FeatureSpec(
                encoder=encoder.source,
                revision=encoder.revision,
                size_px=encoder.size_px,
                precision=encoder.precision,
                pooling=encoder.pooling,
            )
        usage = {"sampling": like.sampling, "normalisation": like.normalisation}
        return cls(encoder, spec.model_copy(update=usage), cache)

    def picture_rows(self, paths: Sequence[Path]) -> Floats:
        """[N, D] for N picture files."""
        return self.normalised(cached.encode_pictures(paths, self.encoder, self.cache))

    def text_rows(self, texts: Sequence[str]) -> Floats:
        """[N, D] for N sentences."""
        return self.normalised(cached.encode_texts(texts, self.encoder, self.cache))

    def normalised(self, rows: Floats) -> Floats:
        """[N, D] from the encoder's raw `rows` [N, D]."""
        return unit_rows(rows).astype(np.float16) if self.spec.normalisation == "unit" else rows
