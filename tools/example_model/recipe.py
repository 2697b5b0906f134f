"""Each fold of the default model carries on with takes that have examples, and often faults."""

from pathlib import Path

from stepline.alignment.model.network import AlignmentModel
from tools.default_model.calibration import fit_confidence
from tools.default_model.recipe import Lengths, averaged, fit, of_fold, parted
from tools.default_model.samples import Material
from tools.default_model.splits import FOLD_COUNT, fold_file


def example_fold_file(work: Path, fold: int) -> Path:
    """Where the weights of a fold, counted from 0, are kept."""
    return work / f"example-fold-{fold + 1}.safetensors"


def train_example_fold(
    material: Material, work: Path, lengths: Lengths, fold: int
) -> AlignmentModel:
    """From the default model's fold in `work`. Once trained, it is found there too."""
    if not (path := example_fold_file(work, fold)).exists():
        general = AlignmentModel.load(fold_file(work, fold))
        tuned, known = averaged([general]), of_fold(material, fold)
        checkpoint = work / f"example-checkpoint-{fold + 1}.safetensors"
        parts = parted(known._replace(is_audited=True))
        fit("examples", tuned, parts, lengths.examples, lengths, checkpoint)
        # Halfway back, it keeps what it knew of real speech and footage.
        _calibrated(averaged([general, tuned]), general, known, lengths).save(path)
    return AlignmentModel.load(path)


def train_example_model(material: Material, work: Path, lengths: Lengths) -> AlignmentModel:
    """The mean of the folds' weights."""
    folds = [train_example_fold(material, work, lengths, fold) for fold in range(FOLD_COUNT)]
    return _calibrated(averaged(folds), AlignmentModel.shipped(), material, lengths)


def _calibrated(
    model: AlignmentModel, general: AlignmentModel, material: Material, lengths: Lengths
) -> AlignmentModel:
    """Examples do not bear on whether the manual is right, so that check is the `general` one."""
    _, held_back = parted(material._replace(is_audited=True))
    model.confidence = fit_confidence(model.eval(), held_back, lengths.calibration // 2)
    model.match = general.match
    return model
