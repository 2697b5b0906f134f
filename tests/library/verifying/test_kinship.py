"""Which routes are about the same work."""

import numpy as np
import pytest

from stepline.library.verifying.kinship import kinship_of
from stepline.library.verifying.wording import WORD, Wording, stem

SHELF = ["Sand the plank", "Screw the brackets to the plank"]
BRACKETS = ["Paint the brackets", "Hang the plank"]
SOUP = ["Chop the leeks", "Boil the stock"]


def kinship(*manuals):
    def rarities(text):
        return {stem(word): float(word != "the") for word in WORD.findall(text)}

    rows = np.zeros((2, 4))
    wordings = [Wording(texts, rows, [], rows[:0], np.zeros(0, int)) for texts in manuals]
    return kinship_of(wordings, rarities)


def test_only_rare_words_make_routes_akin():
    [same, brackets, soup] = kinship(SHELF, BRACKETS, SOUP)[0]
    assert same == pytest.approx(1)
    assert 0.1 < brackets < 1
    assert soup == 0


def test_more_takes_of_a_manual_change_nothing():
    once, often = (kinship(BRACKETS, SOUP, *[SHELF] * count)[:3, :3] for count in (1, 10))
    np.testing.assert_allclose(once, often)
