"""Score the aligner on every kind of real data, beside three baselines.

python -m benchmarks.alignment DATA -o WORK [--folds FOLDER] [--run RUN] [--tuning-only]

DATA holds videos/, station/, narration/, captaincook4d/, manuals/ and unscored/satsumas/, as
docs/benchmarks.md describes them. Features stay in stepline's cache and made videos in WORK, so
only the first run is slow.
"""

import argparse
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks.alignment import cases
from benchmarks.alignment.figures import (
    BASELINES,
    DOUBT_HEADER,
    OURS,
    Result,
    doubt,
    interval,
    mean_score,
    measure,
)
from benchmarks.alignment.unmet import UnmetModels
from benchmarks.tables import print_table
from stepline import Cue, Status
from stepline._support.progress import progress_bar, showing_progress
from stepline.alignment.decoding.pins import Pin
from stepline.alignment.evidence import Evidence
from stepline.timeline.metrics import Score, best_intervals, span_ious

SOURCES = {
    "videos": cases.video_cases,
    "station": cases.station_cases,
    "satsumas": cases.satsumas_cases,
    "narration": cases.narration_cases,
    "captaincook4d": cases.cooking_cases,
    "wrong-manuals": cases.wrong_manual_cases,
}
LEFT_OUT = {
    "without pictures": Cue.PICTURE,
    "without text": Cue.TEXT,
    "without change": Cue.CHANGE,
    "without cuts and pauses": Cue.CUTS,
}
PIN_COUNT = 3


def grouped(results: Iterable[Result], key: Callable[[cases.Case], str]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result.case)].append(result)
    return groups


def print_accuracy(results: list[Result]) -> None:
    rows = []
    for kind, of_kind in grouped(results, lambda case: case.kind).items():
        groups = grouped(of_kind, lambda case: case.row)
        if kind in (cases.PUBLISHED, cases.JOINED):
            held_out = [result for result in of_kind if not result.case.is_tuning]
            groups |= {"**mean**": of_kind, "mean, without the tuning videos": held_out}
        rows.append([f"**{kind}**", *[""] * 7])
        for name, group in groups.items():
            if group:
                floors = (mean_score(group, method)[0] for method in BASELINES)
                (miou, recall), count = mean_score(group), len({one.case.video for one in group})
                rows.append([name, count, *floors, miou, interval(group), recall])
    print_table(["mIoU", "videos", *BASELINES, OURS, "95% interval", "R@1 at 0.5"], rows)


def print_doubt(results: list[Result]) -> None:
    def name(case: cases.Case) -> str:
        if case.kind in (cases.COOKING, cases.NARRATED):
            return case.row if case.kind == cases.NARRATED else f"{case.kind}, {case.row}"
        return "station" if "station" in case.row else case.kind

    groups = grouped(results, name)
    print_table(["", *DOUBT_HEADER], [[key, *doubt(group)] for key, group in groups.items()])


def print_manuals(right: list[Result], wrong: list[Result]) -> None:
    def name(case: cases.Case) -> str:
        return case.row if "narration" in case.row else "videos"

    judged = [result for result in right if result.case.evidence.has_default_encoders]
    rows = [
        [
            f"{key}, {which} manual",
            len(group),
            100.0 * mean(result.timeline.mismatch for result in group),
            100.0
            * mean(Status.FOUND not in {step.status for step in one.timeline} for one in group),
        ]
        for which, results in [("right", judged), ("wrong", wrong)]
        for key, group in grouped(results, name).items()
    ]
    print_table(["", "pairs", "warned, %", "no step `found`, %"], rows)


def print_cycles(results: list[Result]) -> None:
    """Every video is a single take."""
    groups = grouped(results, lambda case: f"{case.kind}, {case.row}" if case.recipe else case.row)
    rows = [
        [name, len(group), 100.0 * mean(result.cycle_count == 1 for result in group)]
        for name, group in {**groups, "**all**": results}.items()
    ]
    print_table(["", "alignments", "read as one cycle, %"], rows)


