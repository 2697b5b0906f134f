"""Reading a PDF, whether it is drawn or written."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stepline._support.cache import Arrays, Cache
from stepline.manual import Manual
from stepline.manual.readers.pdf.selection import Ranges
from stepline.manual.structure.assembly import scratch_picture

__all__ = ["read_pdf"]

# Part of the cache key: raise it when any PDF would be cut differently.
_VERSION = 6


def read_pdf(
    path: Path, ranges: Ranges, sections: Sequence[str], password: str | None, cache: Cache
) -> Manual:
    """The manual in a PDF. Its pictures are files that last as long as the process."""
    name = hashlib.sha256(repr((cache.digest(path), ranges, sections)).encode()).hexdigest()
    # The content of a password-protected PDF is never cached.
    cache = Cache(None) if password else cache
    entry = cache.load("pdfs", _VERSION, name)
    if entry is not None:
        return _unpacked(entry)
    # Imported here, so that a cached PDF is read without SciPy and PDFium.
    from stepline.manual.readers.pdf.cutter import cut_pdf

    manual = cut_pdf(path, ranges, sections, password)
    cache.store(_packed(manual), "pdfs", _VERSION, name)
    return manual


def _packed(manual: Manual) -> Arrays:
    pictures = {
        f"png{step.number}-{place}": np.frombuffer(image.read_bytes(), dtype=np.uint8)
        for step in manual
        for place, image in enumerate(step.images, 1)
    }
    return {"manual": np.array(manual.model_dump_json()), **pictures}


def _unpacked(entry: Arrays) -> Manual:
    content = json.loads(str(entry["manual"]))
    for number, step in enumerate(content["steps"], 1):
        if step["image"]:
            step["image"], *step["more_images"] = (
                scratch_picture(entry[f"png{number}-{place}"].tobytes(), number, place)
                for place in range(1, len(step.get("more_images", [])) + 2)
            )
    return Manual.model_validate(content)
