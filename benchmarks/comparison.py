"""Training and scoring the variants that a table compares, and printing that table."""

import csv
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple, Self, TypeVar

import stepline
from benchmarks.runs import folder_name, run_all
from benchmarks.tables import print_table

_Result = TypeVar("_Result")

CONFIGS = Path(__file__).parents[1] / "configs"
FLOORS = {"Majority plan": "majority", "Query only": "query_only"}
_GROUNDING_FIGURES = {"r1@0.3": "R@1 0.3", "r1@0.5": "R@1 0.5", "r1@0.7": "R@1 0.7"}
_PLANNING_FIGURES = {
    "r1": "R@1",
    "span_iou": "span IoU",
    "macc": "MAcc",
    "plan_sr": "PLAN-SR",
    "full_sr": "FULL-SR",
    "full@0.5": "FULL 0.5",
}


class Variant(NamedTuple):
    """A run, whose folder is named after `label`. `config` is a file of `CONFIGS`, less `.toml`."""

    label: str
    config: str
    overrides: tuple[tuple[str, object], ...] = ()

    def changed(self, note: str, overrides: Mapping[str, object]) -> Self:
        """Another run, with further overrides."""
        added = (*self.overrides, *overrides.items())
        return self._replace(label=f"{self.label}, {note}", overrides=added)

    def trained(self, data: Path, runs: Path) -> Path:
        """The run's folder. A finished run is left as it is."""
        folder, config = runs / folder_name(self.label), CONFIGS / f"{self.config}.toml"
        # A variant is a key, so its lists are tuples.
        overrides = {
            key: list(value) if isinstance(value, tuple) else value for key, value in self.overrides
        }
        stepline.train(config, data, folder, overrides=overrides, progress=False)
        return folder


class Grounded(NamedTuple):
    """A grounder's results, and its validation mIoU after each epoch."""

    test: stepline.Evaluation
    curve: list[float]
    minutes: float


class Planned(NamedTuple):
    """A planner's results, and those of the same run when it is shown no video."""

    test: stepline.PlanEvaluation
    blind: stepline.PlanEvaluation


def main_planners(source: str) -> list[Variant]:
    """OSEF with both of its span heads, and stepline's planner."""
    return [
        Variant("OSEF", f"{source}/osef"),
        Variant("OSEF, endpoint head", f"{source}/osef", (("model.spans", "endpoints"),)),
        Variant("stepline", f"{source}/plan-best"),
    ]


def ground(variant: Variant, data: Path, runs: Path) -> Grounded:
    """Train a grounder, and score it on the test split."""
    history = variant.trained(data, runs) / "history.csv"
    # A baseline that learns nothing has no history.
    epochs = list(csv.DictReader(history.read_text().splitlines())) if history.exists() else []
    return Grounded(
        stepline.evaluate(history.parent, data, progress=False),
        [float(epoch["val/miou"]) for epoch in epochs if epoch["val/miou"]],
        sum(float(epoch["seconds"]) for epoch in epochs) / 60,
    )


def plan(variant: Variant, data: Path, runs: Path) -> Planned:
    """Train a planner, and score it on the test split."""
    return score_planner(variant.trained(data, runs), data, {})


def score_planner(folder: Path, data: Path, overrides: Mapping[str, object]) -> Planned:
    """With the videos and without."""
    return Planned(
        *(
            stepline.evaluate(folder, data, overrides=overrides, probes=probes, progress=False)
            for probes in ({}, {"query-only": True})
        )
    )


def run_rows(
    work: Callable[..., _Result], rows: Mapping[str, Sequence[Variant]], arguments: Namespace
) -> dict[str, list[_Result]]:
    """`ground` or `plan` for the variants of each row, with the arguments of `argument_parser`."""
    placed = partial(work, data=arguments.folder, runs=arguments.output)
    results = run_all(placed, list(chain(*rows.values())), arguments.jobs)
    return {row: [results[variant] for variant in variants] for row, variants in rows.items()}


def print_comparison(
    grounders: Sequence[Variant],
    planners: Sequence[Variant],
    arguments: Namespace,
    runs_of: Callable[[Variant], Sequence[Variant]] = lambda model: [model],
) -> None:
    """A table of grounders and one of planners, with a row for each model's runs."""
    grounding, planning = (
        {model.label: runs_of(model) for model in models} for models in (grounders, planners)
    )
    print_grounders("model", run_rows(ground, grounding, arguments))
    print_planners("T = 3", run_rows(plan, planning, arguments))


def print_grounders(title: str, results: Mapping[str, Sequence[Grounded]]) -> None:
    """A row is the mean of its runs. A single run has an interval in place of their deviation."""
    rows = []
    for label, runs in results.items():
        mious = [run.test.figures["miou"] for run in runs]
        low, high = runs[0].test.intervals["miou"]
        spread = f"± {stdev(mious):.1f}" if runs[1:] else f"({low:.0f} to {high:.0f})"
        means = {
            name: mean(run.test.figures.get(name, 0.0) for run in runs)
            for name in runs[0].test.figures
        }
        row = [label, *map(means.get, _GROUNDING_FIGURES), f"{mean(mious):.1f} {spread}"]
        row += [means["moment_map"], means["overlap_seconds"], f"{means['kendall_tau']:.2f}"]
        training: list[object] = ["", "", ""]
        if runs[0].curve:
            epochs = ", ".join(str(len(run.curve)) for run in runs)
            training = [
                mean(max(run.curve) for run in runs),
                epochs,
                max(run.minutes for run in runs),
            ]
        rows.append(row + training)
    header = [title, *_GROUNDING_FIGURES.values(), "mIoU", "mAP", "overlap (s)", "tau"]
    print_table([*header, "validation mIoU", "epochs", "minutes"], rows)


def print_planners(title: str, results: Mapping[str, Sequence[Planned]]) -> None:
    """A row is the mean of its runs. The floors borrow the first model's video and window."""

    def means(scores: Sequence[Mapping[str, float]]) -> list[object]:
        return [
            mean(run[name] for run in scores) if name in scores[0] else ""
            for name in _PLANNING_FIGURES
        ]

    first = next(iter(results.values()))
    rows = [
        [label, *means([run.test.floors[floor] for run in first]), "", ""]
        for label, floor in FLOORS.items()
    ]
    for label, runs in results.items():
        blind = mean(run.blind.figures["plan_sr"] for run in runs)
        beats = "yes" if all(run.test.beats_query_only for run in runs) else "no"
        rows.append([label, *means([run.test.figures for run in runs]), blind, beats])
    print_table([title, *_PLANNING_FIGURES.values(), "PLAN-SR, no video", "beats query only"], rows)
