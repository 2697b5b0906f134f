"""What an audit says of each step and cycle. Doubt is never a pass, a fault or a figure."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stepline
from stepline import Doubt, InputError
from stepline.auditing.figures import Figures
from tests.support.shifts import in_order, shift, with_fields

USUAL = in_order(10, 20, 10, 10)
LEAST = ("Wet", "Rub for at least 20 seconds", "Rinse", "Dry")
MOST = ("Wet", {"text": "Rub", "max_seconds": 25}, "Rinse", "Dry")


def findings(timeline, cycle=-1):
    """A cycle's result, and whatever was not simply done, by step number."""
    found = stepline.audit(timeline).cycles[cycle]
    notes = {step.number: step.marks or [step.verdict] for step in found.steps}
    return found.result, {number: some for number, some in notes.items() if some != ["done"]}


@pytest.mark.parametrize(
    ("takes", "result", "notes"),
    [
        (USUAL, "pass", {}),
        (in_order(10, 0, 10, 10), "fail", {2: ["skipped"]}),
        (in_order(10, 6, 10, 10), "fail", {2: ["rushed"]}),
        (in_order(10, 50, 10, 10), "pass", {2: ["slow"]}),
        # A thorough person takes longer over everything, and a hasty one rushes everything.
        (in_order(22, 40, 21, 19), "pass", {}),
        (in_order(2, 4, 2, 2), "fail", dict.fromkeys([1, 2, 3, 4], ["rushed"])),  # noqa: RUF024
        ([(1, 10), (3, 10), (2, 20), (4, 10)], "fail", {3: ["out of order"]}),
        ([*USUAL[:3], (2, 9), (3, 5), (4, 10)], "pass", {2: ["repeated"], 3: ["repeated"]}),
        ([(1, 10), (2, 10), (2, 10), (3, 10), (4, 10)], "pass", {}),
        ([(1, 10), (2, 3, 0.3), (3, 10), (4, 10)], "review", {2: ["unsure"]}),
        ([(2, 20, 0.3), (1, 10), (3, 10), (4, 10)], "review", {2: ["unsure"]}),
        ([(1, 10), (2, 20, 0.3), (4, 10)], "fail", {2: ["unsure"], 3: ["skipped"]}),
        # The time that was guessed for step 3 may be step 2's.
        ([(1, 10), (2, 8), (3, 12, 0.3), (4, 10)], "review", {2: ["unsure"], 3: ["unsure"]}),
    ],
)
def test_against_the_other_cycles(takes, result, notes):
    assert findings(shift(USUAL, USUAL, USUAL, takes)) == (result, notes)


@pytest.mark.parametrize(
    ("steps", "take", "result", "notes"),
    [
        (LEAST, (2, 20), "pass", {}),
        (LEAST, (2, 15), "fail", {2: ["rushed"]}),
        (LEAST, (2, 19), "review", {2: ["unsure"]}),
        (LEAST, (2, 19, 1), "fail", {2: ["rushed"]}),
        (MOST, (2, 30), "fail", {2: ["slow"]}),
        (MOST, (2, 26), "review", {2: ["unsure"]}),
        (("Wet", "Rub for 20 seconds", "Rinse", "Dry"), (2, 12), "fail", {2: ["rushed"]}),
        (("Wet", "Rub for 20 seconds", "Rinse", "Dry"), (2, 31), "pass", {2: ["slow"]}),
    ],
)
def test_against_a_standard(steps, take, result, notes):
    assert findings(shift([(1, 10), take, (3, 10), (4, 10)], steps=steps)) == (result, notes)


def test_optional_and_free_steps():
    steps = ("Wet", {"text": "Rub", "optional": True}, {"text": "Rinse", "any_order": True}, "Dry")
    assert findings(shift([(3, 10), (1, 10), (4, 10)], steps=steps)) == ("pass", {2: ["skipped"]})


def test_the_examples_times_serve_when_everybody_rushes():
    hasty = shift(*[in_order(10, 6, 10, 10)] * 3)
    assert findings(hasty) == ("pass", {})
    assert findings(with_fields(hasty, 2, example_seconds=20)) == ("fail", {2: ["rushed"]})


