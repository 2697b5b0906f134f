import hashlib
import json
import pickle
from typing import get_args

import h5py
import numpy as np
import pytest
import torch

from stepline import InputError
from stepline.datasets import captaincook4d
from stepline.datasets.annotated import Action, States
from stepline.datasets.labelling import leading_token
from stepline.datasets.loading import DataSet
from stepline.datasets.sources import SOURCES, DataSettings

ROWS = np.arange(5 * 1024, dtype=np.float32).reshape(5, 1024)
DESCRIPTOR = {"description": "Lift it", "before": ["It is low."], "after": ["It is high."]}
STATES = States(("It is low.",), ("It is high.",))


def niv_video(*steps):
    return {"task": "Tyre", "steps": [{"action": a, "start": s, "end": e} for a, s, e in steps]}


def coin_video(subset, *steps, task="FixBike", number=7):
    annotation = [{"id": str(n), "label": label, "segment": span} for n, label, span in steps]
    facts = {"class": task, "recipe_type": number, "subset": subset, "duration": 30}
    return facts | {"annotation": annotation}


def goal(name, *steps):
    substep = {"start_time": 0, "end_time": 1, "step_description": "Reach"}
    segments = [
        {"start_time": start, "end_time": end, "step_description": text, "segments": [substep]}
        for text, start, end in steps
    ]
    return {"video_uid": name, "end_time": 8, "goal_category": "TEA", "segments": segments}


def guide_task(name):
    steps = [("Serve.", [5, 7]), ("", [3, 4]), (" Wash. ", [1, 2])]
    specific = {at: {"guideline_step": text, "bounds": b} for at, (text, b) in enumerate(steps)}
    guideline = {"10": "Serve.", "1": "Wash.", "2": "Fry."}
    videos = {name: {"specific_step": specific}}
    return {"query": "How to fry", "guideline_steps": guideline, "videos": videos}


