"""Reading stored arrays."""

import gc
import io
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from stepline._support.arrays import read_arrays


def test_threads_can_read_arrays_at_once():
    np.savez(file := io.BytesIO(), rows=np.arange(3))

    def read(depth):
        return read(depth - 1) if depth else read_arrays(io.BytesIO(file.getvalue()))["rows"].sum()

    def switch_threads(*_):
        time.sleep(0)

    # A collection in the middle of parsing is what lets another thread in.
    thresholds = gc.get_threshold()
    gc.callbacks.append(switch_threads)
    gc.set_threshold(5, 10**6, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(read, range(60))) == [3] * 60
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(switch_threads)
