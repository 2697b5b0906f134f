"""Reading print from pixels with the models inside RapidOCR's wheel."""

import os
from functools import cache
from typing import Any

from PIL import Image

# Short words would otherwise be padded to 320 pixels, which takes five times as long.
_WORD_SHAPE = (3, 48, 64)
_MIN_FRAME_SCORE = 0.8


def read_frame(frame: Image.Image) -> list[str]:
    """The lines that can be read with certainty."""
    result = ocr_engine(enlarges=False)(frame)
    pairs = zip(result.txts or (), result.scores or (), strict=True)
    return [text.strip() for text, score in pairs if score >= _MIN_FRAME_SCORE]


@cache
def ocr_engine(enlarges: bool = True) -> Any:
    """One that `enlarges` finds small print in small pictures, and takes much longer."""
    # ONNX Runtime reports usage unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            # The default loses a lone "1." in front of a paragraph.
            "Det.box_thresh": 0.3,
            "Det.limit_type": "min" if enlarges else "max",
            "Rec.rec_img_shape": list(_WORD_SHAPE),
        }
    )
