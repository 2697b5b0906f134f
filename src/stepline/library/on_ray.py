"""Indexing on Ray Data. Workers read and encode; the library is written here alone."""

import logging
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from stepline._support.extras import require_extra
from stepline._support.progress import counted, progress_bar, showing_progress
from stepline.errors import InputError, SteplineError
from stepline.library.encoders import EncoderChoice, Encoders
from stepline.library.given_steps import GivenSteps, StepFiles
from stepline.library.indexing import Indexer
from stepline.library.storage.entry import Entry, Pictures

_WORKER_CPUS = 2


def index_on_ray(
    paths: list[Path], files: StepFiles, folder: Path, choice: EncoderChoice, address: str
) -> Iterator[tuple[Path, tuple[Entry, Pictures] | InputError]]:
    """Each file's outcome as it comes. Workers must see the files under the same paths."""
    require_extra("ray", "ray", "pandas")
    files = files._replace(
        **{key: file.resolve() for key, file in files._asdict().items() if isinstance(file, Path)}
    )
    jobs = [{"number": number, "path": str(path.resolve())} for number, path in enumerate(paths)]
    with (
        _connected(address) as ray,
        progress_bar(f"Indexing {counted(len(paths), 'video')} on Ray", len(paths)) as report,
    ):
        resources = ray.cluster_resources()
        cpus = min(_WORKER_CPUS, resources.get("CPU", 1))
        gpus = int(choice.device != "cpu" and resources.get("GPU", 0) >= 1)
        workers = resources["GPU"] if gpus else resources.get("CPU", 1) / cpus
        outcomes = ray.data.from_items(jobs, override_num_blocks=len(jobs)).map(
            _Worker,
            fn_constructor_args=(files, folder.resolve(), choice),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(int(workers), len(jobs))),
            num_cpus=cpus,
            num_gpus=gpus,
        )
        try:
            batches = outcomes.iter_batches(batch_size=None, batch_format="pyarrow")
            rows = (row for batch in batches for row in batch.to_pylist())
            for done, row in enumerate(rows, 1):
                # These come from our workers, and Ray itself passes everything as pickles.
                yield paths[row["number"]], pickle.loads(row["outcome"])
                report(done)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise SteplineError(f"a Ray worker failed ({cause})") from error


class _Worker:
    """One for each worker, which therefore loads the encoders once."""

    def __init__(self, files: StepFiles, folder: Path, choice: EncoderChoice) -> None:
        with showing_progress(False):
            encoders = Encoders(folder, choice)
            self._indexer = Indexer(GivenSteps.read(files, encoders.cache), encoders, folder)

    def __call__(self, job: dict[str, Any]) -> dict[str, Any]:
        outcome: tuple[Entry, Pictures] | InputError
        try:
            with showing_progress(False):
                outcome = self._indexer.index(Path(job["path"]))
        except InputError as error:
            outcome = error
        return {"number": job["number"], "outcome": pickle.dumps(outcome)}


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray, joined to the cluster at `address`, or started on loopback if that is "local"."""
    with (
        TemporaryDirectory(prefix="ray-") as home,
        patch.dict(os.environ, _quiet(address, Path(home))),
    ):
        import ray
        import ray.data

        if ray.is_initialized():
            yield ray
            return
        options: dict[str, Any] = {}
        if address == "local":
            if ray._private.ray_constants.ENABLE_RAY_CLUSTER:
                raise SteplineError(
                    "Ray was imported before it could be kept to loopback; start it yourself"
                )
            # Naming the TPUs stops Ray from asking Google's metadata server for them.
            options = {"include_dashboard": False, "resources": {"TPU": 0}}
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (ConnectionError, ValueError) as error:
            raise InputError(address, f"there is no Ray cluster to join here ({error})") from error
        try:
            context = ray.data.DataContext.get_current()
            context.enable_progress_bars = context.print_on_execution_start = False
            yield ray
        finally:
            ray.shutdown()


def _quiet(address: str, home: Path) -> dict[str, str]:
    """The environment in which Ray contacts no outside host."""
    settings = {"RAY_USAGE_STATS_ENABLED": "0"}
    if address != "local":
        return settings
    from huggingface_hub.constants import HF_HOME

    from stepline._support.cache import Cache

    # Without this file in the home folder, Ray asks three clouds' metadata servers where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    cache = Cache.open().folder
    assert cache is not None
    return settings | {
        "HOME": str(home),
        "HF_HOME": HF_HOME,
        "STEPLINE_CACHE": str(cache.parent),
        # Despite its name, this is what keeps Ray on loopback, on Linux too.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
