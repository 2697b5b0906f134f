import pickle
from collections import OrderedDict
from pathlib import Path

import h5py
import numpy as np
import pytest

from stepline import InputError
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.array_files import ArrayFile
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.released import ReleasedFeatures

ROWS = np.arange(30, dtype=np.float32).reshape(10, 3)
VIDEO = AnnotatedVideo("a", "a", "a", "train", 10, [], [])
# "npy" is `np.save`; a number is `pickle.dump` with that protocol.
WRITERS = ["npy", 2, 3, 4, 5]


def write_pickled(path, content, writer):
    if writer == "npy":
        np.save(path, content)
    else:
        path.write_bytes(pickle.dumps(content, writer))
    return path


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "rows", [ROWS, np.asfortranarray(ROWS), ROWS.astype(">f8"), ROWS.astype(np.float16)]
)
def test_a_pickled_dict_gives_its_rows(rows, writer, tmp_path):
    beside = {"cls": np.int64(3), "name": np.array("é"), "none": np.zeros(0), "ids": [1, None]}
    content = OrderedDict(beside, frames_features=rows, ragged=np.array([[1], "a"], dtype=object))
    found = ArrayFile(write_pickled(tmp_path / "a.npy", content, writer)).rows("frames_features")
    assert np.array_equal(found, ROWS)
    assert found.flags.writeable


def test_a_pickle_of_numpy_1_is_read(tmp_path):
    data = pickle.dumps({"rows": ROWS}, 2)
    assert b"numpy._core" in data
    (tmp_path / "a.npy").write_bytes(data.replace(b"numpy._core", b"numpy.core"))
    assert np.array_equal(ArrayFile(tmp_path / "a.npy").rows(), ROWS)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("maker", ["pathlib", "numpy"])
def test_a_pickle_cannot_make_a_file(maker, writer, tmp_path):
    made = tmp_path / "made.npy"
    call = Calls(Path.touch, made) if maker == "pathlib" else Calls(np.save, str(made), [1])
    path = write_pickled(tmp_path / "a.npy", {"frames_features": ROWS, "more": call}, writer)
    with pytest.raises(InputError, match=r"a\.npy: .*Only plain arrays are loaded"):
        ArrayFile(path)
    assert not made.exists()
    np.load(path, allow_pickle=True)
    assert made.exists()


@pytest.mark.parametrize("writer", WRITERS)
def test_pickled_objects_are_no_rows(writer, tmp_path):
    path = write_pickled(tmp_path / "a.npy", {"rows": ROWS.astype(object)}, writer)
    with pytest.raises(InputError, match="holds Python objects"):
        ArrayFile(path).rows()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_pickle_that_is_cut_off_anywhere_is_named(writer, tmp_path):
    data = write_pickled(tmp_path / "a.npy", {"rows": ROWS}, writer).read_bytes()
    for length in range(1, len(data), 7):
        (tmp_path / "a.npy").write_bytes(data[:length])
        with pytest.raises(InputError, match=r"a\.npy: this file is damaged"):
            ArrayFile(tmp_path / "a.npy").rows()


@pytest.mark.parametrize(
    ("pattern", "key"),
    [
        ("v_a/c3d", "v_a/c3d"),
        ("*_b/c3d", "v_b/c3d"),
        ("v_[a]", "v_a"),
        ("v_a/i3d", None),
        ("v_c/c3d", None),
        ("v_a/c3d/deeper", None),
    ],
)
def test_nested_hdf5_keys(pattern, key, tmp_path):
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file["v_a/c3d"], file["v_a/other"], file["v_b/c3d"] = ROWS, -ROWS, ROWS
    assert ArrayFile(tmp_path / "all.h5").find(pattern) == key


@pytest.mark.parametrize("location", ["{video}.npz|3", "{video}.npz#rows|3"])
@pytest.mark.parametrize("stored", [ROWS, ROWS.T])
def test_a_width_turns_channels_first_arrays_only(stored, location, tmp_path):
    np.savez(tmp_path / "a.npz", rows=stored)
    found = ReleasedFeatures(DataFolder(tmp_path)).read(location, VIDEO)
    assert np.array_equal(found.rows, ROWS)
    assert found.identity == "the files {video}.npz"


def test_an_array_of_another_width_is_named(tmp_path):
    np.save(tmp_path / "a.npy", ROWS)
    with pytest.raises(InputError, match=r"a\.npy: expected 4 channels, got shape \(10, 3\)"):
        ReleasedFeatures(DataFolder(tmp_path)).read("{video}.npy|4", VIDEO)
