"""The whole training: generated procedures alone, then mixed with real videos, then calibration."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline.alignment.model.prediction import Model
from tools.default_model.calibration import calibrated
from tools.default_model.fitting import draw_samples, fit_network, random_weights
from tools.default_model.recorded import Recording


class Lengths(NamedTuple):
    """Of the three stages, in samples."""

    generated: int = 18_000
    mixed: int = 9_000
    calibration: int = 500


def first_stage(folder: Path, lengths: Lengths) -> Model:
    """It meets no real video, so it is kept in `folder` and shared by all models."""
    path = folder / f"generated-{lengths.generated}.safetensors"
    if not path.exists():
        random = np.random.default_rng(0)
        weights = fit_network(random_weights(random), draw_samples([], random), lengths.generated)
        Model(weights).save(path)
    return Model.load(path)


def train_model(recordings: Sequence[Recording], folder: Path, lengths: Lengths) -> Model:
    """On the recordings of the training split."""
    first = first_stage(folder, lengths)
    source = draw_samples(
        [recording for recording in recordings if recording.split == "train"],
        np.random.default_rng(1),
    )
    return calibrated(
        fit_network(first.weights, source, lengths.mixed), source, lengths.calibration
    )
