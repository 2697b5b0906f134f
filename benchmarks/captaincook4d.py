"""CaptainCook4D's one-picture protocol, through `align_features`.

python -m benchmarks.captaincook4d FOLDER

Each video is aligned once for every reference video of its recipe. A step is the reference's
feature row at the middle of that step's last span.

FOLDER holds the data set's annotations/, features/RECORDING_360p_224.mp4_1s_1s.npz, manuals.json
({recipe: [step descriptions in a fixed order]}) and references.json ({recipe: [recordings]}).
"""

import argparse
import difflib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stepline
from benchmarks.tables import print_table
from stepline._arrays import Floats
from stepline._progress import progress_bar
from stepline.grounding import baselines
from stepline.grounding.evidence import standard_similarities
from stepline.grounding.metrics import Interval, Score, best_intervals, span_ious

TrueSpans = list[list[Interval]]


class Pair(NamedTuple):
    split: str
    video_rows: Floats
    step_rows: Floats
    truth: TrueSpans


def read_pairs(folder: Path, splits: Sequence[str]) -> Iterator[Pair]:
    def read(name: str) -> dict:
        return json.loads((folder / name).read_bytes())

    def feature_file(recording: str) -> Path:
        return folder / "features" / f"{recording}_360p_224.mp4_1s_1s.npz"

    def rows(recording: str) -> Floats:
        with np.load(feature_file(recording)) as file:
            return file["features"].astype(np.float32)

    annotations = read("annotations/annotation_json/complete_step_annotations.json")
    recordings = read("annotations/data_splits/recordings_data_split_combined.json")
    manuals, references = read("manuals.json"), read("references.json")
    for split in splits:
        for recording in recordings[split]:
            if not feature_file(recording).exists():
                continue
            recipe = annotations[recording]["activity_name"]
            truth = true_spans(annotations[recording], manuals[recipe])
            for reference in references[recipe]:
                if reference != recording:
                    shown = true_spans(annotations[reference], manuals[recipe])
                    middles = [int(sum(max(spans)) / 2) for spans in shown]
                    step_rows = rows(reference).take(middles, axis=0, mode="clip")
                    yield Pair(split, rows(recording), step_rows, truth)


def true_spans(annotation: dict, manual: list[str]) -> TrueSpans:
    """Spans in the manual's order. The annotations' own order would give the answer away."""
    spans: TrueSpans = [[] for _ in manual]
    for step in annotation["steps"]:
        if step["start_time"] >= 0:
            [nearest] = difflib.get_close_matches(step["description"], manual, n=1)
            spans[manual.index(nearest)].append((step["start_time"], step["end_time"]))
    return spans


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
