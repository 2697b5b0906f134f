"""A step's standard, from a JSON manual and from plain words."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepline import InputError, Manual, Step
from stepline.manual.standard import described, standard_of


@pytest.mark.parametrize(
    ("text", "standard"),
    [
        ("Rub for at least 20 seconds.", "at least 20 s"),
        ("Rub for AT LEAST 20\u00a0sec", "at least 20 s"),
        ("Scrub for a minimum of twenty-five seconds", "at least 25 s"),
        ("Scrub (min. 15 s)", "at least 15 s"),
        ("Scrub for 30 seconds or more", "at least 30 s"),
        ("Scrub for no less than half a minute", "at least 30 s"),
        ("Stir for more than a minute", "at least 60 s"),
        ("Don\u2019t stir for less than 1,5 minutes", "at least 90 s"),
        ("Press for no more than 5 seconds", "at most 5 s"),
        ("Do not heat for longer than 1 minute 30 seconds", "at most 90 s"),
        ("Close the lid within 10s", "at most 10 s"),
        ("Soak for up to 1½ hours", "at most 5400 s"),
        ("Rub for 20\u201330 seconds", "20 to 30 s"),
        ("Rub for between 40 seconds and 1 minute", "40 to 60 s"),
        ("Rub for at least 20 and at most 40 seconds", "20 to 40 s"),
        ("Rub for at least 20 seconds but no more than 40 seconds", "20 to 40 s"),
        ("Rub for at least 20 seconds. Do not exceed 40 seconds.", "20 to 40 s"),
        ("Rinse for 10 seconds", "about 10 s"),
        ("Knead for about two and a half minutes", "about 150 s"),
        ("Rinse (10 s)", "about 10 s"),
        ("Mindestens 20 Sekunden reiben", "at least 20 s"),
        ("Frottez pendant au moins 20 secondes", "at least 20 s"),
        ("Frote durante al menos 20 segundos", "at least 20 s"),
        # The limits of one of several actions, or for one of several sides, are not the step's.
        ("Heat for at least 5 minutes. Cool for no more than 2 minutes.", "at least 300 s"),
        ("Heat for at least 1 minute, then cool for at least 30 s", "at least 90 s"),
        ("Rub each thumb for 5 to 10 seconds", "at least 5 s"),
        ("Stir every 30 seconds", ""),
        ("After 2 to 3 minutes, turn it over", ""),
        ("Fit at least 20 screws", ""),
        ("Wait for a second person", ""),
        ("Fit the 2 second-hand wheels", ""),
        ("Optional: dry the sink", "optional"),
        ("Dry the sink (optional)", "optional"),
        ("If needed, dry the sink", "optional"),
        ("Dry the sink if necessary.", "optional"),
        ("Dry the sink, using a cloth if necessary.", ""),
        ("Fit the optional shelf", ""),
        ("Clean the nails (any order)", "any order"),
        ("At any time, clean the nails", "any order"),
        ("Clean the nails; this can be done in any order.", "any order"),
    ],
)
def test_words(text, standard):
    assert described(standard_of(Step(number=1, text=text))) == standard


@given(
    st.lists(st.sampled_from(["at least", "1", "-", "to", "min", "s", "½", ".", "(", "and", "²"]))
)
def test_no_words_fail(words):
    for text in (" ".join(words), "".join(words)):
        assert all(time is None or time > 0 for time in standard_of(Step(number=1, text=text))[2:])


def manual_with(tmp_path, **fields):
    (path := tmp_path / "sop.json").write_text(json.dumps([{"text": "Rub for 9 s", **fields}]))
    return Manual.load(path)


def test_fields_replace_the_words_and_survive_saving(tmp_path):
    manual = manual_with(tmp_path, min_seconds="20 s", max_seconds="1:30", optional=True)
    assert described(standard_of(manual[0])) == "optional, 20 to 90 s"
    manual.save(tmp_path / "again.json")
    assert Manual.load(tmp_path / "again.json") == manual


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"min_seconds": 30, "max_seconds": 20}, r"min_seconds \(30\) is above max_seconds \(20\)"),
        ({"target_seconds": 30, "max_seconds": 20}, "target_seconds .* is above max_seconds"),
        ({"min_seconds": -1}, "min_seconds: .* greater than 0"),
        ({"min_seconds": "soon"}, "min_seconds: "),
        ({"max_seconds": True}, "max_seconds: expected a time"),
    ],
)
def test_a_standard_that_cannot_be_met_is_refused(tmp_path, fields, message):
    with pytest.raises(InputError, match=f"sop.json: steps #1.*{message}"):
        manual_with(tmp_path, **fields)


def test_a_misspelt_key_is_pointed_out(tmp_path, caplog):
    assert manual_with(tmp_path, min_second=5)[0].min_seconds is None
    assert 'did you mean "min_seconds"' in caplog.text
