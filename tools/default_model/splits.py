"""Which of the real data a model does not learn from, so that it can be scored on it."""

import zlib
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

FOLD_COUNT = 3
_HELD_BACK_EVERY = 6


def is_held_back(name: str) -> bool:
    """Whether a narrated training video is kept for choosing designs, and for calibration."""
    return zlib.crc32(name.encode()) % _HELD_BACK_EVERY == 0


def fold_file(work: Path, fold: int) -> Path:
    """Where the weights of a fold, counted from 0, are kept."""
    return work / f"fold-{fold + 1}.safetensors"


def unseen_recipes(recipes: Iterable[str], fold: int) -> list[str]:
    """The recipes that the model of a fold, counted from 0, never meets."""
    return sorted(set(recipes))[fold::FOLD_COUNT]


def add_folds_option(parser: ArgumentParser) -> None:
    """`--folds`, whose numbers count from 1."""
    parser.add_argument(
        "--folds",
        type=int,
        nargs="+",
        choices=range(1, FOLD_COUNT + 1),
        help="only train these into WORK; each lacks a third of the recipes",
    )
