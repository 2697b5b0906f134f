"""Finds the problems of a data set before training."""

import logging
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from stepline._support.progress import counted
from stepline.errors import InputError
from stepline.research.datasets.annotated import SPLITS, AnnotatedVideo, Split
from stepline.research.datasets.examples import SPLITS_NEEDED, Survey, no_usable_video
from stepline.research.datasets.loading import DataSet

_logger = logging.getLogger(__name__)

# Durations are often rounded to whole seconds, and extractors drop the last, short clip.
_ROUNDING_SECONDS = 1.0
_LENGTH_TOLERANCE_ROWS = 2
_LENGTH_TOLERANCE_SHARE = 0.02


class Problem(StrEnum):
    """The kinds of finding."""

    MISSING_FEATURES = "missing_features"
    WRONG_LENGTH = "wrong_length"
    SPAN_OUTSIDE = "span_outside"
    TWO_SPLITS = "two_splits"

    def heading(self, count: int) -> str:
        """A line that says how many videos have it."""
        phrase = {
            Problem.MISSING_FEATURES: "without features",
            Problem.WRONG_LENGTH: "whose rows x stride is not the duration",
            Problem.SPAN_OUTSIDE: "with a span outside the video",
            Problem.TWO_SPLITS: "in two splits",
        }[self]
        return f"{counted(count, 'video')} {phrase}"


class Finding(NamedTuple):
    """A problem of the video with the id `video`."""

    problem: Problem
    video: str
    detail: str


class SplitCounts(NamedTuple):
    """`usable` videos have features, or the files to make them from."""

    videos: int
    usable: int
    spans: int
    absent_steps: int
    repeated_steps: int


@dataclass(frozen=True)
class Report:
    """The result of `stepline data check`. `obstacle` is the error that would stop training."""

    splits: dict[Split, SplitCounts]
    video_ids: dict[Split, list[str]]
    findings: dict[Problem, list[Finding]]
    obstacle: InputError | None

    def as_dict(self) -> dict[str, object]:
        """What `--json` prints."""
        return {
            "can_train": self.obstacle is None,
            "splits": {split: counts._asdict() for split, counts in self.splits.items()},
            "video_ids": self.video_ids,
            **{
                problem.value: [
                    {"video": finding.video, "detail": finding.detail} for finding in findings
                ]
                for problem, findings in self.findings.items()
            },
        }


def check_data_set(data_set: DataSet) -> Report:
    """Read the annotations and every feature file. Videos are opened, but not encoded."""
    survey = data_set.survey()
    findings = by_problem([*check_rows(survey), *check_annotations(data_set.videos)])
    splits, video_ids, obstacle = {}, {}, None
    for split in SPLITS:
        videos = [video for video in data_set.videos if video.split == split]
        video_ids[split] = [video.id for video in videos]
        usable = [video for video in videos if video.id not in survey.missing]
        counts = [len(spans) for video in videos for spans in video.spans]
        repeated = sum(count > 1 for count in counts)
        splits[split] = SplitCounts(
            len(videos), len(usable), sum(counts), counts.count(0), repeated
        )
        if split != "test" and not any(any(video.spans) for video in usable):
            cause = f"{no_usable_video(split)}, so training cannot start{SPLITS_NEEDED}"
            obstacle = obstacle or InputError(data_set.path, cause)
    return Report(splits, video_ids, findings, obstacle)


def check_annotations(videos: Sequence[AnnotatedVideo]) -> Iterator[Finding]:
    """Spans outside their video, and footage that is in two splits."""
    for video in videos:
        outside = [
            f"step {step.number} is at {start:g} to {end:g} s of {video.duration_seconds:g} s"
            for step, spans in zip(video.steps, video.spans, strict=True)
            for start, end in spans
            if not (0 <= start < min(end, video.duration_seconds))
            or end > video.duration_seconds + _ROUNDING_SECONDS
        ]
        if outside:
            yield Finding(Problem.SPAN_OUTSIDE, video.id, "; ".join(outside))
    by_footage = defaultdict(list)
    for video in videos:
        by_footage[video.video_id].append(video)
    for first, *others in by_footage.values():
        for other in others:
            if other.split != first.split:
                detail = f"it is in {other.split}, and as {first.id} in {first.split}"
                yield Finding(Problem.TWO_SPLITS, other.id, detail)


def check_rows(survey: Survey) -> Iterator[Finding]:
    """Videos without features, and features whose length does not fit their video."""
    for video_id, reason in survey.missing.items():
        yield Finding(Problem.MISSING_FEATURES, video_id, reason)
    stride, lengths = survey.seconds_per_row, survey.row_counts
    tolerance = _ROUNDING_SECONDS + _LENGTH_TOLERANCE_ROWS * stride
    wrong = [
        (video, rows)
        for video, rows in lengths
        if abs(rows * stride - video.duration_seconds)
        > max(tolerance, _LENGTH_TOLERANCE_SHARE * video.duration_seconds)
        and not (video.may_last_longer and rows * stride > video.duration_seconds)
    ]
    advice = ""
    if len(wrong) > len(lengths) / 2:
        usual_stride = statistics.median(video.duration_seconds / rows for video, rows in wrong)
        advice = f" (data.seconds_per_row may be {usual_stride:.4g})"
    for video, rows in wrong:
        detail = f"{rows:.0f} rows of {stride:g} s, but it lasts {video.duration_seconds:g} s"
        yield Finding(Problem.WRONG_LENGTH, video.id, detail + advice)


def by_problem(findings: Iterable[Finding]) -> dict[Problem, list[Finding]]:
    """The findings grouped by kind of problem. Every kind has a list, which may be empty."""
    grouped: dict[Problem, list[Finding]] = {problem: [] for problem in Problem}
    for finding in findings:
        grouped[finding.problem].append(finding)
    return grouped


def warn_of(findings: Iterable[Finding], data: Path) -> None:
    """One warning for each kind of problem, with its first case."""
    for problem, cases in by_problem(findings).items():
        if cases:
            count = problem.heading(len(cases))
            _logger.warning("%s: %s (%s: %s)", data, count, cases[0].video, cases[0].detail)
