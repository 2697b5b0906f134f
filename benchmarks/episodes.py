"""The episodes of the planning paper's 14 cells, from annotations alone.

python -m benchmarks.episodes FOLDER

FOLDER has a subfolder for each source, named as in docs/sources.md. It prints how many episodes
pass the leakage gate, and how often the two floors (video-free baselines) get a whole plan right.
"""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks.tables import print_table
from stepline import InputError
from stepline._support.progress import announce, showing_progress
from stepline.research.cvspp.floors import query_only_plans
from stepline.research.datasets.loading import DataSet
from stepline.research.training.config import read_config
from stepline.research.training.planning.episode_sets import open_episodes

CONFIGS = Path(__file__).parents[1] / "configs"
HEADER = [
    "Setting",
    "Test windows",
    "Majority",
    "Pass the gate",
    "Test episodes",
    "Query only",
    "Negatives",
]


def source_folder(root: Path, source: str) -> Path | None:
    """The subfolder whose name contains the source's name, as ego4d_goalstep does."""
    folders = sorted(path for path in root.iterdir() if path.is_dir())
    return next(
        (folder for folder in folders if source in folder.name.lower().replace("_", "-")), None
    )


def row(path: Path, data: Path) -> list[object]:
    config = read_config(path)
    built = open_episodes(config, DataSet(config.data, data), ["train", "test"])
    summary, test = built.summary, built.episodes["test"]
    plans = query_only_plans(built.episodes["train"], [episode.query for episode in test])
    return [
        f"{summary.eval_windows:,}",
        f"{summary.majority:.2f}",
        summary.gate.passed_percent,
        f"{len(test):,}",
        100.0 * mean(plan == episode.plan for plan, episode in zip(plans, test, strict=True)),
        ", ".join(role for role, count in summary.negatives.items() if count),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root, rows = parser.parse_args().folder, []
    for path in sorted(CONFIGS.glob("*/osef-t*.toml")):
        name = f"`{path.parent.name}`, T = {path.stem[-1]}"
        if data := source_folder(root, path.parent.name):
            announce(f"Building {name}")
            try:
                with showing_progress(False):
                    rows.append([name, *row(path, data)])
            except InputError as error:
                announce(f"Left out: {error}")
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
