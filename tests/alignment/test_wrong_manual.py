"""The wrong-manual check, on vectors that are made of the default encoder's topics."""

from dataclasses import replace

import numpy as np
import pytest

from stepline import Cue, Step, Video
from stepline._support.arrays import unit_rows
from stepline.alignment.arrays import array_evidence
from stepline.alignment.decoding.pins import Pin
from stepline.alignment.evidence import Mentions
from stepline.alignment.inference import decode
from stepline.features.encoders.topics import topic_rows

TOPICS = unit_rows(topic_rows() - topic_rows().mean(axis=0))
STEPS = unit_rows(np.random.default_rng(0).normal(size=(6, TOPICS.shape[1])))
RIGHT, WRONG = 0, int((TOPICS @ TOPICS[0]).argmin())


def evidence_for(topic, has_default_encoders=True):
    """Whatever the manual's topic, its steps can be told apart in the video."""
    video = STEPS.repeat(20, axis=0) + 2 * TOPICS[RIGHT]
    evidence = array_evidence(video, STEPS + 2 * TOPICS[topic])
    return replace(evidence, has_default_encoders=has_default_encoders)


def outcome(evidence, pins=None):
    steps = [Step(number=number) for number in range(1, 7)]
    timeline = decode(evidence, pins or {}).timeline(Video(duration=120), steps)
    return timeline.mismatch, {step.status for step in timeline}


def test_the_right_manual_is_found_without_a_warning():
    assert outcome(evidence_for(RIGHT)) == (False, {"found"})


def test_a_manual_of_another_subject_finds_nothing():
    assert outcome(evidence_for(WRONG)) == (True, {"uncertain"})


def test_with_other_encoders_nothing_can_be_said():
    assert not outcome(evidence_for(WRONG, has_default_encoders=False))[0]


def test_a_pin_overrules_the_warning():
    assert not outcome(evidence_for(WRONG), {0: Pin(moments=(5,))})[0]
    assert outcome(evidence_for(WRONG), {0: Pin()})[0]


@pytest.mark.parametrize(("topic", "meaning"), [(WRONG, 0.9), (RIGHT, 0.1)])
def test_one_cue_in_favour_is_enough(topic, meaning):
    times = 20 * np.arange(6)[:, None] + [0.0, 5]
    said = Mentions(Cue.SPEECH, times, meaning * np.eye(6), np.zeros((6, 6)))
    assert outcome(replace(evidence_for(topic), mentions=[said])) == (False, {"found"})
