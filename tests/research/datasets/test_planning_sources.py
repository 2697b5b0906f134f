import hashlib
from typing import get_args

import pytest

from stepline import InputError
from stepline.research.datasets import captaincook4d
from stepline.research.datasets.annotated import Action
from stepline.research.datasets.labelling import leading_token
from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.sources import SOURCES, DataSettings
from tests.research.datasets.source_files import (
    CHARADES_HEADER,
    COIN,
    DESCRIPTOR,
    FILES,
    STATES,
    niv_video,
)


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


def test_coin_as_released_has_the_official_split(read):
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
    assert {(video.video_id, video.duration_seconds, video.task) for video in videos} == {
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
