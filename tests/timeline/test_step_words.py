import pytest

import stepline
from stepline import Step
from stepline.timeline.step_words import short_title, step_words
from tests.support.shifts import shift

LONG = "Slide the back panel into the grooves of both side panels until it clicks into place"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"text": "Sand it. Then wipe it."}, ("Sand it", "Then wipe it.", [])),
        ({"text": "See Fig. A for it. Go on."}, ("See Fig. A for it", "Go on.", [])),
        ({"text": "A plug. (It is red.)"}, ("A plug", "(It is red.)", [])),
        ({"text": "加水。大火煮开。"}, ("加水", "大火煮开。", [])),
        ({"text": LONG}, ("", LONG, [])),
        ({"title": "Sand", "text": "Sand: use a block."}, ("Sand", "use a block.", [])),
        ({"title": "Cut (A)", "text": "Cut (A) Use a saw."}, ("Cut (A)", "Use a saw.", [])),
        ({"title": "Sand", "text": "Sand the top."}, ("Sand", "Sand the top.", [])),
        ({"text": "Cut. Hot! Wait.", "cautions": ["Hot!"]}, ("Cut", "Wait.", ["Hot!"])),
        ({"text": "Cut while hot", "cautions": ["hot"]}, ("Cut while hot", "", ["hot"])),
    ],
)
def test_a_step_is_taken_apart_without_losing_a_word(fields, expected):
    assert step_words(Step(number=1, **fields)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LONG, "Slide the back panel into the grooves of both side panels…"),
        (f"Lay the cabinet on a soft blanket, {LONG}", "Lay the cabinet on a soft blanket…"),
        (f"{'Push ' * 10}into the shelves", f"{'Push ' * 9}Push…"),
        ("将鸡蛋互相碰撞，" * 5, "将鸡蛋互相碰撞，将鸡蛋互相碰撞，将鸡蛋互相碰撞…"),
        ("鸡" * 200, ""),
    ],
)
def test_a_short_title_ends_with_a_whole_word(text, expected):
    assert short_title(Step(number=1, text=text)) == expected


def test_chapters_that_share_a_line_are_cut_between_words(tmp_path):
    timeline = shift([(1, 4), (2, 8), (3, 12), (4, 12)], steps=[LONG] * 4, gap=0)
    [path] = stepline.export_timeline(timeline, "youtube", tmp_path / "a.txt").paths
    title = path.read_text(encoding="utf-8").splitlines()[0].removeprefix("00:00 ")
    start = "Slide the back panel into the grooves…"
    assert title == f"1. {start} / 2. {start}"


def test_a_short_title_that_is_all_the_text_of_another_step_reads_back(tmp_path):
    timeline = shift([(1, 5), (2, 5)], steps=["Rinse. Use cold water.", "Rinse"])
    [path] = stepline.export_timeline(timeline, "vtt", tmp_path / "a.vtt").paths
    assert [step.spans[0].start for step in stepline.read_timeline(path)] == [30, 35]
