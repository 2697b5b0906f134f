"""Every trained grounder and every ablation on CaptainCook4D.

python -m benchmarks.grounders FOLDER -o RUNS

FOLDER is described in docs/benchmarks.md. Each run gets a folder in RUNS and one core. Finished
runs are kept and stopped ones resume, so the command can be repeated. It prints the tables of
docs/grounders.md and draws its picture into RUNS.
"""

import csv
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import stepline
from benchmarks.runs import argument_parser, folder_name, run_all
from benchmarks.tables import print_table
from stepline.research.figures.grounding import draw_factors

CONFIGS = Path(__file__).parents[1] / "configs/captaincook4d"
SEEDS = (3407, 1, 2)
# The baselines' schedule, which the composite decoder's many ablations share.
SHORT = (("training.epochs", 6),)


class Variant(NamedTuple):
    label: str
    config: str
    overrides: tuple[tuple[str, object], ...] = ()


class Result(NamedTuple):
    val: stepline.Evaluation
    test: stepline.Evaluation
    minutes: float


def model(label: str, config: str, **settings: object) -> Variant:
    overrides = tuple((f"model.{key}", setting) for key, setting in settings.items())
    return Variant(label, config, SHORT + overrides if config == "composite" else overrides)


def values(row: int, self_value: str, cross_value: str) -> Variant:
    label = f"values {row}: {self_value}, {cross_value}"
    return model(label, "composite", self_value=self_value, cross_value=cross_value)


def seeds(config: str) -> list[Variant]:
    return [Variant(f"{config}, seed {seed}", config, (("seed", seed),)) for seed in SEEDS]


BASELINES = ["random", "even-split", "2d-tan-conv", "2d-tan-pool", "moment-detr", "eatr", "lvtr"]
MODELS = [Variant(name, name) for name in [*BASELINES, "composite-eatr"]]
MODELS.append(model("composite, 6 epochs", "composite"))
SEEDED = {config: seeds(config) for config in ("composite", "best")}
ABLATIONS = {
    "composite": [
        *(model(f"mask {kind}", "composite", mask=kind) for kind in "ABC"),
        values(1, "content", "content"),
        values(2, "position", "position"),
        values(3, "position", "sum"),
        values(4, "sum", "sum"),
        values(5, "position", "joined"),
        model("no step position code", "composite", step_position=False),
        Variant("no contrastive alignment", "composite", (*SHORT, ("alignment.enabled", False))),
        model("no auxiliary losses", "composite", auxiliary_losses=False),
        model("padding", "composite", length="pad"),
        model("256 rows", "composite", rows=256),
        model("K = 1", "composite", queries=1),
        model("K = 6", "composite", queries=6),
        model("softmax score loss", "composite", score_loss="softmax"),
    ],
    "best": [
        model("refined by composite queries", "best", refine_layers=2),
        model("each step alone", "best", decoder="alone"),
        model("no learnt priors", "best", learn_habits=False),
    ],
}
UNCHANGED = {"composite": MODELS[-1], "best": SEEDED["best"][0]}
FIGURES = ("r1@0.3", "r1@0.5", "r1@0.7", "miou")
HEADER = ["R@1 0.3", "R@1 0.5", "R@1 0.7", "mIoU"]


def run(variant: Variant, data: Path, runs: Path) -> Result:
    folder = runs / folder_name(variant.label)
    config = CONFIGS / f"{variant.config}.toml"
    stepline.train(config, data, folder, overrides=dict(variant.overrides), progress=False)
    history = folder / "history.csv"
    epochs = csv.DictReader(history.read_text().splitlines()) if history.exists() else []
    val, test = (
        stepline.evaluate(folder, data, split=split, progress=False) for split in ("val", "test")
    )
    return Result(val, test, sum(float(epoch["seconds"]) for epoch in epochs) / 60)


def row(label: str, results: list[Result]) -> list[object]:
    def figure(name: str) -> float:
        return mean(result.test.figures[name] for result in results)

    interval = "{:.0f} to {:.0f}".format(*results[0].test.intervals["r1@0.5"])
    return [
        label,
        *map(figure, FIGURES),
        interval if len(results) == 1 else "",
        figure("overlap_seconds"),
        f"{figure('kendall_tau'):.2f}",
        mean(result.val.figures["miou"] for result in results),
        mean(result.minutes for result in results),
    ]


def print_tables(results: dict[Variant, Result]) -> None:
    header = [*HEADER, "95% of R@1 0.5", "overlap (s)", "tau", "validation mIoU", "minutes"]
    rows = [row(variant.label, [results[variant]]) for variant in MODELS]
    for config, variants in SEEDED.items():
        rows += [row(variant.label, [results[variant]]) for variant in variants]
        rows.append(row(f"**{config}, mean**", [results[variant] for variant in variants]))
    print_table(["model", *header], rows)
    for config, variants in ABLATIONS.items():
        unchanged = row("unchanged", [results[UNCHANGED[config]]])
        print_table(
            [config, *header],
            [unchanged, *(row(variant.label, [results[variant]]) for variant in variants)],
        )
    absence = ("absent_recall", "absent_precision")
    print_table(
        ["model", "absent steps called absent (%)", "right when calling a step absent (%)"],
        [
            [
                config,
                *(
                    mean(results[variant].test.figures.get(key, 0.0) for variant in variants)
                    for key in absence
                ),
            ]
            for config, variants in SEEDED.items()
        ],
    )


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    groups = [*SEEDED.values(), MODELS, *ABLATIONS.values()]
    variants = [variant for group in groups for variant in group]

    work = partial(run, data=arguments.folder, runs=arguments.output)
    results = run_all(work, variants, arguments.jobs)
    print_tables(results)
    drawn = [*MODELS[1:], UNCHANGED["best"]]
    named = [(variant.config, results[variant].test) for variant in drawn]
    draw_factors(named, arguments.output / "overlap-and-order.png")


if __name__ == "__main__":
    main()
