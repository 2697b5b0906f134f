"""OSEF, its variants, the nine planners, stepline's, both floors and the probes on CaptainCook4D.

python -m benchmarks.planners FOLDER -o RUNS

FOLDER is described in docs/benchmarks.md. Each run gets a folder in RUNS and one core. Finished
runs are kept and stopped ones resume, so the command can be repeated. It prints the tables of
docs/planners.md and draws its picture into RUNS.
"""

from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

import stepline
from benchmarks.comparison import CONFIGS, FLOORS
from benchmarks.runs import argument_parser, folder_name, run_all
from benchmarks.tables import print_table
from stepline import PlanEvaluation
from stepline.research.figures.planning import draw_case
from stepline.research.training.planning.evaluation import run_plan_trial
from stepline.research.training.trials import Request

HORIZONS = (3, 4)
CELLS = [(horizon, regime) for regime in ("distinct-task", "same-task") for horizon in HORIZONS]
SEEDS = (3407, 1, 2)
FUSION, FINE, OURS = "OSEF (fusion)", "OSEF at M = 64", "stepline"
_A = {"joint_cascade": False, "span_loss": False}
VARIANTS: dict[str, dict[str, object]] = {
    FUSION: {},
    "Hard": _A | {"interface": "hard"},
    "Soft-V": _A | {"interface": "soft-video"},
    "Soft-C": _A | {"interface": "soft-cell"},
    "A": _A,
    "A+B": {"span_loss": False},
    "A+C": {"joint_cascade": False},
    "Enhanced hard selection": {
        "interface": "hard-video",
        "joint_cascade": False,
        "spans": "endpoints",
    },
    "No FiLM": {"film": False},
    "No query token": {"query_token": False},
    "Endpoint head": {"spans": "endpoints"},
}
PLANNERS = {
    "ViterbiPlanNet": "viterbiplannet",
    "MTID": "mtid",
    "SCHEMA": "schema",
    "P3IV": "p3iv",
    "KEPP (simplified)": "kepp",
    "PDPP": "pdpp",
    "ActionDiffusion (simplified)": "action-diffusion",
    "PlanLLM (simplified)": "planllm",
    "Skip-Plan": "skip-plan",
}
PROBES = [
    *((("candidates", count),) for count in (8, 16)),
    *((("candidates", 16), ("retain", count)) for count in (1, 8)),
    (("retain", 1),),
    *((("noise", strength),) for strength in (0.5, 2.0)),
    *(((name, count),) for count in (8, 48) for name in ("mask-attended", "mask-random")),
    *(((name, True),) for name in ("query-only", "video-only", "task-name", "wrong-transition")),
    (("evidence-given", True),),
]
FIGURES = {
    "r1": "R@1",
    "mrr": "MRR",
    "span_iou": "span IoU",
    "macc": "MAcc",
    "plan_sr": "PLAN-SR",
    "full_sr": "FULL-SR",
    "full@0.3": "FULL 0.3",
    "full@0.5": "FULL 0.5",
}


class Job(NamedTuple):
    """`regime` may also be "given", for classic planning."""

    method: str
    horizon: int
    regime: str
    seed: int = SEEDS[0]
    probes: tuple[tuple[str, object], ...] = ()

    def folder(self, runs: Path) -> Path:
        return runs / folder_name(f"t{self.horizon} {self.regime} {self.method} {self.seed}")


def run(job: Job, data: Path, runs: Path) -> PlanEvaluation:
    overrides: dict[str, object] = {"seed": job.seed, "episodes.horizon": job.horizon}
    if job.regime == "given":
        overrides["episodes.evidence_given"] = True
    else:
        overrides["episodes.regime"] = job.regime
    if job.method == FINE:
        overrides["episodes.cells"] = 64
    elif job.method in VARIANTS:
        overrides |= {f"model.{key}": setting for key, setting in VARIANTS[job.method].items()}
    elif job.method in PLANNERS and job.regime != "given":
        overrides["model.evidence"] = Job(FUSION, job.horizon, job.regime).folder(runs)
    name = "plan-best" if job.method == OURS else PLANNERS.get(job.method, "osef")
    config = CONFIGS / f"captaincook4d/{name}.toml"
    stepline.train(config, data, job.folder(runs), overrides=overrides, progress=False)
    return stepline.evaluate(job.folder(runs), data, probes=dict(job.probes), progress=False)


def figures(scores: dict[str, float]) -> list[object]:
    return [scores.get(name, "") for name in FIGURES]


def print_headline(results: dict[Job, PlanEvaluation]) -> None:
    rows = []
    for method in (OURS, FUSION):
        seeded = [results[Job(method, *CELLS[0], seed)] for seed in SEEDS]
        columns = [[evaluation.figures[name] for evaluation in seeded] for name in FIGURES]
        spreads = (f"{mean(column):.1f} ± {stdev(column):.1f}" for column in columns)
        intervals = ("{:.0f} to {:.0f}".format(*seeded[0].intervals[name]) for name in FIGURES)
        rows += [
            [f"**{method}**, three seeds", *spreads],
            ["The first seed's 95% interval", *intervals],
        ]
    rows.append([FINE, *figures(results[Job(FINE, *CELLS[0])].figures)])
    rows += [[label, *figures(seeded[0].floors[name])] for label, name in FLOORS.items()]
    print_table(["T = 3, distinct-task", *FIGURES.values()], rows)


