"""Print that OCR cannot read, in a scan and on screen."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import stepline
from stepline.media.ocr import read_frame
from stepline.timeline import Cue
from tests.support.making import ColourEncoder, colour_pictures, write_video

FONT = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf"
RUSSIAN = ["1. Разложите все детали на столе.", "2. Закрепите полку четырьмя винтами."]
ENGLISH = ["1. Lay all the boards on the table.", "2. Fix the shelf with four screws."]


def printed(lines, size=(640, 200), spacing=60, background="white"):
    picture = Image.new("RGB", size, background)
    font = ImageFont.truetype(FONT, 22)
    for index, line in enumerate(lines):
        ImageDraw.Draw(picture).text((60, 70 + spacing * index), line, "black", font)
    return picture


def scan(path, *pictures):
    pictures[0].save(path, save_all=True, append_images=pictures[1:])
    return path


@pytest.mark.parametrize(
    ("lines", "read"),
    [
        (["Шаг 1"], []),
        (["Крок 2"], []),
        (["Насыпьте муку в большую миску", "Сахар"], []),
        (["Σφίξτε όλες τις βίδες"], []),
        (["Step 3", "Закрепите полку винтами"], ["Step 3"]),
    ],
)
def test_other_scripts_give_no_look_alike_words(lines, read):
    assert read_frame(printed(lines)) == (read, True)


def test_a_line_of_unknown_letters_is_noticed():
    # No font at hand has Hangul. Georgian is just as unknown to the recogniser.
    assert read_frame(printed(["მოუჭირეთ ყველა ხრახნს"])) == ([], True)


def test_latin_print_is_read_with_no_alarm():
    assert read_frame(printed(["Open", "Włóż półkę"])) == (["Open", "Włóż półkę"], False)


def test_unreadable_titles_are_named_also_from_the_cache(tmp_path, caplog):
    cards = [
        np.asarray(printed([f"Шаг {number}: закрепите полку"], background=colour))
        for number, colour in enumerate(["pink", "khaki"], 1)
    ]
    video = write_video(tmp_path / "a.mp4", [cards[0]] * 3 + [cards[1]] * 3, np.arange(6))
    manual = colour_pictures(tmp_path / "pictures", ["pink", "khaki"])
    for _ in range(2):
        caplog.clear()
        timeline = stepline.align(video, manual, encoders=[ColourEncoder()])
        assert caplog.text.count("a.mp4: some text on screen cannot be read") == 1
        assert "not Cyrillic, Korean" in caplog.text
        assert not any(Cue.SCREEN_TEXT in step.cues for step in timeline.steps)


@pytest.mark.parametrize("side_px", [1100, 640], ids=["small print", "large print"])
def test_a_scan_with_nothing_else_is_refused(tmp_path, side_px):
    path = scan(tmp_path / "a.pdf", printed(RUSSIAN, (side_px, side_px)))
    with pytest.raises(stepline.InputError, match=r"a\.pdf: .* script that cannot be read"):
        stepline.read_manual(path)


def test_a_scan_in_two_scripts_gives_the_readable_steps(tmp_path, caplog):
    path = scan(tmp_path / "a.pdf", printed([*ENGLISH, "", *RUSSIAN, "Сахар"], (1100, 1100)))
    assert [step.text for step in stepline.read_manual(path).steps] == [
        line[3:] for line in ENGLISH
    ]
    assert "a.pdf: left out print in a script that cannot be read, first on page 1" in caplog.text
