"""The processor's cores, and the PyTorch device that `--device` names."""

import logging
import os
import re
from functools import cache
from typing import TYPE_CHECKING

from stepline.errors import InputError

if TYPE_CHECKING:
    import torch

_logger = logging.getLogger(__name__)

_DEVICE = re.compile(r"auto|cpu|mps|cuda(:\d+)?")


def require_device_name(name: str) -> None:
    """Raise `InputError` unless `name` could be a device. PyTorch is not imported."""
    if not _DEVICE.fullmatch(name):
        raise InputError("device", f"expected auto, cpu, cuda, cuda:N or mps, got {name!r}")


def thread_limit() -> int | None:
    """The share of the cores that Ray or a batch system has given this process, if any."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    return int(threads) if threads.isdecimal() else None


def core_count() -> int:
    """How many cores this process may use, which can be far fewer than the machine has."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = thread_limit()
    return (count or 1) if limit is None else max(min(count or 1, limit), 1)


def torch_device(name: str) -> "torch.device":
    """The device of that name, or for `auto` the fastest one that works."""
    import torch

    require_device_name(name)
    if name == "auto":
        return torch.device(_fastest_kind())
    device = torch.device(name)
    if not _is_present(device):
        raise InputError("device", f"PyTorch finds no {name} on this machine")
    if fault := _fault(device):
        raise InputError("device", f"{name} cannot be used ({fault})")
    return device


@cache
def _fastest_kind() -> str:
    import torch

    for device in filter(_is_present, map(torch.device, ("cuda", "mps"))):
        if not (fault := _fault(device)):
            return device.type
        _logger.warning("%s cannot be used, so this runs on the CPU (%s)", device, fault)
    return "cpu"


def _is_present(device: "torch.device") -> bool:
    import torch

    # `device_count` alone also counts a card whose driver PyTorch cannot use.
    backend = torch.get_device_module(device)
    return backend.is_available() and (device.index or 0) < backend.device_count()


def _fault(device: "torch.device") -> str | None:
    """Why a device cannot run a kernel, or None if it can.

    A GPU that is too old or too new for this PyTorch still reports that it is available.
    """
    import torch

    try:
        torch.ones(2, device=device).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None
