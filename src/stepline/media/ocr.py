"""OCR with the models inside RapidOCR's wheel.

The recogniser knows Latin letters, Chinese characters and Japanese kana. The detector finds lines
in any script. For other scripts the recogniser gives blanks or look-alike Latin letters, often with
a high score, so the score alone does not reveal them.
"""

import os
import re
from functools import cache
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from PIL import Image

from stepline._support.arrays import Floats
from stepline._support.devices import thread_limit

READABLE_SCRIPTS = (
    "only Latin, Chinese and Japanese print can be read, not Cyrillic, Korean or others"
)

# Short words would otherwise be padded to 320 pixels, which takes five times as long.
_WORD_SHAPE = (3, 48, 64)
_EVERY_CORE = -1
_MIN_FRAME_SCORE = 0.8
# Icons, textures and blurred print are found with less certainty than this.
_MIN_DETECTION_SCORE, _MIN_LINE_PX = 0.72, 12
# Lengths are in line heights. Print that is read gives about two letters for each.
_MIN_LINE_LENGTH, _MIN_LETTERS_PER_HEIGHT = 1.8, 0.7
# As shares of a picture's height. A taller box is an object, and a title is never blurred.
_MAX_LINE_HEIGHT, _MIN_TITLE_HEIGHT = 0.4, 0.085
# The Russian and Ukrainian words for "step" come out whole, as "War 1" and "Kpok 1".
_MISREAD_STEP = re.compile(
    r"\s*(?:[WILU\u2162]{0,3}a[ra2]|[WILU\u2162]{1,3}A[F\u0393]|(?i:[k\u03ba]po[k\u03ba])) ?\d"
)
# Greek loses its accented letters, and lends look-alikes to Cyrillic. One alone is a unit.
_GREEK_WORD = re.compile(r"[\u03b1-\u03c9]{2}|[\u0393\u03a0][A-Za-z]{2}")
_LOOK_ALIKES = frozenset("ABCEFHIKMNOPRTUWXY\u0393\u03a0\u03a6\u03baabcehkmnopruwxy")
_WORD = re.compile(r"[^\W\d_]{3,}|[\u3040-\u9fff]{2}")


class PrintedLine(NamedTuple):
    """A line as recognised, with its score from 0 to 1 and its `corners` [4, 2] in pixels."""

    text: str
    score: float
    corners: Floats
    is_other_script: bool


class FrameText(NamedTuple):
    """The lines that can be read with certainty, and whether others are in an unknown script."""

    lines: list[str]
    has_other_script: bool


def read_frame(frame: Image.Image) -> FrameText:
    """Read a frame's text. Of a line in two scripts, the readable part is kept."""
    found = find_lines(frame, enlarges=False)
    lines = [line.text.strip() for line in found if line.score >= _MIN_FRAME_SCORE]
    has_other_script = any(line.is_other_script for line in found)
    return FrameText(
        list(filter(has_real_word if has_other_script else None, lines)), has_other_script
    )


def find_lines(picture: Image.Image, enlarges: bool) -> list[PrintedLine]:
    """Detect and recognise every line.

    This calls the engine's stages one by one, because a whole call drops the unreadable lines.
    """
    engine = ocr_engine(enlarges)
    # After the engine, which turns telemetry off before anything imports RapidOCR.
    from rapidocr.utils.process_img import map_boxes_to_original

    pixels, changes = engine.preprocess_img(engine.load_img(picture))
    detected, _, recognised, crops = engine.run_ocr_steps(pixels, changes)
    if recognised.txts is None:
        return []
    boxes = map_boxes_to_original(detected.boxes, changes, picture.height, picture.width)
    lines = []
    for index, (text, score) in enumerate(zip(recognised.txts, recognised.scores, strict=True)):
        height, width = crops[index].shape[:2]
        # The spaces between words are read even where the words are not.
        is_clear = detected.scores[index] >= _MIN_DETECTION_SCORE or "  " in text
        share = height / len(pixels)
        is_line = width >= _MIN_LINE_LENGTH * height and height >= _MIN_LINE_PX
        is_print = is_clear and is_line and share < _MAX_LINE_HEIGHT
        is_unsure_title = share >= _MIN_TITLE_HEIGHT and score < _MIN_FRAME_SCORE
        is_other = _is_misread(text) or bool(
            is_print and (is_unsure_title or _is_sparse(text, width / height))
        )
        lines.append(PrintedLine(text, float(score), boxes[index], is_other))
    return lines


def has_real_word(text: str) -> bool:
    """Whether it has a word that is more than look-alikes, as "Caxap" is for Russian "sugar"."""
    words = [] if _is_misread(text) else _WORD.findall(text)
    return any(not _LOOK_ALIKES.issuperset(word) for word in words)


def _is_misread(text: str) -> bool:
    return bool(_MISREAD_STEP.match(text) or _GREEK_WORD.search(text))


def _is_sparse(text: str, length: float) -> bool:
    """Whether too few letters were read for a line of that `length`."""
    letters = sum(1 + (east_asian_width(letter) in ("W", "F")) for letter in "".join(text.split()))
    return letters < _MIN_LETTERS_PER_HEIGHT * length


@cache
def ocr_engine(enlarges: bool = True) -> Any:
    """The RapidOCR engine. With `enlarges` it finds small text, but is much slower."""
    # ONNX Runtime reports usage unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    # Unlike PyTorch, ONNX Runtime ignores this limit and would take every core.
    threads = thread_limit()
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "EngineConfig.onnxruntime.intra_op_num_threads": (
                _EVERY_CORE if threads is None else threads
            ),
            # The default loses a lone "1." in front of a paragraph.
            "Det.box_thresh": 0.3,
            "Det.limit_type": "min" if enlarges else "max",
            "Rec.rec_img_shape": list(_WORD_SHAPE),
        }
    )
