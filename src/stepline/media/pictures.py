"""Picture files as a viewer would show them."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from stepline._support.files import require_file
from stepline.errors import InputError

PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff"}
    | {".heic", ".heif"}
)
MAX_PIXELS = 120_000_000
# Naming the formats keeps Pillow from starting Ghostscript for a mislabelled EPS file.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def load_picture(path: Path, max_side_px: int = 1024) -> Image.Image:
    """An upright RGB picture no larger than `max_side_px`, with white behind any transparency."""
    require_file(path)
    with path.open("rb") as file:
        return decode_picture(file, path, max_side_px)


def decode_picture(file: BinaryIO, source: Path, max_side_px: int = 1024) -> Image.Image:
    """`load_picture` for a picture inside `source`."""
    too_large = f"the picture has over {MAX_PIXELS // 10**6} million pixels; scale it down"
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(file, formats=_formats(file)) as stored,
        ):
            if stored.width * stored.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(stored, in_place=True)
            picture = _flatten(stored)
    except Image.DecompressionBombError as error:
        raise InputError(source, too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(source, "this is not a picture that can be read") from error
    return shrunk(picture, (max_side_px, max_side_px))


def shrunk(picture: Image.Image, room: tuple[int, int]) -> Image.Image:
    """The picture within the width and height of `room`. It may be changed in place."""
    scale = min(room[0] / picture.width, room[1] / picture.height)
    if scale * min(picture.size) < 1:
        # Pillow's `thumbnail` may round such a thin side down to no pixels at all.
        width, height = (max(round(scale * side), 1) for side in picture.size)
        return picture.resize((width, height))
    picture.thumbnail(room)
    return picture


def png_bytes(picture: Image.Image) -> bytes:
    """A picture as the bytes of a PNG file."""
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def jpeg_bytes(picture: Image.Image) -> bytes:
    """An RGB picture as the bytes of a JPEG file, without any metadata."""
    file = io.BytesIO()
    # Pillow drops EXIF data by itself, but would copy a comment.
    picture.save(file, "JPEG", quality=82, comment=b"")
    return file.getvalue()


def _formats(file: BinaryIO) -> tuple[str, ...]:
    brand = file.read(12)[8:]
    file.seek(0)
    if brand not in _HEIF_BRANDS:
        return _FORMATS
    from pi_heif import register_heif_opener

    register_heif_opener()
    return (*_FORMATS, "HEIF")


def _flatten(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):
        # Pillow clips 16-bit grey at 255 instead of scaling it.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    paper, ink = Image.new("RGB", picture.size, "white"), picture.convert("RGBA")
    paper.paste(ink, mask=ink)
    return paper
