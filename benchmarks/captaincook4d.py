"""CaptainCook4D on unseen recipes: one picture a step, one example video, and three pins.

python -m benchmarks.captaincook4d FOLDER -o WORK

The shipped model was trained on all eight recipes. So this trains three more models in WORK, each
without a third of the recipes, and scores each on the validation and test videos of that third.

Each video is aligned once for every reference video of its recipe. A step is the reference's
feature row at the middle of that step's last span. The example is the reference with its spans. A
pin is the true spans of the step that the last run asked for.

FOLDER holds the data set's annotations/, features/RECORDING_360p_224.mp4_1s_1s.npz, manuals.json
({recipe: [step descriptions in a fixed order]}) and references.json ({recipe: [recordings]}).
"""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.outcomes import Outcome, outcomes, print_doubt
from benchmarks.runs import argument_parser, run_all
from benchmarks.tables import print_table
from stepline import Timeline
from stepline.alignment.arrays import align_arrays
from stepline.alignment.cues.similarity import standard_similarities
from stepline.alignment.decoding.pins import Pin
from stepline.alignment.model.prediction import SHIPPED_WEIGHTS, Model
from stepline.research.grounders import baselines
from stepline.timeline.metrics import Score, best_intervals, span_ious
from tools.default_model.recipe import Lengths, first_stage, train_model
from tools.default_model.recorded import Recording, read_recordings

FOLD_COUNT, PIN_COUNT = 3, 3

# By method: an IoU for each true span, and what became of each step.
Results = tuple[dict[str, list[float]], dict[str, list[Outcome]]]


def measure_pair(video: Recording, reference: Recording, model: Model, results: Results) -> None:
    middles = [int(sum(max(spans)) / 2) for spans in reference.spans]
    steps, seconds = reference.rows.take(middles, axis=0, mode="clip"), len(video.rows)
    align = partial(align_arrays, video.rows, steps, 1.0, model=model)
    plain, guided = align([], {}), align([(reference.rows, reference.spans)], {})
    pins, pinned = {}, plain
    while len(pins) < PIN_COUNT and (number := pinned.suggested_pin):
        pins[number - 1] = Pin(tuple(video.spans[number - 1]))
        pinned = align([], pins)
    others = [[] if step in pins else spans for step, spans in enumerate(video.spans)]
    similarities = standard_similarities(steps, video.rows)

    ious, doubts = results
    ious["Even split"] += span_ious(baselines.even_split(seconds, len(steps)), video.spans)
    alone = baselines.each_step_alone(similarities, np.arange(seconds + 1.0))
    ious["Each step alone"] += span_ious(alone, video.spans)
    timelines: dict[str, Timeline] = {"One picture a step": plain, "With one example": guided}
    for name, timeline in timelines.items():
        ious[name] += span_ious(best_intervals(timeline), video.spans)
        doubts[name] += outcomes(timeline, video.spans)
    ious["The steps not pinned, before the pins"] += span_ious(best_intervals(plain), others)
    ious["The same, after them"] += span_ious(best_intervals(pinned), others)


def measure_fold(fold: int, data: Path, work: Path, lengths: Lengths | None) -> Results:
    """Score one fold. Without `lengths`, the shipped model is scored and none is trained."""
    recordings = {recording.id: recording for recording in read_recordings(data)}
    unseen = sorted({recording.recipe for recording in recordings.values()})[fold::FOLD_COUNT]
    path = work / f"fold-{fold + 1}-{lengths.mixed}.safetensors" if lengths else SHIPPED_WEIGHTS
    if lengths and not path.exists():
        seen = [recording for recording in recordings.values() if recording.recipe not in unseen]
        train_model(seen, work, lengths).save(path)
    model, references = Model.load(path), json.loads((data / "references.json").read_bytes())
    results: Results = (defaultdict(list), defaultdict(list))
    for video in recordings.values():
        if video.recipe in unseen and video.split != "train":
            for name in references[video.recipe]:
                measure_pair(video, recordings[name], model, results)
    return results


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--shorten", type=int, default=1, metavar="N", help="train 1/N as long")
    parser.add_argument("--shipped", action="store_true", help="score that model, and train none")
    arguments, whole, lengths = parser.parse_args(), Lengths(), None
    if not arguments.shipped:
        generated, mixed = (count // arguments.shorten for count in (whole.generated, whole.mixed))
        lengths = whole._replace(generated=generated, mixed=mixed)
        first_stage(arguments.output, lengths)
    work = partial(measure_fold, data=arguments.folder, work=arguments.output, lengths=lengths)
    folds = run_all(work, range(FOLD_COUNT), arguments.jobs).values()
    ious, doubts = (
        {name: [outcome for part in parts for outcome in part[name]] for name in parts[0]}
        for parts in zip(*folds, strict=True)
    )
    print_table(
        ["Method", "R@1 0.3", "R@1 0.5", "R@1 0.7", "mIoU", "True spans"],
        [
            [name, *Score.from_ious(method_ious).as_dict().values()]
            for name, method_ious in ious.items()
        ],
    )
    print_doubt(doubts)


if __name__ == "__main__":
    main()