def print_cells(results: dict[Job, PlanEvaluation]) -> None:
    def shown(scores: dict[str, float]) -> str:
        return " / ".join(f"{scores[name]:.1f}" for name in ("plan_sr", "full_sr", "full@0.5"))

    header = [f"T = {horizon}, {regime}" for horizon, regime in CELLS]
    fusions = [results[Job(FUSION, *cell)] for cell in CELLS]
    rows = [
        [label, *(shown(fusion.floors[name]) for fusion in fusions)]
        for label, name in FLOORS.items()
    ]
    for method in (OURS, *VARIANTS, *PLANNERS):
        rows.append([method, *(shown(results[Job(method, *cell)].figures) for cell in CELLS)])
    print_table(["PLAN-SR / FULL-SR / FULL 0.5", *header], rows)

    heads = [results[Job("Endpoint head", *cell)] for cell in CELLS]
    facts = {
        "Test episodes (dropped)": [f"{fusion.episodes} ({fusion.dropped})" for fusion in fusions],
        "Standing": [fusion.standing for fusion in fusions],
        "Query and plan seen in training": [fusion.seen_in_training for fusion in fusions],
        "OSEF's R@1 (chance is 25)": [fusion.figures["r1"] for fusion in fusions],
        "stepline's R@1": [results[Job(OURS, *cell)].figures["r1"] for cell in CELLS],
        "OSEF's span IoU": [fusion.figures["span_iou"] for fusion in fusions],
        "Span IoU of the best single cell": [
            fusion.span_ceilings["one_cell"] for fusion in fusions
        ],
        "Span IoU with the endpoint head": [head.figures["span_iou"] for head in heads],
        "Span IoU of the best span of cells": [
            fusion.span_ceilings["any_span"] for fusion in fusions
        ],
    }
    print_table(["", *header], [[label, *values] for label, values in facts.items()])


def print_evidence_given(results: dict[Job, PlanEvaluation]) -> None:
    def row(label: str, columns: list[dict[str, float]]) -> list[object]:
        return [label, *(f"{scores['plan_sr']:.1f} / {scores['macc']:.1f}" for scores in columns)]

    columns = [(horizon, regime) for horizon in HORIZONS for regime in ("distinct-task", "given")]
    evaluations = [results[Job("PDPP", *column)] for column in columns]
    rows = [
        row(label, [evaluation.floors[name] for evaluation in evaluations])
        for label, name in FLOORS.items()
    ]
    rows += [
        row(name, [results[Job(name, *column)].figures for column in columns]) for name in PLANNERS
    ]
    header = [
        f"T = {horizon}, {'given' if regime == 'given' else 'found'}" for horizon, regime in columns
    ]
    print_table(["PLAN-SR / MAcc", *header], rows)


def print_probes(results: dict[Job, PlanEvaluation]) -> None:
    names, cells = ("r1", "plan_sr", "full_sr"), [cell for cell in CELLS if cell[0] == 3]
    plain = [results[Job(FUSION, *cell)] for cell in cells]
    rows: list[list[object]] = [
        [
            f"{label} (floor)",
            *(evaluation.floors[floor].get(name, "") for evaluation in plain for name in names),
        ]
        for label, floor in FLOORS.items()
    ]
    for probes in [(), *PROBES]:
        label = ", ".join(
            name if setting is True else f"{name}={setting}" for name, setting in probes
        )
        cell_scores = [results[Job(FUSION, *cell, probes=probes)].figures for cell in cells]
        rows.append(
            [
                f"`{label}`" if label else "None",
                *(scores[key] for scores in cell_scores for key in names),
            ]
        )
    header = [f"{FIGURES[name]}, {regime}" for _, regime in cells for name in names]
    print_table(["Probe", *header], rows)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    work = partial(run, data=arguments.folder, runs=arguments.output)

    first = [Job(method, *cell) for method in (*VARIANTS, OURS) for cell in CELLS]
    first += [Job(method, *CELLS[0], seed) for method in (FUSION, OURS) for seed in SEEDS[1:]]
    first.append(Job(FINE, *CELLS[0]))
    # These need the finished OSEF of their cell.
    dependent = [
        Job(FUSION, *cell, probes=probes) for cell in CELLS if cell[0] == 3 for probes in PROBES
    ]
    cells = [*CELLS, *((horizon, "given") for horizon in HORIZONS)]
    dependent += [Job(method, *cell) for method in PLANNERS for cell in cells]
    results = run_all(work, first, arguments.jobs) | run_all(work, dependent, arguments.jobs)
    for print_part in (print_headline, print_cells, print_evidence_given, print_probes):
        print_part(results)
    request = Request(arguments.folder, "test", {}, "cpu")
    trial = run_plan_trial(first[0].folder(arguments.output), request, {})
    draw_case(trial, 0, arguments.output / "case.png")


if __name__ == "__main__":
    main()
