import json

import numpy as np
import pytest

import stepline
from stepline import InputError
from stepline.research.datasets.check import Problem, check_data_set
from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.sources import DataSettings

SUBTITLES = "WEBVTT\n\n00:00.000 --> 00:01.500\nRed.\n\n00:01.500 --> 00:03.000\nBlue.\n"
STEPS = [{"text": "red", "spans": [[0, 1.5]]}, {"text": "blue", "spans": [[1.5, 3]]}]


@pytest.fixture
def folder(tmp_path):
    for name in [*(f"train/t{number}" for number in range(7)), "val/v0", "val/v1"]:
        (video := tmp_path / "data" / name).mkdir(parents=True)
        (video / "truth.json").write_text(json.dumps({"duration": 4.2, "steps": STEPS}))
        (video / "subtitles.vtt").write_text(SUBTITLES)
    return tmp_path / "data"


def opened(folder, encoder):
    return DataSet(DataSettings(source="narration", text_encoder=str(encoder)), folder, "cpu")


def test_a_row_is_what_is_said_during_it(folder, tiny_bert):
    data_set = opened(folder, tiny_bert)
    red, blue = data_set.text_rows(["Red.", "Blue."]).rows
    assert not np.allclose(red, blue)
    expected = np.array([red, (red + blue) / 2, blue, 0 * red, 0 * red])
    assert data_set.load(["test"]).examples[0].video_rows == pytest.approx(expected, abs=1e-5)


def test_the_released_validation_videos_choose_no_epoch(folder, tiny_bert):
    splits = [(video.id[0], video.split) for video in opened(folder, tiny_bert).videos]
    assert sorted(splits) == [*[("t", "train")] * 6, ("t", "val"), *[("v", "test")] * 2]


def test_two_videos_of_one_name_are_refused(folder, tiny_bert):
    (folder / "val/v0").rename(folder / "val/t0")
    with pytest.raises(InputError, match=r"t0: a folder's name is its video's id, and .*t0 has it"):
        opened(folder, tiny_bert)


def test_missing_and_empty_subtitles_are_named_and_stop_nothing(folder, tiny_bert):
    (folder / "val/v0/subtitles.vtt").unlink()
    (folder / "val/v1/subtitles.vtt").rename(folder / "val/v1/subtitles.srt")
    (folder / "train/t0/subtitles.vtt").write_text("WEBVTT\n")
    data_set = opened(folder, tiny_bert)
    findings = check_data_set(data_set).findings[Problem.MISSING_FEATURES]
    assert all("subtitles." in finding.detail for finding in findings)
    assert {finding.video for finding in findings} == data_set.load().missing.keys() == {"t0", "v0"}
    assert len(data_set.ids_with_features()) == 7


def test_its_run_is_scored_but_reads_no_video(folder, tiny_bert, tmp_path, colours):
    overrides = {"data.text_encoder": str(tiny_bert)}
    stepline.train(
        "configs/narration/even-split.toml", folder, tmp_path / "run", overrides=overrides
    )
    # The five rows are halved at 2.5 s.
    miou = stepline.evaluate(tmp_path / "run", folder).figures["miou"]
    assert miou == pytest.approx(50 * (1.5 / 2.5 + 0.5 / 2.7))
    with pytest.raises(InputError, match=r"subtitles read by .* but raw files"):
        stepline.align(colours[0], ["red"], model=tmp_path / "run")
