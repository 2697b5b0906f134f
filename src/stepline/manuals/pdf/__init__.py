"""Cutting a PDF into steps, whether it is drawn or written."""

import json
import logging
from functools import cache as once
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from stepline._cache import Arrays, Cache
from stepline._files import write_bytes
from stepline.manual import Step

__all__ = ["steps_from_pdf"]

_logger = logging.getLogger(__name__)

# Part of the cache key: raise it when any PDF would be cut differently.
_VERSION = 1


def steps_from_pdf(path: Path, cache: Cache) -> list[Step]:
    """The steps of a PDF. Their pictures are files that last as long as the process."""
    digest = cache.digest(path)
    entry = cache.load("pdfs", _VERSION, digest)
    if entry is None:
        entry = _cut(path)
        cache.store(entry, "pdfs", _VERSION, digest)
    for warning in entry["warnings"]:
        _logger.warning("%s: %s", path, warning)
    steps = []
    for number, fields in enumerate(json.loads(str(entry["steps"])), 1):
        image = None
        if (png := entry.get(f"png{number}")) is not None:
            image = Path(_picture_folder().name) / digest / f"{number:02d}.png"
            write_bytes(image, png.tobytes())
        steps.append(Step(number=number, image=image, **fields))
    return steps


@once
def _picture_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="stepline-")


def _cut(path: Path) -> Arrays:
    # Imported here, so that a cached PDF is read without SciPy and PDFium.
    from stepline.manuals.pdf.cutter import cut_pdf

    steps, warnings = cut_pdf(path)
    fields = [{"text": step.text, "page": step.page, "box": step.box} for step in steps]
    pictures = {
        f"png{number}": np.frombuffer(step.png, dtype=np.uint8)
        for number, step in enumerate(steps, 1)
        if step.png
    }
    return {"steps": np.array(json.dumps(fields)), "warnings": np.array(warnings), **pictures}
