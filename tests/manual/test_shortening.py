import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepline.manual.shortening import shortened


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fit  the\ndowels", "Fit the dowels"),
        ("Tighten every screw", "Tighten every…"),
        ("Закрепите опорную пластину", "Закрепите…"),
        ("Donaudampfschifffahrt", "Donaudampfschi…"),
    ],
)
def test_only_a_first_word_that_is_too_long_is_broken(text, expected):
    assert shortened(text, 15) == expected


@given(st.lists(st.text("abя水", min_size=1, max_size=9), min_size=1), st.integers(10, 60))
def test_what_is_left_fits_and_is_whole_words(words, max_letters):
    kept = (short := shortened(" ".join(words), max_letters)).removesuffix("…").split()
    assert len(short) <= max_letters
    assert kept and kept == words[: len(kept)]
    assert short.endswith("…") == (kept != words)
