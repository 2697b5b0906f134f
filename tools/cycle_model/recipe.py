"""The whole training of the cycle finder."""

from pathlib import Path
from typing import NamedTuple

import torch

from stepline.alignment.cycles.network import CycleFinder
from tools.cycle_model.fitting import fit
from tools.cycle_model.samples import stored_samples
from tools.default_model.samples import Material
from tools.default_model.splits import FOLD_COUNT, is_held_back, unseen_recipes


class Lengths(NamedTuple):
    """The samples without real footage, those of each third of the recipes, and the epochs."""

    generated: int = 16_000
    cooking: int = 2800
    epochs: int = 4


def finder_file(work: Path, fold: int) -> Path:
    """Where the finder of a fold, counted from 0, is kept."""
    return work / f"finder-{fold + 1}.safetensors"


def train_finder(
    material: Material, work: Path, lengths: Lengths, fold: int | None = None
) -> CycleFinder:
    """On training videos alone. That of a `fold` lacks the recipes that the model's fold does."""
    narrations = [one for one in material.narrations if not is_held_back(one.name)]
    generated = material._replace(recordings=(), narrations=narrations)
    samples = stored_samples(work / "generated.npz", generated, lengths.generated, seed=0)
    recordings = [one for one in material.recordings if one.split == "train"]
    for third in (third for third in range(FOLD_COUNT) if third != fold):
        recipes = unseen_recipes((one.recipe for one in recordings), third)
        cooking = material._replace(recordings=[one for one in recordings if one.recipe in recipes])
        path = work / f"cooking-{third + 1}.npz"
        samples += stored_samples(path, cooking, lengths.cooking, seed=third + 1)
    torch.manual_seed(0)
    finder, name = CycleFinder(), "all" if fold is None else fold + 1
    fit(finder, samples, lengths.epochs, work / f"finder-checkpoint-{name}.safetensors")
    return finder.eval()
