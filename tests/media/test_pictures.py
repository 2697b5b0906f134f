import numpy as np
import pillow_heif
import pytest
from PIL import Image

from stepline import read_manual
from stepline.media.pictures import load_picture

GREY = np.full((32, 16), 255, np.uint8)
GREY[:8], GREY[16:24] = 0, 128


def sideways():
    exif = Image.Exif()
    exif[0x0112] = 6
    return Image.fromarray(np.rot90(GREY)), {"exif": exif, "quality": 100}


@pytest.mark.parametrize(
    ("name", "picture", "options"),
    [
        ("rotated.jpg", *sideways()),
        ("lines on nothing.png", Image.fromarray(np.dstack([0 * GREY] * 3 + [255 - GREY])), {}),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257), {}),
        ("print.tif", Image.fromarray(GREY).convert("CMYK"), {}),
        ("print.JPG", Image.fromarray(GREY).convert("CMYK"), {"quality": 100}),
        ("web.webp", Image.fromarray(GREY), {"lossless": True}),
    ],
)
def test_a_picture_loads_as_it_is_shown(tmp_path, name, picture, options):
    picture.save(tmp_path / name, **options)
    loaded = np.asarray(load_picture(tmp_path / name), dtype=int)
    np.testing.assert_allclose(loaded, np.dstack([GREY] * 3), atol=2)


def test_a_phones_heic_is_upright(tmp_path):
    picture, options = sideways()
    stored = pillow_heif.from_pillow(picture.convert("RGB"))
    stored.save(tmp_path / "IMG_1.HEIC", quality=-1, exif=options["exif"].tobytes())
    [step] = read_manual(tmp_path).steps
    np.testing.assert_allclose(
        np.asarray(load_picture(step.image), int), np.dstack([GREY] * 3), atol=3
    )
