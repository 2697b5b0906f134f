"""Drafted steps against the true ones.

python -m benchmarks.drafting DATA -o WORK

DATA is described in docs/benchmarks.md. A drafted step matches a true one at an IoU of 0.5, and
each matches at most one. F1 is over all steps of a set together.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from statistics import mean

import numpy as np
from scipy.optimize import linear_sum_assignment

import stepline
from benchmarks.tables import print_table
from stepline._support.progress import progress_bar
from stepline.research.cvspp.metrics import iou
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans
from tools.default_model.narration import read_narration
from tools.procedures import procedures, video_of, washes_in
from tools.verifier.libraries import Blind, blank_video


def match_count(drafted: Sequence[Interval], true: Sequence[Interval]) -> int:
    are_matches = np.array([[iou(one, other) >= 0.5 for other in true] for one in drafted])
    return int(are_matches[linear_sum_assignment(are_matches, maximize=True)].sum())


def f1(pairs: Sequence[tuple[Sequence[Interval], Sequence[Interval]]]) -> float:
    counts = sum(len(drafted) + len(true) for drafted, true in pairs)
    return 200 * sum(match_count(*pair) for pair in pairs) / counts


def equal_parts(seconds: float) -> list[Interval]:
    """Eight, of the middle 80%."""
    edges = np.linspace(0.1, 0.9, 9) * seconds
    return list(pairwise(edges))


def row(name: str, videos: dict[Path, Path], **options: object) -> list[object]:
    """`videos` are the files by their folders, which hold the truth."""
    drafts, equals, worded = [], [], []
    with progress_bar(name, len(videos)) as report:
        for folder, video in videos.items():
            true = [span for spans in read_true_spans(folder / "truth.json") for span in spans]
            timeline = stepline.draft(video, progress=False, **options)
            drafts.append(([(step.start, step.end) for step in timeline], true))
            seconds = json.loads((folder / "truth.json").read_bytes())["duration"]
            equals.append((equal_parts(seconds), true))
            worded += [step.text is not None for step in timeline]
            report(len(drafts))
    counts = (mean(len(pair[side]) for pair in drafts) * 1.0 for side in (0, 1))
    by_video = mean(f1([pair]) for pair in drafts)
    return [name, len(videos), f1(drafts), by_video, f1(equals), *counts, 100.0 * mean(worded)]


def rows(data: Path, work: Path, only: str | None) -> Iterator[list[object]]:
    if only != "pictures":
        videos = {
            folder: blank_video(read_narration(folder, {}), work / "videos").video.path
            for folder in sorted((data / "narration/val").iterdir())
        }
        yield row("narration/val", videos, encoders=[Blind()])
    if only != "narration":
        folders = [procedure for procedure, _ in procedures(data / "videos")]
        for name, some in groupby(sorted(folders), key=lambda folder: folder.parent.name):
            yield row(name, {folder: video_of(folder) for folder in some})
        yield row("station", {folder: video_of(folder) for folder in washes_in(data)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-o", "--output", type=Path, required=True, help="where blank videos go")
    parser.add_argument("--only", choices=["narration", "pictures"])
    arguments = parser.parse_args()
    header = ["set", "videos", "F1", "mean F1 of videos", "eight equal parts", "steps drafted"]
    found = list(rows(arguments.data, arguments.output, arguments.only))
    print_table([*header, "true steps", "with a text, %"], found)


if __name__ == "__main__":
    main()
