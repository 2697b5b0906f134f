"""Pictures reduced to where their lines are. This needs no model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from stepline._support.arrays import Floats
from stepline.media.pictures import load_picture

LINE_MAP_SIDE = 32
_OVERSAMPLING = 4
_PAPER_GREY, _MIN_PAPER_SHARE = 235, 0.7


class LineEncoder:
    """An `Encoder` whose vectors are square maps of edge strength, row by row."""

    name = "lines"
    identity = f"lines/1/{LINE_MAP_SIDE}"
    reads_text = False

    def encode_pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, LINE_MAP_SIDE ** 2]."""
        return np.stack([_line_map(picture).ravel() for picture in pictures])

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """Never called, as `reads_text` says."""
        raise TypeError("lines are read from pictures only")


def are_drawings(paths: Sequence[Path]) -> bool:
    """Whether there are several pictures, and most are ink on white paper."""
    shares = [_paper_share(load_picture(path, 256)) for path in paths if paths[1:]]
    return bool(shares and np.median(shares) > _MIN_PAPER_SHARE)


def is_drawing(picture: Image.Image) -> bool:
    """Whether it is ink on white paper."""
    return _paper_share(picture) > _MIN_PAPER_SHARE


def _paper_share(picture: Image.Image) -> float:
    return float((np.asarray(picture.convert("L")) > _PAPER_GREY).mean())


def _line_map(picture: Image.Image) -> Floats:
    side = LINE_MAP_SIDE * _OVERSAMPLING
    # By its darkest channel, a line that is highlighted in red weighs what it does in black.
    dark = np.asarray(picture.resize((side, side), Image.Resampling.BOX)).min(axis=2) / 255
    edges = ndimage.gaussian_gradient_magnitude(dark, 1.0)
    blocks = edges.reshape(LINE_MAP_SIDE, _OVERSAMPLING, LINE_MAP_SIDE, _OVERSAMPLING)
    return blocks.mean(axis=(1, 3)).astype(np.float32)
