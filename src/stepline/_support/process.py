"""Settings for a process that is stepline's own. A program that imports it keeps its own."""

import atexit
import gc
import os


def speed_up() -> None:
    """Call this before NumPy and PyTorch are imported."""
    # Importing PyTorch and transformers makes a million objects, which are then looked through
    # again and again. Collecting them at the end would hold up the exit too.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)
    # The idle threads of each would otherwise spin on the cores that the other one needs.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
