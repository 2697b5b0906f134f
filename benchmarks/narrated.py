"""The main grounders and planners, with their floors, on what is said in YouCook2's videos.

python -m benchmarks.narrated FOLDER -o RUNS

FOLDER is described in docs/benchmarks.md. Finished runs are kept and stopped ones resume.
"""

from pathlib import Path

import numpy as np

from benchmarks.comparison import Variant, main_planners, print_comparison
from benchmarks.runs import argument_parser
from stepline._support.arrays import unit_rows
from stepline.research.training.planning.evaluation import run_plan_trial
from stepline.research.training.trials import Request

GROUNDERS = [
    Variant(name, f"narration/{name}")
    for name in ("random", "even-split", "eatr", "composite", "composite-eatr", "best")
]
PLANNERS = main_planners("narration")


def nearest_cell_recall(run: Path, data: Path) -> float:
    """R@1 on a run's episodes without any training, which shows how much the words tell.

    A candidate scores the cosine of its nearest cell with the start, plus that with the goal.
    """
    trial = run_plan_trial(run, Request(data, "test", {}, "cpu"), {})
    are_right = []
    for episode in trial.episodes:
        query = unit_rows(trial.features.text_rows(episode.query))
        cells = (unit_rows(trial.features.cells[clip].rows) for clip, _ in episode.candidates)
        scores = [(query @ rows.T).max(axis=1).sum() for rows in cells]
        are_right.append(np.argmax(scores) == episode.right)
    return 100 * float(np.mean(are_right))


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    print_comparison(GROUNDERS, PLANNERS, arguments)
    osef = PLANNERS[0].trained(arguments.folder, arguments.output)
    recall = nearest_cell_recall(osef, arguments.folder)
    print(f"R@1 of the nearest cells, without training: {recall:.1f}")


if __name__ == "__main__":
    main()
