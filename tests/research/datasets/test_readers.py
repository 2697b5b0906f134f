import json
import os
import pickle

import h5py
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from stepline import InputError
from stepline.research.datasets.array_files import ArrayFile
from stepline.research.datasets.check import check_data_set
from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.sources import DataSettings

ROWS = np.arange(30, dtype=np.float32).reshape(10, 3)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def opened(folder, source, **settings):
    return DataSet(DataSettings(source=source, **settings), folder)


def iaw_item(name, video, spans, duration=16):
    box = {"manual": 1, "page": 3, "x": 75, "y": 150, "width": 300, "height": 150}
    annotation = [{"action": action, "start": start, "end": end} for action, start, end in spans]
    url = f"https://video.example/watch?v={video}"
    videos = [{"url": url, "duration": duration, "annotation": annotation}]
    return {
        "id": name,
        "category": "F",
        "subCategory": "Beds",
        "annotationList": [box] * 3,
        "videoList": videos,
    }


@pytest.fixture
def iaw(tmp_path):
    splits = {
        "train": [
            iaw_item("s1", "a_b-c", [(2, 0, 4), (0, 4, 6), (2, 8, 9)]),
            iaw_item("s2", "gone", [(0, 1, 2)]),
        ],
        "val": [iaw_item("s1", "long", [(1, 2, 5)], duration=60)],
        "test": [iaw_item("s2", "a_b-c", [(0, 10, 30)])],
    }
    keys = {"train": "s1_a_b-c", "val": "s1_long", "test": "s2_a_b-c"}
    for split, items in splits.items():
        write_json(tmp_path / f"dataset/split/{split}.json", items)
        torch.save({keys[split]: torch.tensor(ROWS)}, tmp_path / f"{split}_video_mae_768_r1.pt")
    torch.save({"s1": torch.eye(3), "s2": -torch.eye(3)}, tmp_path / "image_dino_768_r1.pt")
    return tmp_path


def test_iaw_has_boxes_and_repeated_and_absent_steps(iaw):
    features = opened(iaw, "iaw").load()
    first = features.examples[0]
    assert first.video.spans == [[(4, 6)], [], [(0, 4), (8, 9)]]
    assert (first.video.steps[0].page, first.video.boxes[0]) == (4, (2, 36, 72, 180, 144))
    assert first.video.steps[2].image == iaw / "dataset/F/Beds/s1/step/step-3.png"
    assert first.video.path == iaw / "dataset/F/Beds/s1/video/a_b-c.mp4"
    assert (first.video_rows == ROWS).all()
    assert [example.step_rows[0, 0] for example in features.examples] == [1, 1, -1]
    assert features.space.seconds_per_row == 1.6
    assert features.space.video.revision == "the files {split}_video_mae_768_r1.pt"


def test_max_videos_limits_each_split(iaw):
    assert [video.id for video in opened(iaw, "iaw", max_videos=1).videos] == [
        "s1_a_b-c",
        "s1_long",
        "s2_a_b-c",
    ]


def test_check_finds_each_kind_of_fault(iaw):
    report = check_data_set(opened(iaw, "iaw")).as_dict()
    problems = ["missing_features", "wrong_length", "span_outside", "two_splits"]
    found = [[finding["video"] for finding in report[problem]] for problem in problems]
    assert found == [["s2_gone"], ["s1_long"], ["s2_a_b-c"], ["s2_a_b-c"]]
    assert report["wrong_length"][0]["detail"] == "10 rows of 1.6 s, but it lasts 60 s"
    assert list(report["splits"]["train"].values()) == [2, 1, 4, 3, 1]
    assert report["can_train"]


def test_check_suggests_the_stride_when_most_lengths_are_off(iaw):
    report = check_data_set(opened(iaw, "iaw", seconds_per_row=0.5)).as_dict()
    assert "data.seconds_per_row may be 1.6" in report["wrong_length"][0]["detail"]


def test_features_of_another_encoder_are_refused_by_name(iaw):
    trained_on = opened(iaw, "iaw").load().space
    (iaw / "test_video_mae_768_r1.pt").rename(iaw / "test_video_clip_768_r2.pt")
    with pytest.raises(
        InputError, match=r"trained on .*video_mae_768_r1.* from .*video_clip_768_r2"
    ):
        opened(iaw, "iaw").load(["test"], like=trained_on)
    with pytest.raises(InputError, match=r"video_clip_768_r2.* but .*video_mae_768_r1"):
        opened(iaw, "iaw").load()


