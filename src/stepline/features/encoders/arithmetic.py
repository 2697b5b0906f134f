"""Running a network in the number format that a device is fastest at."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple, Self, TypeVar

import torch

from stepline.features.encoders.eight_bits import round_block, round_layers

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Arithmetic(NamedTuple):
    """Where and how a network computes. `weight_levels` is zero unless products are in 8 bits."""

    device: torch.device
    uses_bfloat16: bool = False
    weight_levels: int = 0

    @classmethod
    def fastest(cls, device: torch.device) -> Self:
        """The lowest precision that this device has fast instructions for."""
        if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
            return cls(device, uses_bfloat16=True)
        features = torch.cpu.get_capabilities()
        if device.type != "cpu" or not features.get("avx2"):
            return cls(device)
        # Without VNNI, pairs of products are added in 16 bits, and would overflow.
        has_vnni = features.get("avx512_vnni" if features.get("avx512_f") else "avx_vnni")
        return cls(device, weight_levels=127 if has_vnni else 63)

    def prepare(self, blocks: Iterable[torch.nn.Module]) -> None:
        """Convert a transformer's blocks in place. Its first and last layers stay as they are."""
        if self.weight_levels:
            self.map(partial(round_block, weight_levels=self.weight_levels), blocks)

    def prepare_rest(self, network: torch.nn.Module) -> None:
        """Convert in place all linear layers that are left."""
        if self.weight_levels:
            with torch.inference_mode():
                round_layers(network, self.weight_levels)

    def release_file(self, network: torch.nn.Module) -> None:
        """Copy the weights that were not converted. They keep their whole file in memory."""
        for weight in network.parameters() if self.weight_levels else ():
            weight.data = weight.data.clone()

    @property
    def thread_count(self) -> int:
        """How many items `map` works on at once."""
        return torch.get_num_threads() if self.weight_levels else 1

    def map(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """8-bit layers are many small steps, so each core does best with a separate item."""
        work = torch.inference_mode()(work)
        if self.uses_bfloat16:
            work = torch.autocast(self.device.type, torch.bfloat16)(work)
        if (count := self.thread_count) == 1:
            return list(map(work, items))
        return list(_single_threads(count, os.getpid()).map(work, items))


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