COIN = {
    "a_b": coin_video("training", (11, "lift", [9, 12]), (9, "spin", [1, 2]), (10, "oil", [4, 4])),
    "b": coin_video("testing", (1, "lift", [0, 1]), task="MoveBed", number=8),
}
CHARADES_HEADER = "id,script,actions,length\n"
FILES = {
    "niv": {
        "schema/niv_train.json": {
            "tyre_1": niv_video(("lift", 5, 6), ("brake", 1, 2), ("lift", 3, 4), ("turn", 9, 8)),
            "tyre_2": niv_video(),
        },
        "schema/niv_valid.json": {"tyre_3": niv_video(("turn", 2, 2), ("lift", 3, 4))},
        "schema/niv_task.json": {"Tyre": ["turn", "lift", "brake"]},
        "descriptors_niv.json": {"Tyre": {"lift": DESCRIPTOR}},
    },
    "coin": {
        "coin_train_70.json": [{"a_b": COIN["a_b"]}],
        "coin_test_30.json": [{"b": COIN["b"]}],
        "split_official_ids.json": {"train": ["b", "gone"], "test": ["a_b"]},
        "descriptors_coin.json": {"Fix Bike": {"lift": DESCRIPTOR}},
    },
    "crosstask": {
        "tasks_primary.txt": "1\nMake Tea\nurl\n3\nboil,lift,stir\n\n2\nMake Jam\nurl\n1\nstir\n\n",
        "annotations/1_a_b.csv": "3,6.5,8\n2,1,2\n1,4,4\n3,3,4\n",
        "annotations/2_b.csv": "1,0,1\n",
        "constraints/2_b.csv": "1,5,6\n",
        "videos_val.csv": "2,b,url\n",
        "descriptors_crosstask.json": {"Make Tea": {"lift": DESCRIPTOR}},
    },
    "tacos": {
        "test.json": {
            "s1-d2.avi": {
                "fps": 10,
                "num_frames": 100,
                "timestamps": [[0, 10], [30, 40], [20, 50], [0, 40], [0, 20]],
                "sentences": ["He peels", "He cuts", "He cooks", "She dines", "The man washes"],
            }
        }
    },
    "hirest": {
        "all_data_val.json": {
            "Make Tea": {
                "a_b.mp4": {
                    "v_duration": 9,
                    "steps": [{"heading": "Boil water ", "absolute_bounds": [1, 2]}],
                },
                "b.mp4": {"v_duration": 5, "steps": []},
            }
        },
        "all_data_test.json": {"Make Jam": {"c.mp4": {"v_duration": 5, "steps": []}}},
    },
    "goalstep": {
        "goalstep_train.json": {"videos": [goal("g1", ("Pours tea", 5, 9), ("Boils it", 1, 2))]},
        "goalstep_valid.json": {"videos": [goal("g2", ("Stirs", 1, 2)), goal("g3")]},
    },
    "activitynet": {
        name: {
            "v_a": {
                "duration": 9,
                "timestamps": [[2, 9], [0, 5], [3, 1]],
                "sentences": [" She jumps.", "A man is seen running.", "He sits."],
            }
        }
        for name in ("train.json", "val_1.json", "val_2.json")
    },
    "charades-ego": {
        "Charades_v1_classes.txt": "c000 Sitting down\nc001 Closing a door\nc002 Eating\n",
        "CharadesEgo_v0_test.csv": CHARADES_HEADER
        + 'AB1,"Sit, then\nclose",c001 4 6;c000 0 5;c002 3 3,7.5\nAB2,,,\n',
        "CharadesEgo_v0_egocentric_test.csv": CHARADES_HEADER + "AB1EGO,,c002 1 2,\n",
    },
    "guide": {"all.json": [guide_task("k1")], "val.json": [guide_task("k2")], "other.json": {}},
    "egoexolearn": {
        "splits/ego_train_annotations.bundle": "e1.txt\n",
        "splits/exo_test_annotations.bundle": "e1.txt",
        "semantic_en.json": [{"key": "Cut meat", "value": "1"}, {"key": "Cut egg", "value": "2"}],
        "video_meta_downsampled.json": [
            {"video_uid": "e1", "num_frames": 200.0, "fps": 25.0, "task": "task5"}
        ],
        "coarse_segments_fps25.json": {"e1": [[1, 0, 25], [0, 25, 50], [2, 50, 75], [1, 75, 125]]},
    },
    "youcook2": {
        "youcookii_annotations_trainval.json": {
            "database": {
                "y": {
                    "duration": 9,
                    "subset": "training",
                    "recipe_type": "101",
                    "annotations": [
                        {"segment": [4, 5], "sentence": "Add salt"},
                        {"segment": [3, 3], "sentence": "wait"},
                        {"segment": [1, 2], "sentence": "boil, then drain"},
                    ],
                }
            }
        }
    },
    "captaincook4d": {
        "complete_step_annotations.json": {
            "1_1": {
                "activity_name": "Soup",
                "steps": [
                    {"description": "Stir the pot", "start_time": 5, "end_time": 6},
                    {"description": "Boil water", "start_time": -1, "end_time": -1},
                    {"description": "Lift the lid.", "start_time": 1, "end_time": 2},
                ],
            }
        },
        "recordings_data_split_combined.json": {"val": ["1_1"]},
        "video_information.csv": "recording_id,duration(sec)\n1_1,9.5\n",
        "manuals.json": {"Soup": ["Boil water", "Lift the lid", "Stir the pot"]},
    },
}


@pytest.fixture
def read(tmp_path):
    """Writes a source's files and reads them. In `changes`, None leaves a file out."""

    def read(source, changes=None, save=str.encode):
        for name, content in (FILES[source] | (changes or {})).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if content is not None:
                path.write_bytes(save(content if isinstance(content, str) else json.dumps(content)))
        return DataSet(DataSettings(source=source), tmp_path).videos

    return read


def splits(videos):
    return [(video.id, video.split) for video in videos]


def manual(video):
    return [(step.text, spans) for step, spans in zip(video.steps, video.spans, strict=True)]


def test_every_source_can_be_chosen():
    assert set(get_args(DataSettings.model_fields["source"].annotation)) == set(SOURCES)


