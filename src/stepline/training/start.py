"""`stepline train`: check everything, then start or resume a run."""

import hashlib
import json
import logging
import os
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stepline._devices import require_device_name
from stepline._extras import require_extra
from stepline._files import StrPath
from stepline._progress import announce, counted, progress_is_shown, showing_progress
from stepline.datasets.check import check_annotations, check_rows, warn_of
from stepline.datasets.examples import FeatureSet
from stepline.datasets.loading import DataSet
from stepline.errors import InputError
from stepline.training.config import Config, read_config
from stepline.training.runs import (
    WEIGHTS_FILE_NAME,
    Run,
    RunRecord,
    require_run_folder,
    sole_writer,
)

if TYPE_CHECKING:
    from stepline.training.stages import Material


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
    """Train a grounder, or resume its run. Needs the `train` extra.

    Args:
        config: A TOML configuration.
        data: The data set's folder. Nothing is written into it.
        output: The run folder.
        overrides: Values by dotted key, such as `{"training.epochs": 5}`.
        device: As for `align`.
        processes: How many share each batch on this machine, each with a GPU of its own if any.
        progress: Whether progress is shown on standard error.

    Raises:
        InputError: The configuration or the data cannot be used, or `output` holds another run.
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
        data_set = DataSet(settings.data, Path(data), device)
        features = data_set.load(["train", "val"])
        if is_first:
            warn_of(
                [*check_rows(features.survey()), *check_annotations(data_set.videos)], data_set.path
            )
        run = Run(folder, settings, _record(features, settings, data_set.path))
        if earlier is not None:
            earlier.record.features.require_same(features.space, data)
            if earlier.record.data_digest != run.record.data_digest:
                cause = "this holds a run on other videos or other true times; choose another -o"
                raise InputError(folder, cause)
            if earlier.record.finished:
                announce(f"{folder} is already trained")
                return
        counts = [counted(len(features.of_split(split)), "video") for split in ("train", "val")]
        announce("Training on {} and choosing on {}".format(*counts))
        with sole_writer(folder) if is_first else nullcontext():
            if is_first:
                run.save()
            try:
                _launch(run, features, data_set.path, device, processes)
            except KeyboardInterrupt:
                announce("Stopped. The same command resumes from the last whole epoch.")
                raise
        announce(f"Wrote {folder / WEIGHTS_FILE_NAME}")


def _launch(run: Run, features: FeatureSet, data: Path, device: str, processes: int) -> None:
    from stepline.training.fitting import fit_run
    from stepline.training.processes import run_in_processes

    if processes == 1:
        fit_run(run, _material(features), device)
    else:
        work = partial(_work, run, data, device, progress_is_shown())
        run_in_processes(work, processes, device)


def _work(run: Run, data: Path, device: str, progress: bool) -> None:
    """A worker loads the features again, from their files or from the cache that is now warm."""
    from stepline.training.fitting import fit_run

    logging.getLogger("stepline").setLevel(logging.ERROR)
    with showing_progress(False):
        features = DataSet(run.config.data, data, device).load(["train", "val"])
    with showing_progress(progress):
        fit_run(run, _material(features), device)


def _material(features: FeatureSet) -> "Material":
    from stepline.training.stages import Material

    stride = features.space.seconds_per_row
    return Material(features.of_split("train"), features.of_split("val"), stride)


def _record(features: FeatureSet, config: Config, data: Path) -> RunRecord:
    features.require_spans("train", config.data.min_span_seconds, data, "to learn from")
    features.require_spans("val", config.data.min_span_seconds, data, "to choose a checkpoint on")
    content = [(own.video.id, own.video.split, own.video.spans) for own in features.examples]
    return RunRecord(
        finished=False,
        features=features.space,
        data_digest=hashlib.sha256(json.dumps(content).encode()).hexdigest(),
        training_videos=sorted({own.video.video_id for own in features.of_split("train")}),
    )
