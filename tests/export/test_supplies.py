import pytest

from stepline.export.guide.supplies import listed_once


def test_a_list_that_is_given_twice_keeps_its_amounts_and_notes():
    fuller = ["egg 400 g", "Flush cutter. For the pins", "冰糖 15g", "Tea (black)"]
    assert listed_once(["Egg", "Flush cutter", "冰糖", "Tea", "Salt", *fuller]) == ["Salt", *fuller]


@pytest.mark.parametrize(
    "names",
    [
        ["Washer", "Washer, large", "Nut"],
        ["Screw", "Screw driver", "Nut", "Nut cover", "Pin", "Pin punch"],
        ["M2", "M2.5", "M3", "M30", "Part 1", "Part 12", "Key 4", "Key 4.5"],
    ],
)
def test_different_things_all_stay(names):
    assert listed_once(names) == names
