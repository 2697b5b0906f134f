import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepline.drafting.narration import best_spans
from stepline.drafting.phrases import phrases_of, tidied
from stepline.drafting.signposts import announced_steps
from stepline.media.captions import Passage

WORDS = ["so", "now", "um,", "we're going to", "don't", "glue", "the", "back,", "and then", "门"]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("so now we're going to, um, glue the the back.", "Glue the back"),
        ("Okay, what I'm gonna do is just sand it", "Sand it"),
        ("Step two: hang the doors.", "Hang the doors"),
        ("next to the wall, drill a hole", "Next to the wall, drill a hole"),
        ("first coat goes on thin", "First coat goes on thin"),
        ("just one screw for now", "Just one screw for now"),
        ("Setzen Sie die Rückwand ein.", "Setzen Sie die Rückwand ein"),
        ("um die Ecke kleben", "Um die Ecke kleben"),
    ],
)
def test_tidying_drops_only_filler(said, expected):
    assert tidied(said) == expected


def test_a_warning_does_not_become_an_instruction():
    phrases = phrases_of("whatever you do, don't go and, you know, tighten the screws fully")
    assert phrases
    assert all("don't" in phrase.lower() for phrase in phrases if "ighten" in phrase)


@given(st.lists(st.sampled_from(WORDS), max_size=40).map(" ".join))
def test_a_phrase_has_only_words_that_were_said_and_in_their_order(sentence):
    for phrase in phrases_of(sentence):
        said = iter(re.findall(r"\w+", sentence))
        assert all(word in said for word in re.findall(r"\w+", phrase.lower()))


def test_the_best_spans_are_disjoint_and_beat_the_greedy_choice():
    gains = np.full((5, 3), -1.0)
    gains[1, 2], gains[0, 1], gains[2, 1], gains[4, 2] = 3, 2, 2, 9
    assert best_spans(gains) == [(0, 2), (2, 4)]


def test_counted_steps_are_taken_in_order_and_references_are_not():
    texts = ["Hello.", "Step one is the base.", "Unlike step four, it is easy.", "Now step two."]
    said = [Passage(10 * at, 10 * at + 5, text) for at, text in enumerate(texts)]
    said += [Passage(40, 45, "As in step one."), Passage(50, 55, "The third step is the lid.")]
    assert [step[:2] for step in announced_steps(said, 60)] == [(10, 30), (30, 50), (50, 60)]
    assert announced_steps(said[:3], 60) == []


def test_a_sentence_without_clauses_is_cut_between_words():
    words = " polyurethane countersunk"
    assert phrases_of(f"Glue{words * 6}") == [f"Glue{words * 4} polyurethane…"]
