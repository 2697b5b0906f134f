"""Moment-DETR's way of scoring (Lei et al., 2021), in which the unit is a step and not a span."""

import json
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from stepline._support.arrays import Floats
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.grounders.predictions import Prediction
from stepline.research.statistics import Tally
from stepline.timeline.metrics import IOU_TOLERANCE, Interval, pairwise_ious

# A start, an end and a confidence.
_Window: TypeAlias = tuple[float, float, float]

_MAX_WINDOWS = 10
_RECALL_THRESHOLDS = (0.5, 0.7)
_PRECISION_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
_REPORTED_PRECISION_THRESHOLDS = (0.5, 0.75)


class MomentQuery(NamedTuple):
    """A step that its video shows, with its `true` spans and the `predicted` ones, best first."""

    video: AnnotatedVideo
    text: str
    true: Sequence[Interval]
    predicted: list[_Window]


def moment_queries(
    video: AnnotatedVideo, predictions: Sequence[Prediction], truth: Sequence[Sequence[Interval]]
) -> list[MomentQuery]:
    """The convention has no absent steps, so those that the video leaves out are no queries."""
    queries = []
    for step, prediction, true in zip(video.steps, predictions, truth, strict=True):
        confidences = prediction.confidences.tolist()
        windows = [
            (start, end, confidence)
            for (start, end), confidence in zip(prediction.intervals(), confidences, strict=True)
        ]
        if true:
            # An empty window is a miss. Moment-DETR's script cannot read an empty list.
            predicted = windows[:_MAX_WINDOWS] or [(0.0, 0.0, 0.0)]
            queries.append(MomentQuery(video, step.text or f"step {step.number}", true, predicted))
    return queries


def tally_moments(queries: Sequence[MomentQuery]) -> Tally:
    """R@1 against each step's best-matching true span, and mean average precision."""
    best_ious, precisions = (
        np.zeros(len(queries)),
        np.zeros((len(queries), len(_PRECISION_THRESHOLDS))),
    )
    for row, query in enumerate(queries):
        windows = np.array(query.predicted)
        ious = pairwise_ious(windows[:, :2], np.array(query.true)) + IOU_TOLERANCE
        best_ious[row] = ious[0].max()
        by_confidence = ious[np.argsort(-windows[:, 2], kind="stable")]
        precisions[row] = [_average_precision(by_confidence, iou) for iou in _PRECISION_THRESHOLDS]
    scores = {f"moment_r1@{iou}": (best_ious >= iou).astype(float) for iou in _RECALL_THRESHOLDS}
    scores["moment_map"] = precisions.mean(axis=1)
    for iou in _REPORTED_PRECISION_THRESHOLDS:
        scores[f"moment_map@{iou}"] = precisions[:, _PRECISION_THRESHOLDS.index(iou)]
    return {name: (100.0 * values.sum(), len(queries)) for name, values in scores.items()}


def moment_files(queries: Sequence[MomentQuery]) -> tuple[str, str]:
    """The predictions and the truth, as the JSONL files that Moment-DETR's script compares."""
    predictions, truth = [], []
    for number, query in enumerate(queries):
        shared = {"qid": number, "query": query.text, "vid": query.video.id}
        predictions.append(json.dumps(shared | {"pred_relevant_windows": query.predicted}) + "\n")
        known = {"duration": query.video.duration_seconds, "relevant_windows": query.true}
        truth.append(json.dumps(shared | known) + "\n")
    return "".join(predictions), "".join(truth)


def _average_precision(ious: Floats, threshold: float) -> float:
    """Interpolated, from `ious` [N, S] of ranked windows with true spans, each found only once."""
    is_free, is_hit = np.ones(ious.shape[1], bool), np.zeros(len(ious), bool)
    for rank, row in enumerate(ious):
        if (free_ious := row * is_free).max() >= threshold:
            is_free[free_ious.argmax()], is_hit[rank] = False, True
    precisions = is_hit.cumsum() / np.arange(1, len(ious) + 1)
    best_from_here = np.maximum.accumulate(precisions[::-1])[::-1]
    return float(best_from_here[is_hit].sum() / ious.shape[1])
