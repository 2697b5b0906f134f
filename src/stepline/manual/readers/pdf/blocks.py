"""A written page as blocks of text and figures."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from stepline._support.arrays import Mask
from stepline.manual.readers.pdf.geometry import Box, box_of_slices
from stepline.manual.readers.pdf.layout import content_ink, is_in_margin, partition, without_text
from stepline.manual.readers.pdf.numbering import Mark
from stepline.manual.readers.pdf.pages import Page
from stepline.manual.structure.headings import opens_caution

_MIN_FIGURE_PX = 50


class PageBlocks:
    """A page's lines of text, and its figures: the ink that is left once text is removed."""

    def __init__(self, page: Page, marks: Sequence[Mark]) -> None:
        self.page = page
        ink = without_text(content_ink(page), page)
        framed = [mark.box for mark in marks]
        framed += [line.box for line in page.lines if opens_caution(line.text)]
        for part in _parts(ink):
            # A table's rules, or the frame of a step or a note, are no part of a figure.
            if any(map(part.holds_centre_of, framed)):
                ink[part.slices] &= ~_straight_rules(ink[part.slices])
        parts = _parts(ink)
        self.lines = [line for line in page.lines if not is_in_margin(line.box, page)]
        self.figures = [box for box in parts if self._is_figure(box)]

    def regions(self, marks: list[Mark], figures_above: bool) -> list[tuple[Box, Box]]:
        """For each mark, the region of its step and the region that continues the step before."""
        blocks: Mask = np.zeros((self.page.box.height, self.page.box.width), dtype=bool)
        for box in [*self.figures, *(line.box for line in self.lines)]:
            blocks[box.slices] = True
        starts = [mark.box for mark in marks]
        if figures_above:
            starts = [self._with_figure_above(start) for start in starts]
        return list(partition(blocks, starts))

    def figure_above(self, start: Box) -> Box | None:
        """The figure that ends just above a step's first line."""
        near = [
            figure
            for figure in self.figures
            if 0 <= start.top - figure.bottom < 2.5 * start.height
            and figure.left - 8 * start.height < start.left < figure.right
        ]
        return max(near, key=lambda figure: figure.bottom, default=None)

    def _with_figure_above(self, start: Box) -> Box:
        figure = self.figure_above(start)
        return start._replace(top=figure.top) if figure else start

    def _is_figure(self, box: Box) -> bool:
        # A frame or a tint behind a paragraph is no figure.
        text_area = sum(
            line.box.width * line.box.height for line in self.lines if box.holds_centre_of(line.box)
        )
        is_large = min(box.width, box.height) >= 12 and max(box.width, box.height) >= _MIN_FIGURE_PX
        return is_large and text_area < 0.15 * box.width * box.height


def _parts(ink: Mask) -> list[Box]:
    labels, _ = ndimage.label(ndimage.maximum_filter(ink, 9))
    return [box_of_slices(slices).grown(-4) for slices in ndimage.find_objects(labels)]


def _straight_rules(ink: Mask) -> Mask:
    horizontal, vertical, thick = (
        ndimage.grey_opening(ink, size) for size in ((1, 40), (40, 1), (7, 7))
    )
    return (horizontal | vertical) & ~thick