@pytest.mark.parametrize(
    ("sentence", "label"),
    [
        ("Add the salt", "add"),
        (' "MIX," she says', "mix"),
        ("The person cuts it.", "cuts"),
        ("Then, a young man is seen running", "running"),
        ("He’s peeling", "peeling"),
        ("Stir-frying", "stir-frying"),
        ("2. Sauté them", "sauté"),
        ("The man.", "the"),
        ("1 ...", None),
    ],
)
def test_leading_token(sentence, label):
    assert leading_token(sentence) == label


def test_niv_keeps_the_files_order_and_steps_of_no_length(read):
    train, val = videos = read("niv")
    assert splits(videos) == [("tyre_1", "train"), ("tyre_3", "val")]
    assert train.actions == [
        Action("lift", 5, 6, states=STATES),
        Action("brake", 1, 2),
        Action("lift", 3, 4, states=STATES),
    ]
    assert manual(train) == [("turn", []), ("lift", [(3, 4), (5, 6)]), ("brake", [(1, 2)])]
    assert (train.task, train.duration_seconds) == ("Tyre", 6)
    assert (val.actions[0], manual(val)[0]) == (Action("turn", 2, 2), ("turn", []))


def test_niv_without_its_optional_files(read):
    train, _ = read("niv", {"schema/niv_task.json": None, "descriptors_niv.json": None})
    assert [step.text for step in train.steps] == ["brake", "lift", "turn"]
    assert train.actions[0].states is None


def test_coin_pools_its_files_and_takes_the_official_split(read):
    bed, bike = videos = read("coin")
    assert splits(videos) == [("b", "train"), ("a_b", "test")]
    assert bike.actions == [Action("lift", 9, 12, states=STATES), Action("spin", 1, 2)]
    assert manual(bike) == [("spin", [(1, 2)]), ("oil", []), ("lift", [(9, 12)])]
    assert (bike.task, bike.duration_seconds) == ("FixBike", 30)
    assert bed.actions == [Action("lift", 0, 1)]


def test_coin_as_released_has_its_own_split(read):
    videos = read("coin", {"COIN.json": {"database": COIN}})
    assert splits(videos) == [("a_b", "train"), ("b", "test")]


def test_crosstask_names_and_sorts_its_steps(read):
    tea, jam = videos = read("crosstask")
    assert splits(videos) == [("a_b", "train"), ("b", "val")]
    assert tea.actions == [
        Action("lift", 1, 2, states=STATES),
        Action("stir", 3, 4),
        Action("stir", 6.5, 8),
    ]
    assert manual(tea) == [("boil", []), ("lift", [(1, 2)]), ("stir", [(3, 4), (6.5, 8)])]
    assert (tea.task, tea.duration_seconds) == ("Make Tea", 8)
    assert jam.actions == [Action("stir", 0, 1)]


def test_crosstask_prefers_plates_split(read):
    plate = {
        "split_plate/cross_task_data_False.json": [{"id": {"task": "2", "vid": "b"}}],
        "split_plate/cross_task_data_True.json": [{"id": {"task": "1", "vid": "a_b"}}],
    }
    assert splits(read("crosstask", plate)) == [("b", "train"), ("a_b", "val")]


def test_tacos_has_a_video_for_each_sequence(read):
    videos = read("tacos")
    assert splits(videos) == [("s1-d2", "test"), ("s1-d2~2", "test"), ("s1-d2~3", "test")]
    assert {(own.video_id, own.duration_seconds, own.task) for own in videos} == {
        ("s1-d2", 10, None)
    }
    assert len({video.manual_id for video in videos}) == 3
    assert [action.label for action in videos[0].actions] == ["peels", "cooks", "cuts"]
    assert videos[2].actions == [Action("washes", 0, 2, "The man washes")]


def test_hirest_leaves_out_videos_without_steps(read):
    [video] = read("hirest")
    assert (video.id, video.split, video.task) == ("a_b", "val", "Make Tea")
    assert (video.actions, video.duration_seconds) == ([Action("boil", 1, 2, "Boil water")], 9)