def test_a_least_time_that_is_met_overrules_the_usual_one():
    timeline = with_fields(shift(in_order(10, 20, 10, 10), steps=LEAST), 2, example_seconds=90)
    assert findings(timeline) == ("pass", {})


@pytest.mark.parametrize("takes", [USUAL, in_order(10, 0, 10, 10)], ids=["found", "absent"])
def test_the_aligners_doubt_holds_until_a_person_answers(takes):
    timeline = with_fields(shift(USUAL, takes), 2, unsure_cycles=[2])
    assert [findings(timeline, cycle)[0] for cycle in (0, 1)] == ["pass", "review"]
    assert findings(timeline.with_absent(2, cycle=2)) == ("fail", {2: ["skipped"]})
    assert findings(timeline.with_spans(2, [(120, 130)], cycle=2)) == ("pass", {})


def test_a_wrong_manual_accuses_nobody():
    timeline = shift(in_order(10, 0, 10, 10)).model_copy(update={"mismatch": True})
    assert findings(timeline) == ("review", {number: ["unsure"] for number in range(1, 5)})


def test_what_the_recording_cuts_off_is_no_fault():
    timeline = shift(in_order(0, 0, 2, 10), USUAL, USUAL, USUAL, in_order(10, 3), gap=0)
    first, *_, last = stepline.audit(timeline).cycles
    assert (first.result, last.result, first.seconds) == ("review", "review", None)
    assert [step.doubt for step in first.steps] == [Doubt.CUT_OFF] * 3 + [None]
    assert [step.doubt for step in last.steps] == [None] + [Doubt.CUT_OFF] * 3


def test_a_trimmed_take_without_its_first_step_has_skipped_it():
    assert findings(shift(in_order(0, 20, 10, 10), gap=0)) == ("fail", {1: ["skipped"]})
    assert findings(shift(in_order(0, 0, 10, 10), gap=0))[0] == "review"


def test_no_figure_holds_a_guess():
    guessed = [(1, 10), (2, 500, 0.2), (3, 10), (4, 10)]
    figures = Figures.of(stepline.audit(shift(USUAL, in_order(10, 0, 10, 10), guessed, guessed)))
    assert (figures.pass_rate, figures.seconds.most, figures.idle_seconds) == (0.5, 50, 90)
    assert figures.steps[1].seconds == (20,) * 5
    assert figures.steps[1].counts == {"done": 1, "skipped": 1, "unsure": 2}


TAKES = st.lists(
    st.tuples(st.integers(1, 4), st.integers(1, 60), st.sampled_from([0.2, 0.9])), min_size=1
)


@given(st.lists(TAKES, min_size=1, max_size=4), st.sampled_from([0, 30]))
def test_an_uncertain_step_is_unsure_and_nothing_else(cycles, gap):
    audit = stepline.audit(shift(*cycles, steps=LEAST, gap=gap))
    for takes, cycle in zip(cycles, audit.cycles, strict=True):
        for step in cycle.steps:
            if {confidence for number, _, confidence in takes if number == step.number} == {0.2}:
                assert (step.verdict, step.seconds, step.marks) == ("unsure", None, [])
                assert (step.is_fault, cycle.result == "pass", cycle.seconds) == (
                    False,
                    False,
                    None,
                )


def test_words_that_cannot_be_met_are_refused(tmp_path):
    steps = ("Rub for at least 30 seconds and at most 10 seconds",)
    shift([(1, 5)], steps=steps).save(tmp_path / "a.json")
    with pytest.raises(InputError, match=r"a.json: step 1: its least time, 30 s, is above .* 10 s"):
        stepline.audit(tmp_path)


@pytest.mark.parametrize(("confidence", "result"), [(0.7, "review"), (0.9, "fail")])
def test_only_a_sure_place_makes_a_step_out_of_order(confidence, result):
    [cycle] = stepline.audit(shift([(4, 10, confidence), *in_order(10, 10, 10)])).cycles
    assert cycle.result == result
