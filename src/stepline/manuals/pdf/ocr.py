"""Reading a page's print from its pixels."""

from collections.abc import Sequence
from statistics import median_low

import numpy as np
from PIL import Image

from stepline.manuals.pdf.geometry import Box
from stepline.manuals.pdf.pages import Line, join_into_lines
from stepline.media.ocr import ocr_engine


def read_words(crops: Sequence[Image.Image]) -> list[tuple[str, float]]:
    """The text of each crop of one short word, with a score from 0 to 1."""
    if not crops:
        return []
    result = ocr_engine().recognize_txt([np.asarray(crop.convert("RGB")) for crop in crops])
    return list(zip(result.txts, result.scores, strict=True))


def read_lines(page: Image.Image) -> list[Line]:
    """All lines of a page. This takes seconds."""
    result = ocr_engine()(page)
    if result.txts is None:
        return []
    lines = [
        Line(text, Box(*map(round, corners.min(axis=0)), *map(round, corners.max(axis=0))))
        for text, corners in zip(result.txts, result.boxes.astype(float), strict=True)
    ]
    # The boxes follow the letters and the slant, so body text is given one height.
    usual = median_low(line.box.height for line in lines)
    return join_into_lines([_at_height(line, usual) for line in lines])


def _at_height(line: Line, usual: int) -> Line:
    if not 0.6 < line.box.height / usual < 1.35:
        return line
    top = (line.box.top + line.box.bottom - usual) // 2
    return Line(line.text, line.box._replace(top=top, bottom=top + usual))
