import pytest

from stepline.alignment.cues.step_numbers import named_numbers


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Now for step four.", {4}),
        ("STEP 12: the legs", {12}),
        ("Step2", {2}),
        ("step number twenty-one", {21}),
        ("In the third step we rest", {3}),
        ("the 2nd step", {2}),
        ("Im zweiten Schritt", {2}),
        ("Schritt fünf", {5}),
        ("à l'étape sept", {7}),
        ("el paso número tres", {3}),
        ("Шаг восемь", {8}),
        ("现在是第四步", {4}),
        ("第3步", {3}),
        ("ステップ３です", {3}),
        ("step one and step two", {1, 2}),
        ("step ninety", set()),
        ("step 1000", set()),
        ("in this step, two screws go in", set()),
        ("a footstep one hears", set()),
        ("step onto the ladder", set()),
        ("take four screws", set()),
    ],
)
def test_named_numbers(text, numbers):
    assert named_numbers(text, 25) == numbers
