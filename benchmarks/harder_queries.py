"""Whether the video helps a planner on CaptainCook4D, with longer plans and reworded queries.

python -m benchmarks.harder_queries FOLDER -o RUNS

FOLDER is described in docs/benchmarks.md. Finished runs are kept and stopped ones resume.
"""

from functools import partial
from pathlib import Path

from benchmarks.comparison import FLOORS, Planned, Variant, main_planners, score_planner
from benchmarks.runs import argument_parser, run_all
from benchmarks.tables import print_table

HORIZONS = (3, 4, 5, 6)
WORDINGS = {"As in training": False, "Reworded": True}
PLANNERS = main_planners("captaincook4d")


def at_horizon(model: Variant, horizon: int) -> Variant:
    return model.changed(f"T{horizon}", {"episodes.horizon": horizon})


def run(variant: Variant, data: Path, runs: Path) -> dict[str, Planned]:
    """One run is scored on both wordings, and is trained and chosen on the first."""
    folder = variant.trained(data, runs)
    return {
        wording: score_planner(folder, data, {"episodes.reworded": is_reworded})
        for wording, is_reworded in WORDINGS.items()
    }


def shown(scores: dict[str, float]) -> str:
    return f"{scores['plan_sr']:.1f} / {scores['full_sr']:.1f}"


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    variants = [at_horizon(model, horizon) for model in PLANNERS for horizon in HORIZONS]
    work = partial(run, data=arguments.folder, runs=arguments.output)
    results = run_all(work, variants, arguments.jobs)
    for wording in WORDINGS:
        by_model = {
            model.label: [results[at_horizon(model, horizon)][wording] for horizon in HORIZONS]
            for model in PLANNERS
        }
        osef = [planned.test for planned in by_model[PLANNERS[0].label]]
        rows = [["Test episodes", *(str(test.episodes) for test in osef)]]
        rows += [
            [label, *(shown(test.floors[floor]) for test in osef)]
            for label, floor in FLOORS.items()
        ]
        for label, runs in by_model.items():
            cells = (shown(test.figures) + " †" * test.beats_query_only for test, _ in runs)
            blind = (f"{blind.figures['plan_sr']:.1f}" for _, blind in runs)
            rows += [[label, *cells], [f"{label}, no video", *blind]]
        print_table([f"{wording}: PLAN-SR / FULL-SR", *(f"T = {t}" for t in HORIZONS)], rows)


if __name__ == "__main__":
    main()
