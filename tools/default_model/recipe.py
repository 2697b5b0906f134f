"""The whole training: a base without real video features, three folds with them, and their mean."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from accelerate import Accelerator

from stepline._support.cache import Cache
from stepline._support.progress import announce
from stepline.alignment.cues.words import Words
from stepline.alignment.model.network import AlignmentModel
from stepline.research.training.history import Epoch
from stepline.research.training.loop import Trainer
from stepline.research.training.settings import StageSettings
from tools.default_model.calibration import fit_confidence, fit_match
from tools.default_model.cooking import read_recordings
from tools.default_model.fitting import model_stage
from tools.default_model.narration import read_narrations
from tools.default_model.pairs import Pair
from tools.default_model.samples import Material
from tools.default_model.scripts import read_scripts
from tools.default_model.splits import FOLD_COUNT, fold_file, is_held_back, unseen_recipes

_BATCH_SIZE = 4
# Each stage's epochs and learning rate.
_STAGES = {"base": (10, 3.5e-3), "cooking": (10, 2.5e-3), "examples": (4, 1.2e-3)}


class Lengths(NamedTuple):
    """In samples."""

    base: int = 36_000
    cooking: int = 36_000
    validation: int = 150
    calibration: int = 1500
    examples: int = 9000


def read_material(data: Path) -> Material:
    """All that may be learnt from or held back. No test video is among it."""
    recordings = [one for one in read_recordings(data / "captaincook4d") if one.split != "test"]
    narrations = read_narrations(data / "narration" / "train", Words("cpu", Cache.open()))
    return Material(read_scripts(data / "annotations"), recordings, narrations)


def train_base(material: Material, work: Path, lengths: Lengths) -> AlignmentModel:
    """It meets no recipe, so every fold starts from it. Once trained, it is found in `work`."""
    torch.manual_seed(0)
    model, parts = AlignmentModel(), parted(material._replace(recordings=()))
    fit("base", model, parts, lengths.base, lengths, work / "checkpoint-base.safetensors")
    return model


def train_fold(
    material: Material, pairs: Sequence[Pair], work: Path, lengths: Lengths, fold: int
) -> AlignmentModel:
    """Without a third of the recipes. Once trained, it is found in `work`."""
    if not (path := fold_file(work, fold)).exists():
        model, parts = train_base(material, work, lengths), parted(of_fold(material, fold))
        checkpoint = work / f"checkpoint-{fold + 1}.safetensors"
        fit("cooking", model, parts, lengths.cooking, lengths, checkpoint)
        _calibrated(model, parts[1], pairs, lengths).save(path)
    return AlignmentModel.load(path)


def train_model(
    material: Material, pairs: Sequence[Pair], work: Path, lengths: Lengths
) -> AlignmentModel:
    """The mean of the folds' weights, which is sound because they all start from one base."""
    folds = [train_fold(material, pairs, work, lengths, fold) for fold in range(FOLD_COUNT)]
    return _calibrated(averaged(folds), parted(material)[1], pairs, lengths)


def averaged(models: Sequence[AlignmentModel]) -> AlignmentModel:
    """A new model, each of whose weights is the mean of theirs."""
    mean, states = AlignmentModel(), [model.state_dict() for model in models]
    mean.load_state_dict(
        {name: torch.stack([state[name] for state in states]).mean(dim=0) for name in states[0]}
    )
    return mean


def _calibrated(
    model: AlignmentModel, held_back: Material, pairs: Sequence[Pair], lengths: Lengths
) -> AlignmentModel:
    model.confidence = fit_confidence(model.eval(), held_back, lengths.calibration)
    model.match = fit_match(pairs)
    return model


def of_fold(material: Material, fold: int) -> Material:
    """Without the recipes that this fold never meets."""
    unseen = unseen_recipes((recording.recipe for recording in material.recordings), fold)
    return material._replace(
        recordings=[one for one in material.recordings if one.recipe not in unseen],
        proposed=[video for video in material.proposed if video.recipe not in unseen],
    )


def parted(material: Material) -> tuple[Material, Material]:
    """What is learnt from, and what is held back."""
    learnt, held_back = (
        material._replace(
            recordings=[one for one in material.recordings if (one.split == "val") == is_held],
            narrations=[one for one in material.narrations if is_held_back(one.name) == is_held],
        )
        for is_held in (False, True)
    )
    return learnt, held_back._replace(references=learnt.recordings)


def fit(
    name: str,
    model: AlignmentModel,
    parts: tuple[Material, Material],
    sample_count: int,
    lengths: Lengths,
    checkpoint: Path,
) -> None:
    """The stage of this `name`. It carries on from the `checkpoint`, if that is there."""
    epochs, learning_rate = _STAGES[name]
    settings = StageSettings(
        epochs=epochs,
        samples_per_epoch=max(sample_count // epochs, 1),
        batch_size=_BATCH_SIZE,
        learning_rate=learning_rate,
        weight_decay=0.03,
        schedule="cosine",
        warm_up_epochs=0.1,
        max_gradient_norm=2,
    )

    def tell(history: list[Epoch]) -> None:
        announce(f"{name}, epoch {len(history)}: validation loss {-history[-1]['val/fit']:.3f}")

    stage = model_stage(name, model, *parts, settings, lengths.validation)
    Trainer(stage, Accelerator(cpu=True), checkpoint, seed=0).fit(tell)