def print_agreement(results: list[Result], resaved: list[Result]) -> None:
    rows = []
    for copy in resaved:
        original = next(result for result in results if result.case.video == copy.case.video)
        spans = [[span] if span else [] for span in best_intervals(original.timeline)]
        rows.append([copy.case.row, f"{mean(span_ious(best_intervals(copy.timeline), spans)):.2f}"])
    print_table(["", "mean IoU with the clean file's spans"], rows)


def print_pins(results: list[Result], models: UnmetModels) -> None:
    """Each pin gives the true spans of the step that the last run asked for."""
    before, after = [], []
    for plain in (result for result in results if result.case.row == "one picture"):
        case, pins, pinned = plain.case, {}, plain
        while len(pins) < PIN_COUNT and (number := pinned.timeline.suggested_pin):
            pins[number - 1] = Pin(tuple(case.truth[number - 1]))
            pinned = measure(case, models.of(case), pins)
        others = [[] if step in pins else spans for step, spans in enumerate(case.truth)]
        before += span_ious(best_intervals(plain.timeline), others)
        after += span_ious(best_intervals(pinned.timeline), others)
    if before:
        scores = (Score.from_ious(ious).miou for ious in (before, after))
        print("With three pins, the other steps go from {:.1f} to {:.1f}.\n".format(*scores))


def print_ablations(results: list[Result], models: UnmetModels) -> None:
    rows = []
    filmed = (result for result in results if result.case.kind in (cases.PUBLISHED, cases.JOINED))
    for name, group in grouped(filmed, lambda case: case.row).items():
        rows.append([name, mean_score(group)[0]])
        for cue in LEFT_OUT.values():
            lesser = (replace(one.case, evidence=without(one.case.evidence, cue)) for one in group)
            rows[-1].append(mean_score([measure(case, models.of(case)) for case in lesser])[0])
    print_table(["mIoU", OURS, *LEFT_OUT], rows)


def without(evidence: Evidence, cue: Cue) -> Evidence:
    """A manual with no other view gets a blank one."""
    bins = evidence.bins
    if cue is Cue.CUTS:
        bins = replace(bins, cut_strengths=0 * bins.edges, stillness=0 * bins.edges)
    views = [view for view in evidence.views if view.cue is not cue]
    blank = evidence.views[0]._replace(bin_rows=0 * evidence.views[0].bin_rows)
    return replace(evidence, bins=bins, views=views or [blank], has_default_encoders=False)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.alignment", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="WORK")
    parser.add_argument("--folds", type=Path, help="the WORK of the tools that train the models")
    parser.add_argument("--run", type=Path, help="a grounder that was trained on CaptainCook4D")
    parser.add_argument("--only", nargs="*", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--tuning-only", action="store_true", help="leave the test videos alone")
    parser.add_argument("--ablations", action="store_true", help="also leave out each cue, and pin")
    arguments = parser.parse_args()
    logging.getLogger("stepline").setLevel(logging.ERROR)
    arguments.output.mkdir(parents=True, exist_ok=True)
    models, results = UnmetModels(arguments.data, arguments.folds), []
    sources = [SOURCES[name](arguments.data, arguments.output) for name in arguments.only]
    sources += [cases.run_cases(arguments.data, arguments.run)] if arguments.run else []
    with progress_bar("Aligning", len(sources)) as report, showing_progress(False):
        for done, source in enumerate(sources, 1):
            for case in source:
                if case.is_tuning or not arguments.tuning_only:
                    results.append(measure(case, models.of(case)))
            report(done)
    kinds = grouped(results, lambda case: case.kind)
    wrong, resaved = kinds.pop(cases.WRONG_MANUALS, []), kinds.pop(cases.RESAVED, [])
    right = [result for of_kind in kinds.values() for result in of_kind]
    print_accuracy(right)
    if cases.COOKING in kinds and not arguments.folds:
        print("Without --folds, the model has met other videos of CaptainCook4D's recipes.\n")
    print_doubt(right)
    print_manuals(right, wrong)
    print_cycles(right)
    print_agreement(right, resaved)
    if arguments.ablations:
        print_ablations(right, models)
        print_pins(right, models)


if __name__ == "__main__":
    main()