def test_goalstep_reads_steps_and_no_substeps(read):
    train, val = videos = read("goalstep")
    assert splits(videos) == [("g1", "train"), ("g2", "val")]
    assert manual(train) == [("Boils it", [(1, 2)]), ("Pours tea", [(5, 9)])]
    assert (train.task, train.duration_seconds, val.duration_seconds) == ("TEA", 9, 8)


def test_activitynet_keeps_footage_that_is_in_two_splits(read):
    train, val = videos = read("activitynet")
    assert splits(videos) == [("v_a", "train"), ("v_a~2", "val")]
    assert train.actions == [
        Action("running", 0, 5, "A man is seen running."),
        Action("jumps", 2, 9, "She jumps."),
    ]
    assert (val.video_id, val.task) == ("v_a", None)


def test_charades_ego_gives_a_pair_one_manual(read):
    first, third = videos = read("charades-ego")
    assert splits(videos) == [("AB1EGO", "test"), ("AB1", "test")]
    assert third.actions == [Action("Sitting down", 0, 5), Action("Closing a door", 4, 6)]
    assert manual(first) == [("Closing a door", []), ("Eating", [(1, 2)]), ("Sitting down", [])]
    assert (first.manual_id, first.steps) == (third.manual_id, third.steps)
    assert (first.duration_seconds, third.duration_seconds, third.task) == (2, 7.5, None)


def test_charades_ego_reads_each_row_of_version_1_once(read):
    table = CHARADES_HEADER + "CD1EGO,,c000 0 1,3\n"
    tables = {f"CharadesEgo_v1_train{part}.csv": table for part in ("", "_only1st")}
    assert splits(read("charades-ego", tables)) == [("CD1EGO", "train")]


def test_guide_labels_actions_with_their_guideline_step(read):
    video, _ = videos = read("guide")
    assert splits(videos) == [("k1", "train"), ("k2", "val")]
    assert video.actions == [Action("Wash.", 1, 2), Action("Serve.", 5, 7)]
    assert manual(video) == [("Wash.", [(1, 2)]), ("Fry.", []), ("Serve.", [(5, 7)])]
    assert (video.task, video.duration_seconds) == ("How to fry", 7)


FRAME_LABELS = {
    "coarse_segments_fps25.json": None,
    "gts_fps25/e1.txt": "1\n" * 25 + "0\n" * 25 + "2\n" * 25 + "1\n" * 50,
}


@pytest.mark.parametrize("changes", [{}, FRAME_LABELS], ids=["runs", "frames"])
def test_egoexolearn_drops_the_background(changes, read):
    video, _ = videos = read("egoexolearn", changes)
    assert splits(videos) == [("e1", "train"), ("e1~2", "test")]
    assert video.actions == [
        Action("cut", 0, 1, "Cut meat"),
        Action("cut", 2, 3, "Cut egg"),
        Action("cut", 3, 5, "Cut meat"),
    ]
    assert manual(video) == [("Cut egg", [(2, 3)]), ("Cut meat", [(0, 1), (3, 5)])]
    assert (video.task, video.duration_seconds) == ("task5", 8)


def test_youcook2_has_actions_and_a_recipe(read):
    [video] = read("youcook2")
    assert video.actions == [
        Action("boil", 1, 2, "boil, then drain"),
        Action("add", 4, 5, "Add salt"),
    ]
    assert (len(video.steps), video.task) == (3, "101")
    assert read("youcook2", {"label_foodtype.csv": "101,BLT\n"})[0].task == "BLT"


def test_captaincook4d_labels_actions_as_its_manual_does(read, tmp_path, monkeypatch):
    key = hashlib.sha256(b"Lift the lid").hexdigest()[:12]
    monkeypatch.setattr(captaincook4d, "_STATES_FILE", tmp_path / "states.json")
    states = {"format": "stepline.states/1", "states": {key: DESCRIPTOR}}
    [video] = read("captaincook4d", {"states.json": states})
    assert video.actions == [
        Action("Lift the lid", 1, 2, states=STATES),
        Action("Stir the pot", 5, 6),
    ]
    assert video.task == "Soup"


