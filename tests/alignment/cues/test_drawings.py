import numpy as np
from PIL import Image, ImageDraw

import stepline
from stepline import Cue
from tests.support.making import ColourEncoder, write_video

STROKES = [(20, 20, 80, 20), (50, 30, 50, 85), (15, 50, 40, 80), (85, 45, 62, 80), (20, 92, 80, 92)]
TAKES = [(0, 0.2, 1.8), (2, 2.2, 2.8), (1, 3.2, 7.8), (3, 8.2, 8.8), (4, 9.2, 9.8)]


def drawn(shares, side, margin, ink):
    picture = Image.new("RGB", (side, side), "white")
    for stroke, share in zip(STROKES, shares, strict=True):
        start, end = margin + np.reshape(stroke, (2, 2)) * (side - 2 * margin) / 100
        if share:
            ImageDraw.Draw(picture).line([*start, *start + share * (end - start)], ink, side // 25)
    return picture


def test_what_a_drawing_adds_is_found_where_it_appears(tmp_path):
    (tmp_path / "steps").mkdir()
    for count in range(1, 6):
        drawn(np.arange(5) < count, 200, 40, "red").save(tmp_path / f"steps/{count}.png")
    frames = [
        np.asarray(
            drawn(
                [np.interp(tenth / 10, take[1:], [0, 1]) for take in sorted(TAKES)], 128, 4, "black"
            )
        )
        for tenth in range(100)
    ]
    video = write_video(tmp_path / "a.mp4", frames)
    timeline = stepline.align(video, tmp_path / "steps", encoders=[ColourEncoder()])
    for step, start, end in TAKES:
        span = timeline.steps[step].spans[0]
        assert span.start < (start + end) / 2 < span.end
    assert Cue.CHANGE in timeline.steps[2].cues
