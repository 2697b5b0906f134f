import json

import numpy as np
import pytest

import stepline
from stepline import AlignedStep, Span, Timeline, Video
from stepline.research.grounders import baselines


def timeline_of(*steps):
    return Timeline(
        video=Video(duration=100),
        steps=[
            AlignedStep(
                number=number,
                status="found" if spans else "absent",
                spans=[Span(start=start, end=end, confidence=sure) for start, end, sure in spans],
            )
            for number, spans in enumerate(steps, 1)
        ],
    )


def test_a_worked_case(tmp_path):
    timeline = timeline_of(
        [(0, 10, 0.9)],  # IoU 1
        [(50, 60, 0.2), (20, 30, 0.8)],  # Only the surer span counts: 0.5, and 0 for the repeat.
        [],  # A miss.
        [(70, 80, 0.9)],  # Not shown, so ignored.
        [(90, 94, 0.5)],  # 0.4
    )
    spans = [[[0, 10]], [[20, 40], [50, 60]], [[60, 70]], [], [[90, 100]]]
    (tmp_path / "truth.json").write_text(
        json.dumps({"steps": [{"spans": step_spans} for step_spans in spans]})
    )
    assert stepline.score(timeline, tmp_path / "truth.json").as_dict() == pytest.approx(
        {"r1@0.3": 60, "r1@0.5": 40, "r1@0.7": 20, "miou": 38, "true_spans": 5}
        | {"absent": 1, "called_absent": 1, "rightly_absent": 0}
    )


def test_absent_steps_are_counted():
    shown = [(0, 10, 1)]
    score = stepline.score(
        timeline_of(shown, [], [], [], shown), timeline_of(shown, shown, shown, [], [])
    )
    assert (score.absent_count, score.called_absent_count, score.rightly_absent_count) == (2, 3, 1)


def test_a_timeline_can_be_the_truth(tmp_path):
    timeline_of([(0, 10, 1)], [(10, 20, 1)]).save(tmp_path / "true.json")
    assert (
        stepline.score(timeline_of([(0, 5, 1)], [(10, 20, 1)]), tmp_path / "true.json").miou == 75
    )


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"spans": [[0, 1]]}] * 2, "the truth has 2 steps, but the timeline has 1"),
        ([{"spans": []}], "nothing to score"),
        ([{"spans": [[5, 2]]}], "steps #1, spans: expected 0 <= start < end"),
        ([{"text": "no times"}], "steps #1, spans: Field required"),
    ],
)
def test_a_truth_that_does_not_fit_is_refused(tmp_path, steps, message):
    (tmp_path / "truth.json").write_text(json.dumps({"steps": steps}))
    with pytest.raises(stepline.InputError, match=f"truth.json: .*{message}"):
        stepline.score(timeline_of([(0, 1, 1)]), tmp_path / "truth.json")


def test_baselines():
    assert baselines.even_split(9, 3) == [(0, 3), (3, 6), (6, 9)]
    assert baselines.shots_in_order([1, 2, 7], 9, 2) == [(0, 2), (2, 9)]
    assert baselines.shots_in_order([1], 9, 3) == baselines.even_split(9, 3)
    evidence = np.array([[3.0, 0, 2, 4, 1], [1, 1, 1, 1, 1]])
    assert baselines.each_step_alone(evidence, np.arange(6.0) * 2) == [(4, 8), (0, 10)]
