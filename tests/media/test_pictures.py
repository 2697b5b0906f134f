import numpy as np
import pytest
from PIL import Image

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
    ],
)
def test_a_picture_loads_as_it_is_shown(tmp_path, name, picture, options):
    picture.save(tmp_path / name, **options)
    loaded = np.asarray(load_picture(tmp_path / name), dtype=int)
    np.testing.assert_allclose(loaded, np.dstack([GREY] * 3), atol=2)
