"""`stepline train`: check everything, then start or resume a run."""

import logging
import os
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from stepline._support.devices import require_device_name
from stepline._support.extras import require_extra
from stepline._support.files import StrPath
from stepline._support.progress import announce, counted, progress_is_shown, showing_progress
from stepline.errors import InputError
from stepline.features.spec import Origin
from stepline.research.datasets.feature_space import Part
from stepline.research.datasets.loading import DataSet
from stepline.research.training.config import read_config
from stepline.research.training.grounding.recipe import GroundingRecipe
from stepline.research.training.planning.front_end import front_end_to_train, open_front_end
from stepline.research.training.planning.recipe import PlanningRecipe
from stepline.research.training.recipes import Recipe
from stepline.research.training.runs import (
    RECORD_FILE_NAME,
    WEIGHTS_FILE_NAME,
    Run,
    require_run_folder,
    sole_writer,
)
from stepline.research.training.settings import Config, GroundingConfig, PlanningConfig


def train(
    config: StrPath,
    data: StrPath,
    output: StrPath,
    *,
    overrides: Mapping[str, object] | None = None,
    device: str = "auto",
    processes: int = 1,
    progress: bool = True,
) -> None:
    """Train a grounder or a planner, and write its run folder.

    If `output` holds an interrupted run of the same configuration and data, training resumes after
    the last complete epoch. A finished run is left as it is. This needs the `train` extra.

    Args:
        config: The path of a TOML configuration. A path that starts with `configs/` may also name
            one that ships with stepline.
        data: The data set's folder. Nothing is written into it.
        output: The run folder, which receives the configuration, the weights of the best epoch and
            the training history.
        overrides: Values that replace the configuration's, by dotted key, such as
            `{"training.epochs": 5}`.
        device: Where the model is trained, as for `align`.
        processes: The number of processes on this machine that split each batch among them. On
            CUDA, each needs a separate GPU.
        progress: Whether to show progress on standard error.

    Raises:
        InputError: The configuration or the data cannot be used, or `output` holds another run.
        SteplineError: The loss stopped being finite.
    """
    require_extra("train", "accelerate", "matplotlib", "tomli_w")
    require_device_name(device)
    if processes < 1:
        raise InputError("processes", f"expected 1 or more, got {processes}")
    settings, folder = read_config(Path(config), overrides), Path(output)
    # Under `accelerate launch` every process comes here, and the first one keeps the folder.
    is_first = os.environ.get("RANK", "0") == "0"
    with showing_progress(progress and is_first):
        earlier = require_run_folder(folder, settings, Path(data))
        if isinstance(settings, PlanningConfig) and (first := front_end_to_train(settings, folder)):
            announce("Training the OSEF whose evidence the planner takes")
            options: dict[str, Any] = {
                "device": device,
                "processes": processes,
                "progress": progress,
            }
            train(first.config, data, first.folder, overrides=first.overrides, **options)
        recipe = _load_recipe(settings, Path(data), folder, device)
        run = Run(folder, settings, recipe.record)
        if earlier is not None:
            earlier.record.features.require_same(recipe.record.features, data)
            if earlier.record.data_digest != run.record.data_digest:
                cause = "this holds a run on other videos or other true times; choose another -o"
                raise InputError(folder, cause)
            if earlier.record.finished:
                announce(f"{folder} is already trained")
                return
        counts = (counted(count, recipe.unit) for count in recipe.counts)
        announce("Training on {} and choosing on {}".format(*counts))
        with sole_writer(folder) if is_first else nullcontext():
            if is_first:
                run.save()
            try:
                _launch(run, recipe, Path(data), device, processes)
            except KeyboardInterrupt:
                announce("Stopped. The same command resumes from the last whole epoch.")
                raise
        announce(f"Wrote {folder / WEIGHTS_FILE_NAME}")


def _load_recipe(config: Config, data: Path, folder: Path, device: str) -> Recipe:
    data_set = DataSet(config.data, data, device, _inherited_specs(config, folder))
    if isinstance(config, PlanningConfig):
        return PlanningRecipe(config, data_set, folder)
    assert isinstance(config, GroundingConfig)
    return GroundingRecipe(config, data_set)


def _inherited_specs(config: Config, folder: Path) -> dict[Part, Origin]:
    """A resumed run, and a planner on another run's evidence, go on with that run's features."""
    run: Run[Config] | None = None
    if (folder / RECORD_FILE_NAME).exists() and any(folder.glob("*.safetensors")):
        run = Run.open(folder, Config)
    elif isinstance(config, PlanningConfig):
        run = open_front_end(config, folder)
    return run.record.features.settings if run else {}


def _launch(run: Run[Config], recipe: Recipe, data: Path, device: str, processes: int) -> None:
    from stepline.research.training.fitting import fit_run
    from stepline.research.training.processes import run_in_processes

    if processes == 1:
        fit_run(run, recipe, device)
    else:
        work = partial(_work, run, data, device, progress_is_shown())
        run_in_processes(work, processes, device)


def _work(run: Run[Config], data: Path, device: str, progress: bool) -> None:
    """A worker loads the features again, from their files or from the cache that is now warm."""
    from stepline.research.training.fitting import fit_run

    logging.getLogger("stepline").setLevel(logging.ERROR)
    with showing_progress(False):
        recipe = _load_recipe(run.config, data, run.folder, device)
    with showing_progress(progress):
        fit_run(run, recipe, device)
