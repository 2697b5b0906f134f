"""Reading stored arrays."""

import ast
import io
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from stepline._support.arrays import read_arrays


def test_threads_never_parse_headers_at_once(monkeypatch):
    np.savez(file := io.BytesIO(), rows=np.arange(3))
    parse, events = ast.literal_eval, []

    def slow_parse(text):
        events.append("enter")
        time.sleep(0.02)
        events.append("leave")
        return parse(text)

    monkeypatch.setattr(ast, "literal_eval", slow_parse)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(read_arrays, [io.BytesIO(file.getvalue()) for _ in range(4)]))
    assert [arrays["rows"].tolist() for arrays in found] == [[0, 1, 2]] * 4
    assert events == ["enter", "leave"] * 4
