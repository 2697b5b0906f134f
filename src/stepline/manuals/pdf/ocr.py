"""Reading print from pixels with the models inside RapidOCR's wheel."""

import os
from collections.abc import Sequence
from functools import cache
from statistics import median_low
from typing import Any

import numpy as np
from PIL import Image

from stepline.manuals.pdf.geometry import Box
from stepline.manuals.pdf.pages import Line, join_into_lines

# Short words would otherwise be padded to 320 pixels, which takes five times as long.
_WORD_SHAPE = (3, 48, 64)


def read_words(crops: Sequence[Image.Image]) -> list[tuple[str, float]]:
    """The text of each crop of one short word, with a score from 0 to 1."""
    if not crops:
        return []
    result = _engine().recognize_txt([np.asarray(crop.convert("RGB")) for crop in crops])
    return list(zip(result.txts, result.scores, strict=True))


def read_lines(page: Image.Image) -> list[Line]:
    """All lines of a page. This takes seconds."""
    result = _engine()(page)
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


@cache
def _engine() -> Any:
    # ONNX Runtime reports usage unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            # The default loses a lone "1." in front of a paragraph.
            "Det.box_thresh": 0.3,
            "Rec.rec_img_shape": list(_WORD_SHAPE),
        }
    )
