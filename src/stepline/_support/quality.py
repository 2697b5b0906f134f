"""The three points on the curve between speed and accuracy."""

import math
from typing import Literal, NamedTuple, TypeAlias

from stepline.errors import InputError

Quality: TypeAlias = Literal["fast", "balanced", "best"]
# "reduced" is the quickest number format that the device has: 8 or 16 bits, or else 32.
Precision: TypeAlias = Literal["full", "reduced"]


class Effort(NamedTuple):
    """How much work `align` does.

    Attributes:
        decoded_pixels: A video with more, over all its frames, is skimmed for its cuts.
        decoded_share: Of a skimmed video, for its samples and likely cuts. `frames_to_decode` says
            when it takes more.
        large_encoder_frames_per_step: The frames that a large encoder sees if a small one sees all.
        precision: That of the encoders. If it is reduced, DINOv2 also sees smaller pictures.
        read_frames_per_step: How many are read for text on screen, if there is any.
    """

    decoded_pixels: float
    decoded_share: float
    large_encoder_frames_per_step: float
    precision: Precision
    read_frames_per_step: int


EFFORTS: dict[str, Effort] = {
    "fast": Effort(4e9, 0.25, 4, "reduced", 0),
    "balanced": Effort(4e9, 0.25, 4, "reduced", 3),
    "best": Effort(math.inf, 1, math.inf, "full", 3),
}


def effort_of(quality: str) -> Effort:
    """Raises `InputError` for an unknown name."""
    if quality not in EFFORTS:
        raise InputError("quality", f"expected fast, balanced or best, got {quality!r}")
    return EFFORTS[quality]
