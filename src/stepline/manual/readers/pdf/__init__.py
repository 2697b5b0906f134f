"""Cutting a PDF into steps, whether it is drawn or written."""

import hashlib
import json
import logging
from pathlib import Path

import numpy as np

from stepline._support.cache import Arrays, Cache
from stepline.manual import Step
from stepline.manual.readers.pdf.selection import Ranges
from stepline.manual.readers.scratch import scratch_picture

__all__ = ["steps_from_pdf"]

_logger = logging.getLogger(__name__)

# Part of the cache key: raise it when any PDF would be cut differently.
_VERSION = 3


def steps_from_pdf(path: Path, ranges: Ranges, password: str | None, cache: Cache) -> list[Step]:
    """The steps of a PDF. Their pictures are files that last as long as the process."""
    name = hashlib.sha256(repr((cache.digest(path), ranges)).encode()).hexdigest()
    # The content of a password-protected PDF is never cached.
    cache = Cache(None) if password else cache
    entry = cache.load("pdfs", _VERSION, name)
    if entry is None:
        entry = _cut(path, ranges, password)
        cache.store(entry, "pdfs", _VERSION, name)
    for warning in entry["warnings"]:
        _logger.warning("%s: %s", path, warning)
    steps = []
    for number, fields in enumerate(json.loads(str(entry["steps"])), 1):
        png = entry.get(f"png{number}")
        image = None if png is None else scratch_picture(name, number, png.tobytes())
        steps.append(Step(number=number, image=image, **fields))
    return steps


def _cut(path: Path, ranges: Ranges, password: str | None) -> Arrays:
    # Imported here, so that a cached PDF is read without SciPy and PDFium.
    from stepline.manual.readers.pdf.cutter import cut_pdf

    steps, warnings = cut_pdf(path, ranges, password)
    fields = [{"text": step.text, "page": step.page, "box": step.box} for step in steps]
    pictures = {
        f"png{number}": np.frombuffer(step.png, dtype=np.uint8)
        for number, step in enumerate(steps, 1)
        if step.png
    }
    return {"steps": np.array(json.dumps(fields)), "warnings": np.array(warnings), **pictures}
