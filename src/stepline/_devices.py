"""The names that `--device` takes."""

import re
from typing import TYPE_CHECKING

from stepline.errors import InputError

if TYPE_CHECKING:
    import torch

_DEVICE = re.compile(r"auto|cpu|mps|cuda(:\d+)?")


def require_device_name(name: str) -> None:
    """Raise `InputError` unless `name` could be a device. PyTorch is not imported."""
    if not _DEVICE.fullmatch(name):
        raise InputError("device", f"expected auto, cpu, cuda, cuda:N or mps, got {name!r}")


def torch_device(name: str) -> "torch.device":
    """The device of that name, or for `auto` the fastest one present."""
    import torch

    require_device_name(name)
    available = {"cuda": torch.cuda.device_count(), "mps": torch.mps.device_count(), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in available.items() if count))
    device = torch.device(name)
    if (device.index or 0) >= available[device.type]:
        raise InputError("device", f"PyTorch finds no {name} on this machine")
    return device
