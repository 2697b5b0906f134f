"""Alignment of real videos with the default settings, beside three baselines.

python -m benchmarks.videos FOLDER

FOLDER holds SET/PROCEDURE/video.* with a truth.json, which is also the manual: reading it as one
takes each step's text and picture and ignores its spans.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from scenedetect import AdaptiveDetector, detect

from benchmarks.tables import print_table
from stepline import Status, Timeline
from stepline._pipeline import run_alignment
from stepline.grounding import baselines
from stepline.grounding.metrics import Interval, Score, best_intervals, span_ious
from stepline.grounding.scoring import read_true_spans

# In these sets every boundary is a hard cut, which flatters any method that finds cuts.
JOINED_CLIPS = {"gabriel", "open-ephys", "scratch", "slimevr"}
METHODS = ("even split", "each step alone", "shots in order", "stepline")


class Result(NamedTuple):
    set_name: str
    is_tuning: bool
    timeline: Timeline
    truth: list[list[Interval]]
    ious: dict[str, list[float]]


def procedures(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each procedure, and whether settings were chosen on it: every second one of a set."""
    for set_folder in sorted(path for path in folder.iterdir() if path.is_dir()):
        for index, truth in enumerate(sorted(set_folder.glob("*/truth.json"))):
            yield truth.parent, index % 2 == 1


def measure(procedure: Path, is_tuning: bool) -> Result:
    print(procedure, file=sys.stderr)
    video, truth = next(procedure.glob("video.*")), read_true_spans(procedure / "truth.json")
    alignment = run_alignment(video, procedure / "truth.json")
    seconds = alignment.timeline.video.duration
    shots = detect(str(video), AdaptiveDetector(), backend="pyav")
    predictions = (
        baselines.even_split(seconds, len(truth)),
        baselines.each_step_alone(alignment.evidence, alignment.cells.edges),
        baselines.shots_in_order([start.seconds for start, _ in shots[1:]], seconds, len(truth)),
        best_intervals(alignment.timeline),
    )
    ious = {name: span_ious(best, truth) for name, best in zip(METHODS, predictions, strict=True)}
    return Result(procedure.parent.name, is_tuning, alignment.timeline, truth, ious)


def mean_over_sets(results: Sequence[Result]) -> list[float]:
    """Each method's mIoU, then stepline's R@1 at 0.5. Spans are pooled within a set."""
    rows = []
    for name in {result.set_name for result in results}:
        own = [result for result in results if result.set_name == name]
        scores = [Score.from_ious([iou for r in own for iou in r.ious[m]]) for m in METHODS]
        rows.append([*(score.miou for score in scores), scores[-1].r1_at_05])
    return [mean(column) for column in zip(*rows, strict=True)]


def print_statuses(results: Sequence[Result]) -> None:
    rows = []
    for status in Status:
        steps = [
            (best, true)
            for result in results
            for step, best, true in zip(
                result.timeline.steps, best_intervals(result.timeline), result.truth, strict=True
            )
            if step.status is status
        ]
        right = sum(max(span_ious([best], [true]), default=0) >= 0.5 for best, true in steps)
        rows.append([status, len(steps), right, sum(not true for _, true in steps)])
    print_table(["status", "steps", "right at IoU 0.5", "not shown in the video"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out ones alone")
    arguments = parser.parse_args()
    results = [
        measure(procedure, is_tuning)
        for procedure, is_tuning in procedures(arguments.folder)
        if is_tuning or not arguments.tuning_only
    ]
    names = sorted({result.set_name for result in results})
    groups = {name: [result for result in results if result.set_name == name] for name in names}
    groups |= {
        "mean, joined clips": [r for r in results if r.set_name in JOINED_CLIPS],
        "mean, published times": [r for r in results if r.set_name not in JOINED_CLIPS],
        "mean, tuning videos": [r for r in results if r.is_tuning],
        "mean, held-out videos": [r for r in results if not r.is_tuning],
        "mean, all": results,
    }
    print_table(
        ["mIoU", "videos", *METHODS, "stepline R@1 0.5"],
        [[name, len(group), *mean_over_sets(group)] for name, group in groups.items() if group],
    )
    print_statuses(results)


if __name__ == "__main__":
    main()
