"""Linear layers in the number format that a device is fastest at."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple, Self, TypeAlias, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

Linear: TypeAlias = Callable[[Tensor], Tensor]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Arithmetic(NamedTuple):
    """Where and how a network computes. `weight_levels` is zero unless products are in 8 bits."""

    device: torch.device
    dtype: torch.dtype = torch.float32
    weight_levels: int = 0

    @classmethod
    def fastest(cls, device: torch.device) -> Self:
        """The lowest precision that this device has fast instructions for."""
        if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
            return cls(device, torch.bfloat16)
        if device.type != "cpu" or not torch.backends.mkldnn.is_available():
            return cls(device)
        # The first also tells whether the user has ruled out the newer instructions.
        widest, features = torch.backends.cpu.get_cpu_capability(), torch.cpu.get_capabilities()
        if not widest.startswith("AVX"):
            return cls(device)
        # Without VNNI, pairs of products are added in 16 bits, and would overflow.
        has_vnni = features.get("avx512_vnni" if widest == "AVX512" else "avx_vnni")
        return cls(device, weight_levels=127 if has_vnni else 63)

    def map(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """8-bit layers are many small steps, so each core does best with a separate item."""
        work = torch.inference_mode()(work)
        if not self.weight_levels or (count := torch.get_num_threads()) == 1:
            return list(map(work, items))
        return list(_single_threads(count, os.getpid()).map(work, items))

    def place(self, values: Tensor) -> Tensor:
        """On the device, in its format."""
        return values.to(self.device, self.dtype)

    def linear(self, weight: Tensor, bias: Tensor) -> Linear:
        """From [..., K] to [..., N], for a `weight` [N, K]."""
        if self.weight_levels:
            return _EightBitLinear(weight, bias, self.weight_levels)
        return partial(functional.linear, weight=self.place(weight), bias=self.place(bias))


@cache
def _single_threads(count: int, process_id: int) -> ThreadPoolExecutor:
    """Threads in which PyTorch starts no others. A forked process needs new ones."""
    pool, all_started = ThreadPoolExecutor(count), threading.Barrier(count)

    def start(_: int) -> None:
        torch.get_num_threads()  # A thread takes the process's setting at its first call.
        torch.set_num_threads(1)
        all_started.wait()

    list(pool.map(start, range(count)))
    torch.set_num_threads(count)
    return pool


class _EightBitLinear:
    """Each token is quantised separately, so a picture's vector does not depend on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor, levels: int) -> None:
        # Inputs with small weights tend to be large, so the two meet half way (as in SmoothQuant).
        self._balance = weight.norm(dim=0).clamp(min=1e-6).sqrt()
        weight = weight / self._balance
        peaks = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1))
        self._scales = peaks.clamp(min=1e-12) / levels
        rounded = weight.div_(self._scales[:, None]).round_()
        self._offsets = torch.stack([rounded.sum(dim=1) * self._scales, bias])
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, values: Tensor) -> Tensor:
        tokens = values.flatten(0, -2) * self._balance
        lows = tokens.amin(dim=1, keepdim=True)
        steps = (tokens.amax(dim=1, keepdim=True) - lows).clamp_(min=1e-6) / 254
        # Zero must have an exact code: most inputs are near it, and their errors would add up.
        lows = (lows / steps).floor_() * steps
        # Casting truncates, so half a step is added. It is fastest by way of 16 bits.
        codes = tokens.sub_(lows - steps / 2).div_(steps).to(torch.int16).to(torch.uint8)
        # fmt: off
        products = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 0, self._packed, self._scales, self._zero_points, None,
            1.0, 0, torch.float32, "none", [], "",
        )
        # fmt: on
        products.mul_(steps).addmm_(functional.pad(lows, (0, 1), value=1), self._offsets)
        return products.unflatten(0, values.shape[:-1])
