"""Alignment of real videos with the default settings, beside three baselines and without each cue.

python -m benchmarks.videos FOLDER

FOLDER holds SET/PROCEDURE/video.* with a truth.json, which is also the manual: reading it as one
takes each step's text and picture and ignores its spans. `--satsumas FOLDER` adds the IKEA video
there (video.mp4 and manual.pdf), against the model-labelled times of satsumas.json.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from scenedetect import AdaptiveDetector, detect

from benchmarks.outcomes import Outcome, outcomes, print_doubt
from benchmarks.tables import print_table
from stepline import Cue, Timeline, Video, read_manual
from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS, Quality
from stepline.alignment.evidence import Evidence
from stepline.alignment.inference import decode, resemblance
from stepline.alignment.models import Models
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.research.grounders import baselines
from stepline.timeline.metrics import Score, best_intervals, span_ious
from stepline.timeline.scoring import read_true_spans

# In these sets every boundary is a hard cut, which flatters any method that finds cuts.
JOINED_CLIPS = {"gabriel", "open-ephys", "scratch", "slimevr"}
METHODS = ("even split", "each step alone", "shots in order", "stepline")
LEFT_OUT = {
    "without pictures": Cue.PICTURE,
    "without text": Cue.TEXT,
    "without change": Cue.CHANGE,
    "without screen text": Cue.SCREEN_TEXT,
    "without cuts and pauses": Cue.CUTS,
}


class Result(NamedTuple):
    set_name: str
    is_tuning: bool
    timeline: Timeline
    steps: list[Outcome]
    ious: dict[str, list[float]]


def procedures(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each procedure, and whether settings were chosen on it: every second one of a set."""
    for set_folder in sorted(path for path in folder.iterdir() if path.is_dir()):
        for index, truth in enumerate(sorted(set_folder.glob("*/truth.json"))):
            yield truth.parent, index % 2 == 1


def video_of(procedure: Path) -> Path:
    return next(procedure.glob("video.*")).resolve()


@cache
def _models(quality: Quality) -> Models:
    return Models(None, quality, "auto", Cache.open())


@cache
def aligner_of(manual: Path, quality: Quality = "balanced") -> ZeroShotAligner:
    """As `align` makes it, but all share their loaded models."""
    return ZeroShotAligner(read_manual(manual), _models(quality))


def without(evidence: Evidence, cue: Cue) -> Evidence:
    """A view that is left out is blank, so that a manual with nothing else can still be placed."""
    bins = evidence.bins
    if cue is Cue.CUTS:
        bins = replace(bins, cut_strengths=0 * bins.edges, stillness=0 * bins.edges)
    views = [view for view in evidence.views if view.cue is not cue]
    blank = evidence.views[0]._replace(bin_rows=0 * evidence.views[0].bin_rows)
    mentions = [mention for mention in evidence.mentions if mention.cue is not cue]
    return replace(evidence, bins=bins, views=views or [blank], mentions=mentions)


def measure(
    video: Path, manual: Path, truth_file: Path, set_name: str, is_tuning: bool, quality: Quality
) -> Result:
    print(video, file=sys.stderr)
    aligner, truth = aligner_of(manual, quality), read_true_spans(truth_file)
    timeline, evidence = aligner.align(video).timeline, aligner.gather_evidence(aligner.scan(video))
    seconds = timeline.video.duration
    shots = detect(str(video), AdaptiveDetector(), backend="pyav")
    methods = (
        baselines.even_split(seconds, len(truth)),
        baselines.each_step_alone(resemblance(evidence), evidence.bins.edges),
        baselines.shots_in_order([start.seconds for start, _ in shots[1:]], seconds, len(truth)),
        best_intervals(timeline),
    )
    predictions = dict(zip(METHODS, methods, strict=True))
    for name, cue in LEFT_OUT.items():
        lesser = decode(without(evidence, cue), {}).timeline(
            Video(duration=seconds), timeline.steps
        )
        predictions[name] = best_intervals(lesser)
    ious = {name: span_ious(best, truth) for name, best in predictions.items()}
    return Result(set_name, is_tuning, timeline, outcomes(timeline, truth), ious)


def mean_over_sets(results: Sequence[Result], method: str) -> float:
    """Of mIoU. Spans are pooled within a set."""
    return mean(
        Score.from_ious(
            [iou for result in results if result.set_name == name for iou in result.ious[method]]
        ).miou
        for name in {result.set_name for result in results}
    )


def print_accuracy(groups: dict[str, list[Result]]) -> None:
    for methods in (METHODS, ("stepline", *LEFT_OUT)):
        rows = [
            [name, len(group), *(mean_over_sets(group, method) for method in methods)]
            for name, group in groups.items()
            if group
        ]
        print_table(["mIoU", "videos", *methods], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out ones alone")
    parser.add_argument("--satsumas", type=Path, metavar="FOLDER")
    parser.add_argument("--quality", choices=EFFORTS, default="balanced")
    arguments = parser.parse_args()
    results = [
        measure(
            video_of(procedure),
            *[procedure / "truth.json"] * 2,
            procedure.parent.name,
            is_tuning,
            arguments.quality,
        )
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
    if folder := arguments.satsumas:
        files = (
            folder / "video.mp4",
            folder / "manual.pdf",
            Path(__file__).with_name("satsumas.json"),
        )
        groups["satsumas"] = [measure(*files, "satsumas", False, arguments.quality)]
    print_accuracy(groups)
    parts = {
        name.removeprefix("mean, "): group
        for name, group in groups.items()
        if name.endswith(("videos", "all"))
    }
    print_doubt(
        {
            name: [step for result in part for step in result.steps]
            for name, part in parts.items()
            if part
        }
    )
    warned = sum(result.timeline.mismatch for result in results)
    print(f"{warned} of {len(results)} were told that their manual does not seem to match.")


if __name__ == "__main__":
    main()