@pytest.mark.parametrize("source", FILES)
def test_files_saved_on_windows_read_the_same(source, read):
    assert read(source, save=lambda text: text.replace("\n", "\r\n").encode("utf-16")) == read(
        source
    )


@pytest.mark.parametrize("source", FILES)
def test_a_folder_without_annotations_is_named(source, tmp_path):
    with pytest.raises(InputError, match=r"there is no .* in this folder or below it"):
        DataSet(DataSettings(source=source), tmp_path)


UNPAIRED = {"v": {"duration": 1, "timestamps": [], "sentences": ["a"]}}
CHARADES_TABLE = "CharadesEgo_v0_test.csv"


@pytest.mark.parametrize(
    ("source", "name", "content", "cause"),
    [
        ("niv", "schema/niv_train.json", {"v": niv_video((" ", 1, 2))}, "v, steps #1, action"),
        ("niv", "descriptors_niv.json", {"Tyre": {"lift": {}}}, "Tyre, lift, before"),
        ("coin", "coin_test_30.json", '[{"b": ', "not valid JSON"),
        ("coin", "split_official_ids.json", None, "there is no"),
        ("crosstask", "annotations/2_b.csv", "2,0,1", "step 2, but task 2 has 1 steps"),
        ("crosstask", "annotations/2_b.csv", "1,0,1\n\n1,0,5,1,5", "line 3: there are more cells"),
        ("crosstask", "annotations/2_b.csv", "1;0;1", "line 1: step: .* separated by commas"),
        ("crosstask", "annotations/2_b.csv", "1,0,nan", "line 1: end"),
        ("crosstask", "annotations/3_c.csv", "1,0,1", "there is no task 3"),
        ("crosstask", "tasks_primary.txt", "1\nTea\nurl\n3\nboil,stir", 'task that begins "1"'),
        ("tacos", "val.json", {"v": {**UNPAIRED["v"], "fps": 0}}, "v, fps"),
        ("hirest", "all_data_val.json", {"Tea": {"a.mp4": {}}}, "Tea, a.mp4, v_duration"),
        ("goalstep", "goalstep_val.json", {"videos": []}, "are the val split; keep one"),
        ("activitynet", "val_1.json", UNPAIRED, "v: 0 times for 1 sentences"),
        ("charades-ego", CHARADES_TABLE, CHARADES_HEADER + "A,,c009 1 2,3", "A has c009"),
        ("charades-ego", CHARADES_TABLE, CHARADES_HEADER + "A,,c000 1,3", "line 2: actions #1"),
        ("charades-ego", CHARADES_TABLE, CHARADES_HEADER + 'A,"cut off', "not valid CSV"),
        ("charades-ego", "Charades_v1_classes.txt", "c000\n", "line 1: expected a class"),
        ("guide", "all.json", '[{"guideline_steps": {', "not valid JSON"),
        ("egoexolearn", "coarse_segments_fps25.json", {"e1": [[3, 0, 1]]}, "e1 has class 3"),
        ("egoexolearn", "coarse_segments_fps25.json", {}, "e1 is in ego_train"),
        ("egoexolearn", "video_meta_downsampled.json", [], "e1 is in ego_train"),
    ],
)
def test_a_damaged_file_is_named_with_its_fault(source, name, content, cause, read):
    with pytest.raises(InputError, match=cause) as caught:
        read(source, {name: content})
    assert name.rpartition("/")[2] in str(caught.value)


def test_a_bad_frame_label_is_named_with_its_line(read):
    with pytest.raises(InputError, match=r'e1\.txt: line 3: expected a class number, got "x"'):
        read("egoexolearn", FRAME_LABELS | {"gts_fps25/e1.txt": "1\n1\nx\n"})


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
    assert {own.video.video_id for own in features.examples} == set(expected)
    for own in features.examples:
        assert np.array_equal(own.video_rows, expected[own.video.video_id])
    assert features.space.seconds_per_row == pytest.approx(seconds_per_row, abs=1e-3)
