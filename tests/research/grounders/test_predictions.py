import numpy as np
import pytest

from stepline import Step, Video
from stepline.research.grounders.dense_decoder import StepPriors, decode_jointly
from stepline.research.grounders.predictions import predicted_timeline, rank_predictions
from tests.support.making import intervals

SPANS = np.array([[[-0.1, 0.2], [0.1, 0.3], [0.5, 1.2]]])


@pytest.mark.parametrize(
    ("probabilities", "counts_spans", "status", "expected"),
    [
        ([0.6, 0.9, 0.7], True, "found", [(10, 30), (50, 99)]),
        ([0.3, 0.1, 0.2], True, "uncertain", [(0, 20)]),
        ([0.1, 0.05, 0.05], True, "absent", []),
        ([0.1, 0.05, 0.05], False, "uncertain", [(0, 20)]),
        ([0.6, 0.9, 0.7], False, "found", [(10, 30)]),
    ],
)
def test_a_step_has_several_spans_or_none(probabilities, counts_spans, status, expected):
    [prediction] = rank_predictions(SPANS, np.array([probabilities]), counts_spans)
    timeline = predicted_timeline(
        Video(duration=99), [Step(number=1)], [prediction.in_seconds(100, 99)]
    )
    assert timeline.steps[0].status == status
    assert intervals(timeline) == [expected]


def test_a_span_wholly_outside_still_makes_a_timeline():
    [prediction] = rank_predictions(np.array([[[1.0, 1.0]]]), np.ones((1, 1)), False)
    timeline = predicted_timeline(
        Video(duration=5), [Step(number=1)], [prediction.in_seconds(6, 5)]
    )
    assert intervals(timeline) == [[(4.9995, 5)]]


def twins(priors):
    """The spans of steps 2 and 3, which look alike and fill the middle of the video."""
    probabilities = np.full((5, 50), 0.01)
    probabilities[1, :10], probabilities[2:4, 10:40], probabilities[4, 40:] = 0.96, 0.485, 0.96
    return [
        prediction.spans[0]
        for prediction in decode_jointly(np.log(probabilities), np.zeros(50), priors)[1:3]
    ]


def test_learnt_priors_decide_between_steps_that_look_alike():
    second, third = twins(None)
    assert second.mean() < third.mean()
    third_then_second = np.eye(4)[[2, 3, 1, 0]]
    second, third = twins(StepPriors(np.array([0.8, 1.9, 0.5, 0.8]), third_then_second))
    assert np.diff(second) > 2 * np.diff(third)
    assert second.mean() > third.mean()
