"""The pretrained models behind an alignment. Each is loaded once, when it is first needed."""

import os
from collections.abc import Sequence

from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline._support.quality import EFFORTS, Quality
from stepline.alignment.cues.words import Words
from stepline.errors import InputError
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS
from stepline.features.encoders.protocol import Encoder
from stepline.features.extractor import Extractor
from stepline.features.spec import FeatureSpec, Sampling
from stepline.manual import Manual


class Models:
    """The picture encoders, and in `words` the speech recogniser and the text encoder.

    `sources` replace the default picture encoders.
    """

    def __init__(
        self,
        sources: Sequence[Encoder | StrPath] | None,
        quality: Quality,
        device: str,
        cache: Cache,
    ) -> None:
        self.effort, self.cache = EFFORTS[quality], cache
        self.words = Words(device, cache, self.effort.precision)
        self._sources, self._device = sources, device
        sampling = Sampling.for_aligning(quality)
        self._spec = FeatureSpec(precision=self.effort.precision, sampling=sampling)
        self._loaded: dict[str, Extractor] = {}

    def extractors(self, compares_pictures: bool) -> list[Extractor]:
        """All of them. One that reads no sentence still sees where the work changes."""
        sources = DEFAULT_ENCODERS if self._sources is None else self._sources
        extractors = list(map(self.extractor, sources))
        if not any(compares_pictures or extractor.encoder.reads_text for extractor in extractors):
            raise InputError("encoders", "none of them can read this manual; sentences need SigLIP")
        return extractors

    def can_read(self, manual: Manual) -> bool:
        """Whether `extractors` has any to compare with it."""
        readers = (extractor.encoder.reads_text for extractor in self.extractors(True))
        return any(step.image for step in manual) or any(readers)

    def extractor(self, source: Encoder | StrPath) -> Extractor:
        """For any picture encoder, with the same sampling as the others."""
        if not isinstance(source, str | os.PathLike):
            return Extractor.load(source, self._spec, "pictures", self._device, self.cache)
        if (name := os.fspath(source)) not in self._loaded:
            self._loaded[name] = Extractor.load(
                name, self._spec, "pictures", self._device, self.cache
            )
        return self._loaded[name]
