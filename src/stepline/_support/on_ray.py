"""Working through many videos on Ray Data, with the models loaded once for each worker."""

import logging
import os
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from stepline._support.extras import require_extra
from stepline._support.progress import counted, progress_bar, showing_progress
from stepline.errors import InputError, SteplineError

_WORKER_CPUS = 2
# A video whose worker dies goes to another. One that kills them all must not do so for ever.
_MAX_ATTEMPTS = 4

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_on_ray(
    start_worker: Callable[[], Callable[[_Item], _Result]],
    items: Sequence[_Item],
    videos: Sequence[Path],
    address: str,
    device: str,
) -> Iterator[tuple[int, _Result | InputError]]:
    """The index and the outcome of each video's item, as they come. Its warnings are logged here.

    Each worker calls `start_worker` once, for the function that does an item.
    """
    require_extra("ray", "ray", "pandas")
    jobs = [
        {"index": index, "work": pickle.dumps(work)}
        for index, work in enumerate(zip(items, videos, strict=True))
    ]
    with (
        _connected(address) as ray,
        progress_bar(f"Working through {counted(len(jobs), 'video')} on Ray", len(jobs)) as report,
    ):
        resources = ray.cluster_resources()
        cpus = min(_WORKER_CPUS, resources.get("CPU", 1))
        gpus = int(device != "cpu" and resources.get("GPU", 0) >= 1)
        count = min(int(resources["GPU"] if gpus else resources.get("CPU", 1) / cpus), len(jobs))
        attempts = ray.remote(num_cpus=0)(_Attempts).remote()
        outcomes = ray.data.from_items(jobs, override_num_blocks=len(jobs)).map(
            _Worker,
            fn_constructor_args=(start_worker, attempts),
            # A worker that holds a second video would keep it from one that is idle.
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=count, initial_size=count, max_tasks_in_flight_per_actor=1
            ),
            num_cpus=cpus,
            num_gpus=gpus,
        )
        try:
            batches = outcomes.iter_batches(batch_size=None, batch_format="pyarrow")
            rows = (row for batch in batches for row in batch.to_pylist())
            for done, row in enumerate(rows, 1):
                # These come from our workers, and Ray itself passes everything as pickles.
                outcome, warnings = pickle.loads(row["outcome"])
                for record in warnings:
                    logging.getLogger(record.name).handle(record)
                yield row["index"], outcome
                report(done)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise SteplineError(f"a Ray worker failed ({cause})") from error


class _Attempts:
    """Outlives the workers. Ray Data itself tries a job again without end."""

    def __init__(self) -> None:
        self._counts = Counter[int]()

    def may_begin(self, index: int) -> bool:
        self._counts[index] += 1
        return self._counts[index] <= _MAX_ATTEMPTS


class _Worker:
    def __init__(self, start: Callable[[], Callable[[Any], Any]], attempts: Any) -> None:
        self._attempts = attempts
        with showing_progress(False):
            self._work = start()
        # Only now, since the caller has seen the warnings about the manual.
        self._warnings = SimpleQueue[logging.LogRecord]()
        logging.getLogger("stepline").handlers = [QueueHandler(self._warnings)]

    def __call__(self, job: dict[str, Any]) -> dict[str, Any]:
        import ray

        item, video = pickle.loads(job["work"])
        try:
            if not ray.get(self._attempts.may_begin.remote(job["index"])):
                cause = f"{_MAX_ATTEMPTS} workers died on it, perhaps for lack of memory"
                raise InputError(video, cause)
            with showing_progress(False):
                outcome = self._work(item)
        except InputError as error:
            outcome = error
        warnings = [self._warnings.get() for _ in range(self._warnings.qsize())]
        return {"index": job["index"], "outcome": pickle.dumps((outcome, warnings))}


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray, joined to the cluster at `address`, or started on loopback if that is "local"."""
    from unittest.mock import patch

    with (
        TemporaryDirectory(prefix="ray-") as home,
        patch.dict(os.environ, _quiet(address, Path(home))),
        # Ray reports a worker's death on standard output, where only results belong.
        redirect_stdout(sys.stderr),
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
