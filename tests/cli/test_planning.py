import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import planted_plans

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture
def leaky(tmp_path, planted_plans_data):
    data = shutil.copytree(planted_plans_data, tmp_path / "data")
    descriptors = json.loads((data / "descriptors_niv.json").read_text())
    descriptors["red"]["move c"]["before"] = ["About to move C."]
    (data / "descriptors_niv.json").write_text(json.dumps(descriptors))
    return data


def test_from_clearing_a_query_to_training_on_the_stored_set(run, leaky, tmp_path, tiny_bert):
    command = ["data", "episodes", "niv", "--data", leaky, "--candidates", 3, "-o", "set"]
    command += ["--set", "episodes.cells=6"]
    summary = json.loads(run(*command, "--json")[1])
    assert (summary["eval_windows"], summary["majority"]) == (64, 6.25)
    assert (summary["gate"]["quarantined"], summary["gate"]["cleared"]) == (24, 0)

    quarantine = Path("set/quarantine.csv")
    quarantine.write_text(quarantine.read_text().replace(",,label: move c", ",clear,label: move c"))
    for _ in range(2):
        assert "192 of 192 queries pass (100.0%), 24 of them cleared" in run(*command)[1]

    config = planted_plans.write_config(tmp_path / "osef.toml", tiny_bert, {"name": "osef"})
    training = ["train", config, "--data", leaky, "--set", "episodes.folder=set"]
    status, _, error = run(*training, "--set", "episodes.horizon=4")
    assert (status, "these episodes have episodes.horizon=3, not 4" in error) == (2, True)
    assert run(*training)[0] == 0
    for probe in ([], ["--probe", "candidates=5"]):
        scores = json.loads(run("evaluate", "osef-run", "--data", leaky, "--json", *probe)[1])
        assert (scores["episodes"], scores["diagnostic"]) == (64, False)
    assert {"r1", "mrr", "macc", "plan_sr", "full_sr", "full@0.3", "full@0.5"} < scores.keys()

    quarantine.write_text(quarantine.read_text().replace(",clear,", ",,"))
    options = ["osef-run", "--data", leaky, "--json"]
    assert json.loads(run("evaluate", *options, "--probe", "candidates=5")[1])["episodes"] == 64
    _, printed, _ = run("evaluate", *options, "--set", "episodes.folder=")
    assert json.loads(printed)["episodes_sha256"] != scores["episodes_sha256"]

    Path("set/test.jsonl").write_text("{}\n")
    status, _, error = run("evaluate", "osef-run", "--data", leaky)
    assert (status, "test.jsonl: this does not have the hash" in error) == (2, True)


def test_building_again_loses_nothing_of_a_persons(run, leaky):
    command = ["data", "episodes", "niv", "--data", leaky, "-o"]
    Path("mine").mkdir()
    Path("mine/train.jsonl").write_text("precious")
    status, _, error = run(*command, "mine")
    assert (status, "train.jsonl: new episodes would overwrite this" in error) == (2, True)
    run(*command, "set")
    noted = Path("set/quarantine.csv").read_text().replace("windows", "windows,note")
    Path("set/quarantine.csv").write_text(noted)
    Path("set/manifest.json").write_text("damaged")
    assert run(*command, "set")[0] == 0
    assert Path("set/quarantine-earlier-1.csv").read_text() == noted


def test_evaluate_prints_the_floors_and_draws_a_case(run, osef_run, planted_plans_data):
    options = ["--data", planted_plans_data, "-o", "out", "--video", "niv_valid_1010"]
    status, printed, _ = run("evaluate", osef_run, *options, "--probe", "retain=2")
    assert status == 0
    assert "Query only" in printed
    assert "retain=2" in printed
    answers = [json.loads(line) for line in Path("out/answers.jsonl").read_text().splitlines()]
    right = [
        answer["ranking"][0]["role"] == "right" and answer["plan"] == answer["true_plan"]
        for answer in answers
    ]
    assert 100 * np.mean(right) == json.loads(Path("out/scores.json").read_text())["full_sr"]
    assert np.asarray(Image.open("out/case.png")).std() > 10


def test_bad_requests_are_refused_plainly(run, osef_run, planted_plans_data, colours):
    data = ["--data", planted_plans_data]
    for command, message in [
        (["data", "episodes", "niv", *data, "--horizon", 4], "no video has more than 3 steps"),
        (["data", "episodes", "niv", *data, "--candidates", 200], "too few videos for 200"),
        (["data", "episodes", "niv", *data, "--regime", "hard"], "--regime: the value should be"),
        (["data", "episodes", "niv", *data, "-o", planted_plans_data], "inside the data set"),
        (["evaluate", osef_run, *data, "--set", "episodes.horizon=4"], "cannot change"),
        (["evaluate", osef_run, *data, "--probe", "retain=0"], "retain: the value should be"),
        (["evaluate", osef_run, *data, "-o", "out", "--video", "x"], "the test split has no x"),
        (["align", *colours, "--model", osef_run], "is a planner, but a grounder is needed"),
        (["train", osef_run / "config.toml", *data, "--set", "training.epochs=121"], "120"),
        (["train", osef_run / "config.toml", *data, "--set", "sampler.cut_manual=false"], "osef"),
    ]:
        status, _, error = run(*command)
        assert (status, message in error) == (2, True), error


def test_guide_records_become_episodes(run, tmp_path):
    def task(number):
        names = [
            f"{verb} the {planted_plans.TASKS[number]} part."
            for verb in ("Wash", "Cut", "Fry", "Eat")
        ]
        steps = {
            at: {"guideline_step": name, "bounds": [at, at + 1]} for at, name in enumerate(names)
        }
        videos = {f"k{number}v{at}": {"specific_step": steps} for at in range(10)}
        return {
            "query": f"task {number}",
            "guideline_steps": dict(enumerate(names)),
            "videos": videos,
        }

    (tmp_path / "data").mkdir()
    (tmp_path / "data/guide.json").write_text(json.dumps([task(number) for number in range(4)]))
    status, printed, _ = run(
        "data", "episodes", "guide", "--data", "data", "--candidates", 2, "--json"
    )
    summary = json.loads(printed)
    assert (status, summary["eval_windows"], summary["gate"]["passed_percent"]) == (0, 12, 100)
    assert [split["episodes"] for split in summary["splits"].values()] == [56, 12, 12]
    assert Path("guide-t3-episodes/manifest.json").exists()
