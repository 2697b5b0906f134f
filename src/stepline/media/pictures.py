"""Picture files as a viewer would show them."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from stepline._files import require_file
from stepline.errors import InputError

PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff"}
)
# Naming the formats keeps Pillow from starting Ghostscript for a mislabelled EPS file.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")


def load_picture(path: Path, max_side_px: int = 1024) -> Image.Image:
    """An upright RGB picture no larger than `max_side_px`, with white behind any transparency."""
    require_file(path)
    try:
        with Image.open(path, formats=_FORMATS) as stored:
            picture = _flatten(ImageOps.exif_transpose(stored))
    except Image.DecompressionBombError as error:
        raise InputError(path, "the picture has too many pixels; scale it down") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(path, "this is not a picture that can be read") from error
    picture.thumbnail((max_side_px, max_side_px))
    return picture


def jpeg_bytes(picture: Image.Image) -> bytes:
    """The file of an RGB picture."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=82)
    return file.getvalue()


def _flatten(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):
        # Pillow clips 16-bit grey at 255 instead of scaling it.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    paper = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(paper, picture.convert("RGBA")).convert("RGB")
