"""Whether a drawing in a question is one of a manual's, by laying one over the other.

An encoder finds any two drawings in one style alike. Their lines tell them apart.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy
from PIL import Image
from scipy import ndimage

from stepline._support.arrays import Floats
from stepline.features.encoders.lines import is_drawing
from stepline.library.clues import Clue
from stepline.library.storage.entry import Entry, Pictures

_SIDE_PX, _BLUR_PX = 72, 1.0
# Of the question's longer side against the drawing's. It may be a detail, or have more margin.
_SCALES = np.geomspace(0.4, 1.4, 18)
_MANUAL_COUNT, _DRAWING_COUNT = 5, 4
_FRAME_LEAD_NATS = 5.0
# Above the first, two drawings are the same. Above the second, no other will be nearer.
SAME_CORRELATION, _SURE_CORRELATION = 0.88, 0.95


class Overlay(NamedTuple):
    """The highest `correlation` with a manual's drawings, and the index of that one's `step`."""

    correlation: float
    step: int


def overlays(
    clues: Sequence[Clue], entries: Sequence[Entry], pictures_of: Callable[[str], Pictures]
) -> list[dict[object, Overlay]]:
    """For each clue, by the ids of the manuals whose drawings it resembles.

    A manual is left out if the clue is far more like its video's frames than like its pictures.
    After one that has all the clues, or after a few, the others are taken not to match.
    """
    found: list[dict[object, Overlay]] = [{} for _ in clues]
    drawn = [(at, clue) for at, clue in enumerate(clues) if clue.drawing]
    manuals = {entry.manual_id: entry for entry in reversed(entries) if drawn}
    fits = {
        name: [clue.step_fits(one.vectors) for _, clue in drawn] for name, one in manuals.items()
    }
    tries_left = _MANUAL_COUNT
    for name in sorted(manuals, key=lambda name: -sum(map(max, fits[name]))):
        entry = manuals[name]
        for (at, clue), own in zip(drawn, fits[name], strict=True):
            if own.max() <= max(clue.frame_fits(entry.vectors).max() - _FRAME_LEAD_NATS, 0):
                continue
            if tries_left <= 0:
                found[at][name] = Overlay(0, 0)
            elif best := max(_laid_over(clue, own, pictures_of(entry.listing.id)), default=None):
                found[at][name] = best
        if correlations := [some[name].correlation for some in found if name in some]:
            tries_left = 0 if min(correlations) >= SAME_CORRELATION else tries_left - 1
    return found


def _laid_over(clue: Clue, fits: Floats, pictures: Pictures) -> Iterator[Overlay]:
    """Those of a manual's drawings that have the highest `fits` [M]."""
    assert clue.drawing
    files = dict(enumerate(pictures.manual))
    for step in filter(files.get, np.argsort(-fits)[:_DRAWING_COUNT].tolist()):
        if is_drawing(drawing := Image.open(io.BytesIO(files[step])).convert("RGB")):
            yield (overlay := Overlay(overlay_correlation(clue.drawing, drawing), step))
            if overlay.correlation >= _SURE_CORRELATION:
                return


def overlay_correlation(question: Image.Image, drawing: Image.Image) -> float:
    """The highest of the question's ink with the drawing's under it, at any place and scale."""
    margin = _SIDE_PX // 2
    page, best = np.pad(_ink(drawing, _SIDE_PX), margin), 0.0
    for scale in _SCALES:
        stencil = _ink(question, scale * _SIDE_PX)
        if any(np.greater(stencil.shape, page.shape)):
            break
        stencil -= stencil.mean()
        sums, squares = (_window_sums(side, stencil.shape) for side in (page, page**2))
        energy = np.square(stencil).sum()
        # Where the page is nearly blank, any speck would correlate.
        spreads = np.maximum(squares - sums**2 / stencil.size, energy / 4)
        products = scipy.signal.fftconvolve(page, stencil[::-1, ::-1], "valid")
        best = max(best, float((products / np.sqrt(spreads * energy + 1e-9)).max()))
    return best


def _ink(picture: Image.Image, side_px: float) -> Floats:
    """[H, W] from 0 for paper to 1, for a line of any colour."""
    size = [max(round(side * side_px / max(picture.size)), 1) for side in picture.size]
    small = np.asarray(picture.resize((size[0], size[1]), Image.Resampling.BOX), np.float64)
    return ndimage.gaussian_filter(1 - small.min(axis=2) / 255, _BLUR_PX)


def _window_sums(values: Floats, shape: tuple[int, ...]) -> Floats:
    totals, (height, width) = np.pad(values.cumsum(0).cumsum(1), ((1, 0), (1, 0))), shape
    rows = totals[height:] - totals[:-height]
    return rows[:, width:] - rows[:, :-width]
