"""Running one training in several processes on this machine, joined through loopback alone."""

import os
import sys
import threading
from collections.abc import Callable
from multiprocessing import get_context, parent_process
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import distributed
from torch.multiprocessing.spawn import ProcessException, spawn

from stepline._support.devices import torch_device
from stepline.errors import InputError, SteplineError

_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def run_in_processes(work: Callable[[], None], count: int, device: str) -> None:
    """Call `work`, which must be picklable, in `count` processes of one process group."""
    kind = torch_device(device).type
    if kind == "mps" or (kind == "cuda" and count > torch.cuda.device_count()):
        raise InputError("processes", f"there are not {count} {kind} devices; try --device cpu")
    errors = get_context("spawn").SimpleQueue()
    with TemporaryDirectory(prefix="stepline-") as folder:
        # Rendezvous through a file, as PyTorch's TCP store would listen on every interface.
        rendezvous = Path(folder, "meeting").as_uri()
        threads = max(torch.get_num_threads() // count, 1)
        arguments = (work, count, kind, rendezvous, threads, errors)
        try:
            spawn(_join_and_work, arguments, nprocs=count)
        except ProcessException:
            if errors.empty():
                raise
            raise errors.get() from None


def _join_and_work(
    rank: int,
    work: Callable[[], None],
    count: int,
    kind: str,
    rendezvous: str,
    threads: int,
    errors: "SimpleQueue[SteplineError]",
) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.environ.update(
        RANK=str(rank),
        LOCAL_RANK=str(rank),
        WORLD_SIZE=str(count),
        LOCAL_WORLD_SIZE=str(count),
        OMP_NUM_THREADS=str(threads),
        MASTER_ADDR="127.0.0.1",
        GLOO_SOCKET_IFNAME=_LOOPBACK,
        NCCL_SOCKET_IFNAME=_LOOPBACK,
    )
    torch.set_num_threads(threads)
    backend = "nccl" if kind == "cuda" else "gloo"
    distributed.init_process_group(backend, init_method=rendezvous, rank=rank, world_size=count)
    try:
        work()
    except SteplineError as error:
        errors.put(error)
        raise
    distributed.destroy_process_group()


def _exit_with_parent() -> None:
    """A worker of a killed run must not go on writing checkpoints."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
