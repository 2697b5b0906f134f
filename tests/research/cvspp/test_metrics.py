import numpy as np
import pytest

from stepline.research.cvspp.cells import cut_cells
from stepline.research.cvspp.episodes import Candidate, Clip, Episode, Query, Role
from stepline.research.cvspp.floors import in_training_words, majority_plans, query_only_plans
from stepline.research.cvspp.metrics import Response, seen_percent, standing, summarise
from stepline.research.statistics import Estimate


def episode(plan="abc", query=("start", "goal"), footage="v"):
    roles = [Role.OTHER_TASK, Role.RIGHT, Role.OTHER_TASK, Role.OTHER_TASK]
    candidates = tuple(Candidate(Clip(str(index), 0, 99), role) for index, role in enumerate(roles))
    spans = ((10, 12), (15, 20), (12, 15))
    return Episode("id", "test", footage, "task", Query(*query), candidates, tuple(plan), spans)


def test_the_metrics_of_a_worked_case():
    responses = [
        Response((1, 0, 2, 3), (10, 15), tuple("abc")),
        Response((1, 0, 2, 3), (16, 20), tuple("abc")),
        Response((1, 0, 2, 3), (10, 16), tuple("acb")),
        Response((0, 2, 1, 3), (10, 20), tuple("abc")),
    ]
    figures = summarise([episode(footage=name) for name in "vvww"], responses)
    assert {name: estimate.value for name, estimate in figures.items()} == pytest.approx(
        {"r1": 75, "r2": 75, "r3": 100, "mrr": 250 / 3, "span_iou": 50, "macc": 250 / 3}
        | {"plan_sr": 75, "full_sr": 50, "full@0.3": 50, "full@0.5": 25}
    )
    assert figures["full_sr"].interval == (0, 100)


def test_span_iou_is_left_out_when_no_video_is_right():
    assert "span_iou" not in summarise([episode()], [Response((0, 1, 2, 3), (0, 1), tuple("abc"))])


def test_the_floors():
    training = [episode(plan, (plan[0], plan[-1])) for plan in ["abc", "adc", "adc", "xby", "xby"]]
    queries = [Query("a", "c"), Query("a", "y"), Query("x", "?"), Query("?", "?")]
    for given in (training, training[::-1]):
        assert majority_plans(given, queries) == [tuple("adc")] * 4
        assert query_only_plans(given, queries) == list(map(tuple, ["adc", "aby", "xby", "adc"]))
    assert seen_percent(training, [episode("abc", "ac"), episode("aec", "ac")]) == 50


def test_the_floor_reads_reworded_halves_as_the_nearest_in_training():
    training = [episode(query=query) for query in (("cold", "hot"), ("dry", "wet"))]
    places = {"cold": 1, "chilly": 2, "dry": 9, "hot": 3, "soaked": 6, "wet": 7}
    # As with a language model's vectors, all point much the same way.
    vectors = {text: np.array([100.0, place]) for text, place in places.items()}
    asked = [Query("chilly", "soaked"), Query("dry", "hot")]
    assert in_training_words(training, asked, vectors) == [("cold", "wet"), ("dry", "hot")]


def test_a_cells_standing():
    assert standing(Estimate(6, (4, 8)), 5, 10) == "floor-adjacent"
    assert standing(Estimate(60, (50, 70)), 5, 10) == "rankable"
    assert standing(Estimate(60, (50, 70)), 5, 95) == "memorisation risk"


def test_cells_are_means_and_a_short_clip_has_fewer():
    rows = np.arange(20, dtype=np.float32)[:, None]
    cells = cut_cells(rows, 0.5, Clip("v", 2, 10), 4)
    assert cells.rows[:, 0].tolist() == [5.5, 9.5, 13.5, 17.5]
    assert cells.nearest_span((3.9, 8.2)) == (1, 2)
    assert cells.seconds(1, 2) == (4, 8)
    assert cells.cells_at(np.array([0, 4.1, 99])).tolist() == [0, 1, 3]
    assert cut_cells(rows, 0.5, Clip("v", 0, 1), 4).rows[:, 0].tolist() == [0, 1]
    assert cut_cells(rows, 0.5, Clip("v", 30, 40), 4).rows[:, 0].tolist() == [19]
