import json
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepline._support.cache import Cache


def test_trimming_drops_what_was_used_longest_ago_and_nothing_foreign(run):
    cache = Cache.open()
    for name in "abc":
        cache.store({"rows": np.zeros(100_000, np.uint8)}, "frames", name)
    for age, path in enumerate(cache.folder.rglob("*.npz")):
        os.utime(path, (age, age))
    (notes := cache.folder / "frames" / "notes.txt").write_text("mine")
    cache.load("frames", "a")
    assert json.loads(run("cache", "--json")[1])["kinds"]["frames"]["entries"] == 3
    run("cache", "--trim", "150kB")
    assert [name for name in "abc" if cache.load("frames", name)] == ["a"]
    assert "0 bytes in" in run("cache", "--trim", "0")[1]
    assert notes.exists()


@pytest.mark.parametrize("size", ["500", "lots", "-1GB", "1,000MB"])
def test_an_unclear_size_is_refused(run, size):
    status, _, error = run("cache", f"--trim={size}")
    assert status == 2
    assert "expected a size" in error


@given(place=st.integers(0, 2000), value=st.integers(0, 255))
def test_an_entry_with_a_changed_byte_is_whole_or_missing(tmp_path_factory, place, value):
    cache, arrays = Cache(tmp_path_factory.mktemp("apart")), {"a": np.arange(5), "b": np.ones(3)}
    cache.store(arrays, "frames", "key")
    [path] = cache.folder.rglob("*.npz")
    data = bytearray(path.read_bytes())
    data[place % len(data)] = value
    path.write_bytes(data)
    if (found := cache.load("frames", "key")) is not None:
        np.testing.assert_equal(found, arrays)
