"""The main grounders and planners, with their floors, on recipes that they were not trained on.

python -m benchmarks.unseen_recipes FOLDER -o RUNS

FOLDER is CaptainCook4D, as described in docs/benchmarks.md. The recipes that have features are
dealt into four groups in alphabetical order. Each fold tests on one group, chooses the epoch on the
next and trains on the rest. Finished runs are kept and stopped ones resume.
"""

from pathlib import Path

from benchmarks.comparison import Variant, main_planners, print_comparison
from benchmarks.runs import argument_parser
from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.sources import DataSettings

FOLD_COUNT = 4
GROUNDERS = [
    Variant(name, f"captaincook4d/{name}")
    for name in ("random", "even-split", "composite", "composite-eatr", "best")
]
PLANNERS = main_planners("captaincook4d")


def folds(data: Path) -> list[dict[str, object]]:
    """Each fold's overrides."""
    data_set = DataSet(DataSettings(source="captaincook4d"), data)
    usable = data_set.ids_with_features()
    recipes = sorted({video.manual_id for video in data_set.videos if video.id in usable})
    groups = [tuple(recipes[first::FOLD_COUNT]) for first in range(FOLD_COUNT)]
    return [
        {"data.test_tasks": test, "data.val_tasks": val}
        for test, val in zip(groups, [*groups[1:], groups[0]], strict=True)
    ]


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    splits = folds(arguments.folder)

    def in_each_fold(model: Variant) -> list[Variant]:
        return [model.changed(f"fold {number}", split) for number, split in enumerate(splits, 1)]

    print_comparison(GROUNDERS, PLANNERS, arguments, in_each_fold)


if __name__ == "__main__":
    main()
