"""Every trained grounder and every ablation on CaptainCook4D.

python -m benchmarks.grounders FOLDER -o RUNS

FOLDER is described in docs/benchmarks.md. Each run gets a folder in RUNS and one core. Finished
runs are kept and stopped ones resume, so the command can be repeated. It prints the tables of
docs/grounders.md and draws its pictures into RUNS.
"""

from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure

from benchmarks.comparison import Grounded, Variant, ground, print_grounders, run_rows
from benchmarks.runs import argument_parser
from benchmarks.tables import print_table
from stepline.research.figures.grounding import draw_factors

SEEDS = (3407, 1, 2)


def seeded(name: str, seed_count: int = 1) -> list[Variant]:
    return [
        Variant(f"{name}, seed {seed}", f"captaincook4d/{name}", (("seed", seed),))
        for seed in SEEDS[:seed_count]
    ]


def model(**settings: object) -> dict[str, object]:
    return {f"model.{key}": setting for key, setting in settings.items()}


MODELS = {
    **{
        name: seeded(name)
        for name in ("random", "even-split", "lvtr", "moment-detr", "2d-tan-pool")
    },
    **{
        name: seeded(name, len(SEEDS))
        for name in ("2d-tan-conv", "eatr", "composite", "composite-eatr", "best")
    },
}
# The rows of the paper's table 4, but for the last, which is the default.
_VALUES = [
    ("content", "content"),
    ("position", "position"),
    ("position", "sum"),
    ("sum", "sum"),
    ("position", "joined"),
]
ABLATIONS: dict[str, dict[str, dict[str, object]]] = {
    "composite": {
        "unchanged": {},
        **{f"mask {kind}": model(mask=kind) for kind in "ABC"},
        **{
            f"values {row}: {first}, {second}": model(self_value=first, cross_value=second)
            for row, (first, second) in enumerate(_VALUES, 1)
        },
        "no step position code": model(step_position=False),
        "no contrastive alignment": {"alignment.enabled": False},
        "no auxiliary losses": model(auxiliary_losses=False),
        "padding": model(length="pad"),
        "256 rows": model(rows=256),
        "K = 1": model(queries=1),
        "K = 6": model(queries=6),
        "softmax score loss": model(score_loss="softmax"),
    },
    "composite-eatr": {"all steps share K slots": model(slots=0)},
    "lvtr": {"48 proposals": model(queries=48)},
    "best": {
        "refined by composite queries": model(refine_layers=2),
        "each step alone": model(decoder="alone"),
        "no learnt priors": model(learn_habits=False),
    },
}


def ablated(name: str, note: str, change: dict[str, object]) -> Variant:
    # The composite decoder has so many ablations that they get half of the budget.
    budget = {"training.epochs": 8} if name == "composite" else {}
    return MODELS[name][0].changed(note, change | budget)


def print_absence(results: dict[str, list[Grounded]]) -> None:
    rows = [
        [
            name,
            *(
                mean(run.test.figures.get(key, 0.0) for run in results[name])
                for key in ("absent_recall", "absent_precision")
            ),
        ]
        for name in ("composite", "composite-eatr", "best")
    ]
    header = ["model", "absent steps called absent (%)", "right when calling a step absent (%)"]
    print_table(header, rows)


def draw_curves(results: dict[str, list[Grounded]], path: Path) -> None:
    """Validation mIoU by epoch, for each run of the models that share the budget."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    shown = {name: runs for name, runs in results.items() if runs[0].curve and name != "best"}
    for colour, (name, runs) in enumerate(shown.items()):
        for run in runs:
            label = name if run is runs[0] else None
            axes.plot(range(1, len(run.curve) + 1), run.curve, f"C{colour}", label=label)
    axes.set(xlabel="epoch", ylabel="validation mIoU")
    figure.legend(loc="outside right upper")
    figure.savefig(path)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--no-ablations", action="store_true", help="only the models themselves")
    arguments = parser.parse_args()
    by_model = run_rows(ground, MODELS, arguments)
    print_grounders("model", by_model)
    print_absence(by_model)
    for name in [] if arguments.no_ablations else ABLATIONS:
        rows = {note: [ablated(name, note, change)] for note, change in ABLATIONS[name].items()}
        print_grounders(name, {"unchanged": by_model[name][:1]} | run_rows(ground, rows, arguments))
    draw_curves(by_model, arguments.output / "validation-curves.png")
    named = [(name, runs[0].test) for name, runs in by_model.items() if name != "random"]
    draw_factors(named, arguments.output / "overlap-and-order.png")


if __name__ == "__main__":
    main()
