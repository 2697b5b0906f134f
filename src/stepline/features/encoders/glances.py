"""Tiny copies of frames, which tell whether the picture has stood still. This needs no model."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from stepline._support.arrays import Floats, Integers

_SIDE_PX = 48
# Of 255 levels. Noise and a key frame's flicker stay under it, and one typed letter does not.
_MAX_STILL_DIFFERENCE = 3


class GlanceEncoder:
    """An `Encoder` whose vectors are the pixels of a thumbnail, so that the cache keeps them."""

    name = "glances"
    identity = f"glances/1/{_SIDE_PX}"
    reads_text = False

    def encode_pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, 3 * _SIDE_PX ** 2] bytes."""
        small = (picture.resize((_SIDE_PX, _SIDE_PX), Image.Resampling.BOX) for picture in pictures)
        return np.stack([np.asarray(picture).ravel() for picture in small])

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """Never called, as `reads_text` says."""
        raise TypeError("glances are taken at pictures only")


def first_of_stills(glances: Floats) -> Integers:
    """[T] for each of the frames' `glances` [T, D], the index at which that picture appeared."""
    pixels, firsts = glances.astype(np.int16), np.arange(len(glances))
    for index in range(1, len(glances)):
        # Against the first and not the last, so that a slow change adds up.
        if np.abs(pixels[index] - pixels[firsts[index - 1]]).max() <= _MAX_STILL_DIFFERENCE:
            firsts[index] = firsts[index - 1]
    return firsts
