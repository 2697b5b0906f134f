"""What the rest of stepline needs from a pretrained model."""

from collections.abc import Sequence
from typing import Protocol

from PIL import Image

from stepline._support.arrays import Floats


class Encoder(Protocol):
    """Turns pictures, and perhaps sentences, into vectors in one space."""

    @property
    def name(self) -> str:
        """A short name to show to people."""

    @property
    def identity(self) -> str:
        """Differs whenever the vectors would: it covers the weights and the preprocessing."""

    @property
    def reads_text(self) -> bool:
        """Whether `encode_texts` can be called."""

    def encode_pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, D] vectors for N RGB pictures of any size."""

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """[N, D] vectors for N sentences."""


class ClipEncoder(Protocol):
    """Turns a few consecutive frames into one vector."""

    @property
    def identity(self) -> str:
        """As for an `Encoder`."""

    @property
    def frames_per_clip(self) -> int:
        """How many frames `encode_clip` needs."""

    def encode_clip(self, frames: Sequence[Image.Image]) -> Floats:
        """[D] one vector for consecutive RGB frames."""
