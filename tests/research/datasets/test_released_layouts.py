import pickle

import h5py
import numpy as np
import pytest
import torch

from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.sources import DataSettings

ROWS = np.arange(5 * 1024, dtype=np.float32).reshape(5, 1024)


def write_features(folder, location, rows):
    name, _, key = location.partition("#")
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    if path.suffix in (".h5", ".hdf5"):
        with h5py.File(path, "w") as file:
            file[key] = rows
    elif path.suffix == ".pt":
        torch.save(torch.tensor(rows), path)
    elif key:
        path.write_bytes(pickle.dumps({key: rows, "steps_features": -rows}))
    else:
        np.save(path, rows)


@pytest.mark.parametrize(
    ("source", "locations", "decoy", "seconds_per_row"),
    [
        ("niv", "tyre_1.npy#frames_features", None, 1),
        ("coin", "MoveBed_8_b.npy#frames_features FixBike_7_a_b.npy#frames_features", None, 1),
        ("crosstask", "1_a_b.npy#frames_features 2_b.npy#frames_features", "b.npy", 1),
        ("crosstask", "a_b.npy b.npy", None, 1),
        ("tacos", "tall_c3d_features.hdf5#s1-d2.avi", None, 0.408),
        ("hirest", "eva_clip_features/a_b.mp4.pt", "eva_clip_features_32_frame/a_b.mp4.pt", 1),
        ("hirest", "a_b.mp4.pt", "a_b.pt", 1),
        ("hirest", "a_b.pt", None, 1),
        ("goalstep", "g1.pt g2.pt", None, 0.533),
        ("activitynet", "sub.c3d.hdf5#v_a/c3d_features", "PCA.hdf5#U", 0.267),
        ("activitynet", "all.hdf5#v_a/c3d_features", None, 0.267),
        ("activitynet", "all.h5#v_a/c3d_features", None, 0.267),
        ("charades-ego", "AB1EGO.npy AB1.npy", None, 1),
        ("guide", "k1.pt", None, 1),
        ("egoexolearn", "e1.pt", None, 0.04),
    ],
)
def test_each_released_layout(source, locations, decoy, seconds_per_row, read, tmp_path, tiny_bert):
    footage = list(dict.fromkeys(video.video_id for video in read(source)))
    expected = {}
    for number, location in enumerate(locations.split()):
        rows = expected[footage[number]] = ROWS + number
        write_features(tmp_path, location, rows.T if source == "egoexolearn" else rows)
    if decoy:
        write_features(tmp_path, decoy, -ROWS)
    features = DataSet(DataSettings(source=source, text_encoder=str(tiny_bert)), tmp_path).load()
    assert {example.video.video_id for example in features.examples} == set(expected)
    for example in features.examples:
        assert np.array_equal(example.video_rows, expected[example.video.video_id])
    assert features.space.seconds_per_row == pytest.approx(seconds_per_row, abs=1e-3)
