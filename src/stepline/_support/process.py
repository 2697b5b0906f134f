"""Settings for a process that is stepline's own. A program that imports it keeps its own."""

import atexit
import ctypes
import gc
import os
import platform

# By the numbers of glibc's M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_ALLOCATOR_SETTINGS = {-1: 200 << 20, -2: 16 << 20, -3: 32 << 20, -8: 1}


def speed_up() -> None:
    """Call this before NumPy and PyTorch are imported."""
    # Importing PyTorch and transformers makes a million objects, which are then looked through
    # again and again. Collecting them at the end would hold up the exit too.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)
    # The idle threads of each would otherwise spin on the cores that the other one needs.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # All threads reuse the memory of large tensors, which would otherwise be paged in each time.
    if platform.libc_ver()[0] == "glibc":
        for setting, size in _ALLOCATOR_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, size)
