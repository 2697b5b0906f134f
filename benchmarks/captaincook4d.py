"""CaptainCook4D's one-picture protocol, through `align_features`.

python -m benchmarks.captaincook4d FOLDER

Each video is aligned once for every reference video of its recipe. A step is the reference's
feature row at the middle of that step's last span.

FOLDER holds the data set's annotations/, features/RECORDING_360p_224.mp4_1s_1s.npz, manuals.json
({recipe: [step descriptions in a fixed order]}) and references.json ({recipe: [recordings]}).
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stepline
from benchmarks.tables import print_table
from stepline._arrays import Floats
from stepline._progress import progress_bar
from stepline.datasets.captaincook4d import read_captaincook4d
from stepline.datasets.folder import DataFolder
from stepline.datasets.released import ReleasedFeatures
from stepline.datasets.sources import SOURCES
from stepline.grounding import baselines
from stepline.grounding.evidence import standard_similarities
from stepline.grounding.metrics import Interval, Score, best_intervals, span_ious


class Pair(NamedTuple):
    split: str
    video_rows: Floats
    step_rows: Floats
    truth: Sequence[Sequence[Interval]]


def read_pairs(folder: Path, splits: Sequence[str]) -> Iterator[Pair]:
    files = DataFolder(folder)
    videos = {video.id: video for video in read_captaincook4d(files)}
    features, [location] = ReleasedFeatures(files), SOURCES["captaincook4d"].layouts[0].video
    references = json.loads(files.require("references.json").read_bytes())
    for video in videos.values():
        if video.split in splits and features.path(location, video):
            rows = features.read(location, video).rows
            for reference in (
                videos[name] for name in references[video.manual_id] if name != video.id
            ):
                middles = [int(sum(max(spans)) / 2) for spans in reference.spans]
                step_rows = features.read(location, reference).rows.take(
                    middles, axis=0, mode="clip"
                )
                yield Pair(video.split, rows, step_rows, video.spans)


def best_spans(pair: Pair) -> dict[str, Sequence[Interval | None]]:
    seconds = len(pair.video_rows)
    similarities = standard_similarities(pair.step_rows, pair.video_rows)
    timeline = stepline.align_features(pair.video_rows, pair.step_rows)
    return {
        "even split": baselines.even_split(seconds, len(pair.step_rows)),
        "each step alone": baselines.each_step_alone(similarities, np.arange(seconds + 1.0)),
        "stepline": best_intervals(timeline),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="use the training videos")
    arguments = parser.parse_args()
    splits = ["train"] if arguments.tuning_only else ["val", "test"]
    pairs = list(read_pairs(arguments.folder, splits))

    ious: dict[tuple[str, str], list[float]] = {}
    with progress_bar(f"Aligning {len(pairs)} pairs", len(pairs)) as report:
        for done, pair in enumerate(pairs, 1):
            for method, spans in best_spans(pair).items():
                for part in {pair.split, " + ".join(splits)}:
                    ious.setdefault((part, method), []).extend(span_ious(spans, pair.truth))
            report(done)
    print_table(
        ["videos", "method", "R@1 0.3", "R@1 0.5", "R@1 0.7", "mIoU", "true spans"],
        [[*key, *Score.from_ious(ious[key]).as_dict().values()] for key in sorted(ious)],
    )


if __name__ == "__main__":
    main()
