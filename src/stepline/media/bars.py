"""The black bars of a letterboxed video, or of an upright picture in a wide frame."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from stepline._support.arrays import Floats

_MAX_BLACK_LEVEL = 20
# As shares of the frame's side. Opposite bars are equal, unlike the margins of a dark scene.
_MIN_BAR, _MAX_BAR, _MAX_UNEVENNESS = 0.03, 0.4, 0.025


def bar_shares(brightest: Floats) -> tuple[float, float]:
    """The share of the width, and of the height, that one black bar takes.

    `brightest` [H, W, 3] is each pixel's maximum over the frames.
    """
    is_lit = brightest.max(axis=2) > _MAX_BLACK_LEVEL
    shares = []
    for line in (is_lit.mean(axis=0) > 0.05, is_lit.mean(axis=1) > 0.05):
        narrow, wide = sorted((line.argmax() / len(line), line[::-1].argmax() / len(line)))
        is_bar = _MIN_BAR <= narrow <= _MAX_BAR and wide - narrow <= _MAX_UNEVENNESS
        shares.append(float(narrow) if is_bar else 0.0)
    return shares[0], shares[1]


def measure_bars(pictures: Iterable[Image.Image]) -> tuple[float, float]:
    """`bar_shares` of some frames of one video."""
    return bar_shares(
        np.max([np.asarray(picture.resize((512, 512))) for picture in pictures], axis=0)
    )


def without_bars(picture: Image.Image, shares: tuple[float, float]) -> Image.Image:
    """Crop the bars off a picture. `shares` come from `bar_shares`."""
    left, top = round(shares[0] * picture.width), round(shares[1] * picture.height)
    return (
        picture.crop((left, top, picture.width - left, picture.height - top))
        if any(shares)
        else picture
    )
