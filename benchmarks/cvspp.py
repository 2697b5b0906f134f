"""The planning paper's table 3, for whoever has the features.

python -m benchmarks.cvspp FOLDER -o RUNS

FOLDER has a subfolder for each source, named as in docs/sources.md, with its annotations and
features. Cells whose folder is missing are left out. Finished runs are kept and stopped ones
resume. With `--set data.stand_in=true` it runs on noise, which proves the pipeline and no more.
"""

import argparse
from pathlib import Path
from statistics import mean, stdev

import stepline
from benchmarks.episodes import source_folder
from benchmarks.planners import FLOORS, PLANNERS, VARIANTS
from benchmarks.runs import folder_name
from benchmarks.tables import print_table
from stepline import InputError, PlanEvaluation
from stepline.research.training.config import parse_overrides, read_config

CONFIGS = Path(__file__).parents[1] / "configs"
# As in the paper, this row alone has same-task candidates, and only on the native sources.
HARD = "Enhanced hard selection"
NATIVE_SOURCES = ("crosstask", "coin", "niv")


def run_cell(
    config: Path, data: Path, runs: Path, seeds: range, common_overrides: dict[str, object]
) -> dict[str, list[PlanEvaluation]]:
    """Each method's evaluation for each seed. All planners use the first OSEF run's evidence."""

    def seeded(
        method: str, method_config: Path, overrides: dict[str, object]
    ) -> list[PlanEvaluation]:
        folders = [runs / folder_name(f"{method} {seed}") for seed in seeds]
        for seed, folder in zip(seeds, folders, strict=True):
            stepline.train(
                method_config, data, folder, overrides=common_overrides | overrides | {"seed": seed}
            )
        return [stepline.evaluate(folder, data) for folder in folders]

    osef = seeded("OSEF", config, {})
    cell = read_config(config, common_overrides)
    shared = {k: v for k, v in cell.flat().items() if k.startswith(("data.", "episodes."))}
    shared["model.evidence"] = runs / folder_name(f"OSEF {seeds[0]}")
    results = {
        method: seeded(method, CONFIGS / f"planners/{name}.toml", shared)
        for method, name in PLANNERS.items()
    }
    if cell.data.source in NATIVE_SOURCES:
        hard = {f"model.{key}": value for key, value in VARIANTS[HARD].items()}
        results[f"{HARD}, same-task"] = seeded(
            HARD, config, hard | {"episodes.regime": "same-task"}
        )
    return results | {"OSEF": osef}


def spread(evaluations: list[PlanEvaluation]) -> str:
    rates = [evaluation.figures["full_sr"] for evaluation in evaluations]
    return f"{mean(rates):.2f}" + (f" ± {stdev(rates):.2f}" if rates[1:] else "")


def print_results(cells: dict[str, dict[str, list[PlanEvaluation]]]) -> None:
    osefs = [cell["OSEF"][0] for cell in cells.values()]
    rows = [
        [label, *(f"{osef.floors[name]['full_sr']:.2f}" for osef in osefs)]
        for label, name in FLOORS.items()
    ]
    for method in (*PLANNERS, f"{HARD}, same-task", "OSEF"):
        rows.append(
            [method, *(spread(cell[method]) if method in cell else "" for cell in cells.values())]
        )
    marks = []
    for cell in cells.values():
        comparable = (cell[method][0] for method in (*PLANNERS, "OSEF"))
        best = max(comparable, key=lambda evaluation: evaluation.figures["full_sr"])
        caveats = ", diagnostic" * best.diagnostic + ", stand-in noise" * best.stand_in
        marks.append(best.standing + caveats)
    print_table(["FULL-SR", *cells], [*rows, ["Standing", *marks]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="where the runs go")
    parser.add_argument("--seeds", type=int, default=3, help="how many")
    parser.add_argument("--only", default="*", help="a source, or a pattern of sources")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    changes, cells = parse_overrides(arguments.set), {}
    for config in sorted(CONFIGS.glob(f"{arguments.only}/osef-t*.toml")):
        source, name = config.parent.name, f"{config.parent.name} {config.stem[-2:].upper()}"
        if data := source_folder(arguments.folder, source):
            runs = arguments.output / folder_name(name)
            try:
                cells[name] = run_cell(config, data, runs, range(arguments.seeds), changes)
            except InputError as error:
                print(f"{name} is left out: {error}\n")
    if not cells:
        raise SystemExit(f"{arguments.folder}: no cell could be run")
    print_results(cells)


if __name__ == "__main__":
    main()