@pytest.mark.parametrize("layout", ["release", "two streams", "hdf5"])
def test_youcook2_in_each_released_layout(layout, tmp_path, tiny_bert):
    sentences = [{"segment": [0, 1], "sentence": "red"}, {"segment": [2, 3], "sentence": "blue"}]
    video = {"duration": 4.0, "subset": "validation", "annotations": sentences}
    write_json(tmp_path / "youcookii_annotations_trainval.json", {"database": {"x_y": video}})
    if layout == "release":
        torch.save({"17_x_y": torch.tensor(ROWS)}, tmp_path / "val_video_i3d_768_r.pt")
        torch.save({"17": torch.ones(2, 5)}, tmp_path / "text_mean_bert_768_r.pt")
    elif layout == "two streams":
        np.save(tmp_path / "x_y_resnet.npy", np.vstack([ROWS, ROWS[:1]])[:, :2])
        np.save(tmp_path / "x_y_bn.npy", ROWS[:, 2:])
    else:
        with h5py.File(tmp_path / "i3d.h5", "w") as file:
            file["x_y/features"] = ROWS
    features = opened(tmp_path, "youcook2", text_encoder=str(tiny_bert)).load()
    [example] = features.examples
    assert (example.video.split, example.video.spans) == ("val", [[(0, 1)], [(2, 3)]])
    assert (example.video_rows == ROWS).all()
    assert example.step_rows.shape == ((2, 5) if layout == "release" else (2, 16))
    stride = 0.5 if layout == "two streams" else 1 / 3
    assert features.space.seconds_per_row == pytest.approx(stride, abs=1e-3)


@pytest.mark.parametrize("has_manuals", [True, False])
def test_captaincook4d_never_lists_steps_as_they_were_performed(has_manuals, tmp_path):
    performed = [
        ("Stir the pot", 1, 2),
        ("Boil water", -1, -1),
        ("Add the salt.", 3, 4),
        ("Stir the pot", 5, 6),
    ]
    steps = [
        {"description": text, "start_time": start, "end_time": end}
        for text, start, end in performed
    ]
    write_json(
        tmp_path / "complete_step_annotations.json",
        {"1_1": {"activity_name": "Hot Pot", "steps": steps}},
    )
    write_json(tmp_path / "recordings_data_split_combined.json", {"test": ["1_1"]})
    (tmp_path / "video_information.csv").write_text("recording_id,duration(sec)\n1_1,9.5\n")
    manual = ["Boil water", "Add the salt", "Stir the pot"]
    if has_manuals:
        write_json(tmp_path / "manuals.json", {"Hot Pot": manual})
    else:
        graph = {0: "START", 1: manual[2], 2: manual[1], 3: manual[0], 4: "END"}
        edges = [[0, 3], [3, 2], [2, 1], [1, 4]]
        write_json(tmp_path / "task_graphs/hotpot.json", {"steps": graph, "edges": edges})
    [video] = opened(tmp_path, "captaincook4d").videos
    assert [step.text for step in video.steps] == manual
    assert (video.spans, video.duration_seconds) == ([[], [(3, 4)], [(1, 2), (5, 6)]], 9.5)


def test_annotations_that_are_missing_or_wrong_are_named(iaw):
    with pytest.raises(InputError, match=r"no youcookii_annotations_trainval\.json in this folder"):
        opened(iaw, "youcook2")
    write_json(iaw / "dataset/split/val.json", [iaw_item("s1", "v", [(3, 0, 1)])])
    with pytest.raises(
        InputError, match=r"val\.json: video v has action 3, but item s1 has 3 steps"
    ):
        opened(iaw, "iaw")


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("name", ["a.pt", "old.pt", "a.npy", "a.npz", "bare.npy"])
def test_loading_features_runs_no_code(name, tmp_path):
    path, payload = tmp_path / name, MakesAFolder(tmp_path / "ran")
    if name.endswith(".pt"):
        torch.save({"rows": payload}, path, _use_new_zipfile_serialization=name == "a.pt")
    elif name == "bare.npy":
        path.write_bytes(pickle.dumps(payload))
    else:
        (np.save if name == "a.npy" else np.savez)(path, np.array([payload]))
    with pytest.raises(InputError, match="Only plain arrays are loaded"):
        ArrayFile(path).rows()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".pt", ".safetensors", ".h5"])
def test_each_format_reads_whole_and_is_refused_when_cut_off(suffix, tmp_path):
    path = tmp_path / f"rows{suffix}"
    if suffix == ".h5":
        with h5py.File(path, "w") as file:
            file["rows"] = ROWS
    else:
        {
            ".npy": lambda: np.save(path, ROWS.astype(">f8")),
            ".npz": lambda: np.savez_compressed(path, ROWS.astype(np.int8)),
            ".pt": lambda: torch.save(torch.tensor(ROWS, dtype=torch.bfloat16), path),
            ".safetensors": lambda: save_file({"rows": ROWS}, path),
        }[suffix]()
    assert (ArrayFile(path).rows() == ROWS).all()
    cut = tmp_path / f"cut{suffix}"
    cut.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=f"cut{suffix}: this file is damaged"):
        ArrayFile(cut).rows()


@pytest.mark.parametrize(
    ("rows", "message"),
    [(ROWS[0], r"shape \(3,\)"), (ROWS[:0], "rows of"), (ROWS + np.inf, "not finite")],
)
def test_an_array_that_is_no_features(rows, message, tmp_path):
    np.save(tmp_path / "rows.npy", rows)
    with pytest.raises(InputError, match=message):
        ArrayFile(tmp_path / "rows.npy").rows()
