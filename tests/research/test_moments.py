import json

import numpy as np
import pytest

from stepline import Step
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.grounders.predictions import Prediction
from stepline.research.moments import moment_files, moment_queries, tally_moments


def queries(*steps):
    """Each step is its predicted (start, end, confidence) and its true spans."""
    truth = [true for _, true in steps]
    manual = [Step(number=n, text=f'say "{n}"') for n in range(1, len(steps) + 1)]
    rows = [np.array(windows, float).reshape(-1, 3) for windows, _ in steps]
    predictions = [Prediction(windows[:, :2], windows[:, 2], 1) for windows in rows]
    video = AnnotatedVideo("v", "v", "m", "test", 100.0, manual, truth)
    return moment_queries(video, predictions, truth)


def figures(*steps):
    return {name: total / count for name, (total, count) in tally_moments(queries(*steps)).items()}


def test_a_step_counts_once_against_its_best_matching_span():
    repeated = ([(50, 56, 0.9)], [(0, 10), (50, 60)])
    assert figures(repeated, ([], [(0, 5)]), ([(0, 5, 1)], [])) == pytest.approx(
        {"moment_r1@0.5": 50, "moment_r1@0.7": 0}
        # One of two spans, at the thresholds 0.5, 0.55 and 0.6, for one of two steps.
        | {"moment_map": 7.5, "moment_map@0.5": 25, "moment_map@0.75": 0}
    )


@pytest.mark.parametrize(
    ("windows", "precision"),
    [
        ([(0, 10, 0.9), (50, 60, 0.8)], 1),
        ([(0, 10, 0.9), (0, 10, 0.8), (50, 60, 0.7)], (1 + 2 / 3) / 2),
        ([(20, 30, 0.9), (0, 10, 0.8), (50, 60, 0.7)], 2 / 3),
        ([(0, 10, 0.9), (20, 30, 0.1), (50, 60, 0.7)], 1),
        ([*[(20, 30, 0.9)] * 10, (0, 10, 0.5)], 0),
    ],
    ids=["right", "found twice", "interpolated", "by confidence", "only ten"],
)
def test_average_precision(windows, precision):
    assert figures((windows, [(0, 10), (50, 60)]))["moment_map"] == pytest.approx(100 * precision)


def test_the_files_pair_up_by_query():
    files = moment_files(queries(([(1, 2, 0.5)], [(1, 3)]), ([], []), ([], [(4, 5)])))
    predicted, true = ([json.loads(line) for line in text.splitlines()] for text in files)
    names = [{"qid": 0, "query": 'say "1"', "vid": "v"}, {"qid": 1, "query": 'say "3"', "vid": "v"}]
    assert predicted == [
        names[0] | {"pred_relevant_windows": [[1, 2, 0.5]]},
        names[1] | {"pred_relevant_windows": [[0, 0, 0]]},
    ]
    assert true[1] == names[1] | {"duration": 100, "relevant_windows": [[4, 5]]}
