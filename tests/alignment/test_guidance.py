"""Pins, examples and words, where the steps' embeddings say nothing."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stepline
from stepline import Cue
from stepline.alignment.arrays import array_evidence
from stepline.alignment.decoding.pins import Pin
from stepline.alignment.evidence import Mentions
from stepline.alignment.inference import decode
from tests.support.making import intervals
from tests.support.planted import true_timeline

STEPS = np.random.default_rng(1).normal(size=(6, 32))
NOISE = np.random.default_rng(2).normal(size=(120, 32))


def performance(order, lengths, seed):
    embeddings, edges = np.random.default_rng(3).normal(size=(6, 32)), np.cumsum([0, *lengths])
    rows = np.repeat(embeddings[order], lengths, axis=0)
    spans = [
        [tuple(edges[index : index + 2]) for index in range(len(order)) if order[index] == step]
        for step in range(6)
    ]
    return rows + np.random.default_rng(seed).normal(size=rows.shape), true_timeline(
        spans, len(rows)
    )


def test_a_pin_holds_and_the_others_move_around_it():
    plain = stepline.align_features(NOISE, STEPS, 0.5)
    pinned = stepline.align_features(NOISE, STEPS, 0.5, pins={2: (40.25, 45.1), 4: "absent"})
    assert intervals(pinned)[1] == [(40.25, 45.1)]
    assert (pinned.steps[1].status, pinned.steps[1].cues) == ("found", [Cue.PIN])
    assert pinned.steps[3].status == "absent"
    assert plain.steps[2].spans[0].end < 40 < 45.1 <= pinned.steps[2].spans[0].start
    assert plain.suggested_pin in range(1, 7)
    assert pinned.suggested_pin not in (2, 4)


@given(
    st.dictionaries(st.integers(1, 6), st.tuples(st.floats(0, 119), st.floats(0, 30))),
    st.booleans(),
)
def test_any_pins_hold(places, is_clear):
    video = np.repeat(STEPS, 20, axis=0) if is_clear else NOISE
    pins = {
        number: index if length < 9 else (index, min(index + length - 8.9, 120))
        for number, (index, length) in places.items()
    }
    placed = intervals(stepline.align_features(video, STEPS, pins=pins))
    spans = [pin for pin in pins.values() if isinstance(pin, tuple)]
    for number, step_spans in enumerate(placed, 1):
        if number not in pins:
            assert all(
                end <= first or last <= start for start, end in step_spans for first, last in spans
            )
        elif isinstance(pins[number], tuple):
            assert step_spans == [pins[number]]
        else:
            [(start, end)] = step_spans
            assert start <= pins[number] <= end


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        ({7: 3}, "step 7: the manual's steps are 1 to 6"),
        ({1: 500}, "the video ends at 2:00.0"),
        ({1: "1:10-0:50"}, "must end after it starts"),
        ({1: "soon"}, "expected a moment"),
        ({1: float("nan")}, "expected a moment"),
        ({1: ["absent", 4]}, "cannot be absent and have a time"),
        ({1: [(1, 5), (4, 9)]}, "two of its spans overlap"),
    ],
)
def test_a_wrong_pin_is_explained(pins, message):
    with pytest.raises(stepline.InputError, match=message):
        stepline.align_features(NOISE, STEPS, pins=pins)


def test_an_example_gives_looks_that_the_manual_does_not():
    video, truth = performance([0, 2, 1, 3, 5], [10, 45, 12, 30, 15], seed=4)
    example = performance([0, 1, 2, 3, 4, 5], [20, 15, 30, 25, 20, 10], seed=5)
    guided = stepline.align_features(video, STEPS, examples=[example])
    assert (
        stepline.score(guided, truth).miou
        > 85
        > stepline.score(stepline.align_features(video, STEPS), truth).miou
    )
    assert guided.steps[4].status == "absent"
    assert guided.steps[0].cues[0] is Cue.EXAMPLE


def test_spoken_numbers_place_the_steps():
    starts = np.array([0, 8, 16, 70, 80, 110])
    said = Mentions(Cue.SPEECH, starts[:, None] + [-1.0, 3], np.full((6, 6), np.nan), np.eye(6))
    decoding = decode(replace(array_evidence(NOISE, STEPS), mentions=[said]), {})
    assert [step_spans[0].start for step_spans in decoding.cycles[0].spans] == pytest.approx(
        starts, abs=4
    )
    assert all(Cue.SPEECH in cues for cues in decoding.cycles[0].cues)


@pytest.mark.parametrize("pins", [{}, {2: Pin(((31.0, 40.0),))}])
def test_as_many_shots_as_steps_are_the_steps(pins):
    edges = [0, 12, 31, 40, 73, 95, 120]
    shots = np.random.default_rng(4).normal(size=(6, 32)).repeat(np.diff(edges), axis=0)
    video = np.pad(shots + 0.3 * NOISE, ((0, 0), (0, 6)))
    spans = decode(array_evidence(video, np.eye(6, 38, 32)), pins).cycles[0].spans
    assert [(span.start, span.end) for [span] in spans] == list(pairwise(edges))


def test_flickers_that_look_like_cuts_do_not_move_the_steps():
    video, truth = performance(range(6), [20, 15, 30, 25, 20, 10], seed=6)
    evidence = array_evidence(video, np.random.default_rng(3).normal(size=(6, 32)))
    flickers = np.maximum(evidence.bins.cut_strengths, 1.2 * (np.arange(121) % 7 == 3))
    spans = (
        decode(replace(evidence, bins=replace(evidence.bins, cut_strengths=flickers)), {})
        .cycles[0]
        .spans
    )
    assert [[(span.start, span.end) for span in some] for some in spans] == intervals(truth)


def test_a_pinned_moment_grows_to_the_frames_that_look_like_it():
    video, truth = performance([0, 1, 2, 3, 4, 5], [10, 50, 12, 18, 15, 15], seed=7)
    pinned = stepline.align_features(video, STEPS, pins={2: 55})
    assert intervals(pinned)[1] == intervals(truth)[1]


def test_rounding_does_not_change_the_spans():
    video, _ = performance(range(6), [20, 15, 30, 25, 20, 10], seed=8)
    plain = intervals(stepline.align_features(video + NOISE, STEPS))
    for seed in range(3):
        rounding = 1e-3 * np.random.default_rng(seed).normal(size=video.shape)
        assert intervals(stepline.align_features(video + NOISE + rounding, STEPS)) == plain
