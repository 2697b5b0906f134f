import numpy as np
from PIL import Image, ImageDraw

from stepline.library.verifying.drawings import SAME_CORRELATION, overlay_correlation
from tests.support import libraries, making


def drawing(seed, line_count=8):
    picture = Image.new("RGB", (300, 240), "white")
    for line in np.random.default_rng(seed).uniform(20, 220, (line_count, 4)).tolist():
        ImageDraw.Draw(picture).line(line, "black", 4)
    return picture


def test_a_detail_at_another_size_is_the_same_drawing_and_one_in_its_style_is_not():
    detail = drawing(0).crop((30, 10, 240, 200)).resize((315, 285))
    assert overlay_correlation(detail, drawing(0)) > SAME_CORRELATION
    assert overlay_correlation(detail, drawing(1)) < SAME_CORRELATION
    assert overlay_correlation(Image.new("RGB", (9, 900), "white"), drawing(0)) < 0.1


def test_drawings_that_only_the_encoder_finds_alike_get_no_answer(tmp_path):
    def saved(seed, line_count):
        drawing(seed, line_count).save(path := tmp_path / f"{seed}-{line_count}.png")
        return path

    timeline = libraries.film(tmp_path / "a.mp4", [name for name, _ in making.SHOTS])
    steps = [step.model_copy(update={"image": saved(0, 2**step.number)}) for step in timeline]
    library = libraries.library(tmp_path / "library")
    library.add(tmp_path / "a.mp4", timeline=timeline.model_copy(update={"steps": steps}))
    assert [step.number for step in library.plan(saved(0, 2), saved(0, 8))[0].steps] == [2, 3]
    assert library.plan(saved(1, 2), saved(1, 8)) == []
