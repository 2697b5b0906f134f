"""What became of each case, and the figures of many."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from benchmarks.alignment.cases import Case
from benchmarks.alignment.unmet import Unmet
from stepline import Status, Step, Timeline, Video
from stepline.alignment.cues.similarity import resemblance
from stepline.alignment.decoding.pins import Pins
from stepline.research.grounders import baselines
from stepline.timeline.metrics import Score, best_intervals, span_ious

BASELINES = ("even split", "shots in order", "each step alone")
OURS = "stepline"

_RESAMPLINGS, _CALIBRATION_BINS = 2000, 10


class Result(NamedTuple):
    """`ious` has one for each true span, by method."""

    case: Case
    timeline: Timeline
    cycle_count: int
    ious: dict[str, list[float]]


def measure(case: Case, models: Unmet, pins: Pins | None = None) -> Result:
    edges, count = case.evidence.bins.edges, len(case.truth)
    _, cycles = models.search.sample_and_divide(lambda _: case.evidence, edges[-1])
    decoding = models.decode(case.evidence, pins or {}, cycles)
    steps = [Step(number=number) for number in range(1, count + 1)]
    timeline = decoding.timeline(Video(duration=edges[-1]), steps)
    methods = (
        baselines.even_split(edges[-1], count),
        baselines.shots_in_order(case.cut_times, edges[-1], count),
        baselines.each_step_alone(_plain_evidence(case), edges),
        best_intervals(timeline),
    )
    ious = (span_ious(spans, case.truth) for spans in methods)
    return Result(
        case, timeline, len(decoding.cycles), dict(zip([*BASELINES, OURS], ious, strict=True))
    )


def mean_score(results: Sequence[Result], method: str = OURS) -> tuple[float, float]:
    """mIoU and R@1 at 0.5. Spans are pooled within a row, and the mean is over rows."""
    pooled = defaultdict(list)
    for result in results:
        pooled[result.case.row] += result.ious[method]
    scores = map(Score.from_ious, pooled.values())
    return tuple(np.mean([(score.miou, score.r1_at_05) for score in scores], axis=0).tolist())


def interval(results: Sequence[Result]) -> str:
    """The middle 95% of the mIoU, when each row's videos are drawn again with replacement."""
    sums: dict[str, dict[str, np.ndarray]] = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    for case, _, _, ious in results:
        sums[case.row][case.video] += (sum(ious[OURS]), len(ious[OURS]))
    if max(map(len, sums.values())) < 2:
        return ""
    random, means = np.random.default_rng(0), []
    for videos in sums.values():
        drawn = random.choice(list(videos.values()), (_RESAMPLINGS, len(videos))).sum(axis=1)
        means.append(100 * drawn[:, 0] / drawn[:, 1])
    return "{:.0f} to {:.0f}".format(*np.quantile(np.mean(means, axis=0), [0.025, 0.975]))


def doubt(results: Sequence[Result]) -> list[object]:
    """The cells of a row under DOUBT_HEADER. A step is right if it meets a true span at IoU 0.5."""
    steps = [pair for one in results for pair in zip(one.timeline, one.case.truth, strict=True)]
    placed = [(step.spans[0], true) for step, true in steps if step.spans]
    confidences = np.array([span.confidence for span, _ in placed])
    ious = (max(span_ious([(span.start, span.end)], [true]), default=0) for span, true in placed)
    is_right, is_found = np.fromiter(ious, float) >= 0.5, confidences >= 0.5
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins)
    hits = is_right.sum()
    wins = rankdata(confidences) @ is_right - hits * (hits + 1) / 2
    skipped = [step.status for step, true in steps if not true]
    return [
        len(steps),
        f"{error:.3f}",
        f"{wins / max(hits * (len(is_right) - hits), 1):.2f}",
        100.0 * is_found.sum() / len(steps),
        100.0 * (is_found & is_right).sum() / max(is_found.sum(), 1),
        " / ".join(str(skipped.count(status)) for status in Status),
        sum(bool(true) and not step.spans for step, true in steps),
    ]


DOUBT_HEADER = [
    "steps",
    "calibration error",
    "AUROC",
    "`found`, %",
    "of those right, %",
    "not shown: found / uncertain / absent",
    "shown, but `absent`",
]


def _plain_evidence(case: Case) -> np.ndarray:
    """[M, T] by a trained run, else by the meaning of speech, else by pictures and sentences."""
    evidence = case.evidence
    if evidence.proposals:
        return evidence.proposals.shares.T
    for said in (mentions for mentions in evidence.mentions if mentions.cue == "speech"):
        heard = np.searchsorted(said.times[1:, 0], evidence.bins.sample_times)
        return (said.meanings - said.meanings.mean(axis=0))[heard].T
    return resemblance(evidence)
