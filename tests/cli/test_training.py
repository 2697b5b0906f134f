import json
import shutil
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from PIL import Image

import stepline
from stepline.alignment.realignment import align_again
from stepline.alignment.stored_evidence import load_evidence
from stepline.timeline.metrics import pairwise_ious
from tests.support import making, planted

pytestmark = pytest.mark.usefixtures("one_thread")

COLOURS = ["red", "lime", "blue"]


@pytest.fixture
def shop(tmp_path, tiny_dinov2, tiny_bert):
    """Six videos of three colours in every order, with true timelines, and a configuration."""
    data = tmp_path / "shop"
    data.mkdir()
    pictures = sorted(making.colour_pictures(tmp_path / "manual", COLOURS).iterdir())
    for index, order in enumerate(permutations(range(3))):
        video = making.colour_video(data / f"{index}.mp4", [(COLOURS[step], 2) for step in order])
        spans = [[(2 * order.index(step), 2 * order.index(step) + 2)] for step in range(3)]
        timeline = planted.true_timeline(spans, 6.0, video, COLOURS, pictures)
        timeline.save(data / f"{index}-timeline/timeline.json")
    encoders = {"video": tiny_dinov2, "picture": tiny_dinov2, "text": tiny_bert}
    config = {
        "data": {f"{part}_encoder": str(folder) for part, folder in encoders.items()}
        | {"seconds_per_row": 0.5},
        "model": planted.MODELS["best"] | {"learn_habits": False},
        "training": {
            "epochs": 2,
            "samples_per_epoch": 200,
            "learning_rate": 5e-3,
            "standardise": True,
        },
    }
    (tmp_path / "shop.toml").write_text(tomli_w.dumps(config))
    return data


def test_from_corrected_timelines_to_aligning_a_new_video(run, shop, tmp_path, tiny_dinov2):
    status, printed, _ = run("data", "check", "shop.toml", "--data", shop)
    assert (status, printed.count("0 videos")) == (0, 4)
    assert run("train", "shop.toml", "--data", shop)[0] == 0
    status, printed, _ = run("evaluate", "shop-run", "--data", shop, "--json")
    scores = json.loads(printed)
    assert (scores["r1@0.7"], scores["videos"], scores["split"]) == (100, 1, "test")
    assert scores["intervals"] == {}

    making.colour_video(tmp_path / "new.mp4", [("blue", 1), ("red", 3), ("lime", 2)])
    assert run("align", "new.mp4", "manual", "--model", "shop-run")[0] == 0
    found = making.intervals(stepline.Timeline.load("new-timeline/timeline.json"))
    assert np.array(found) == pytest.approx(np.array([[(1, 4)], [(4, 6)], [(0, 1)]]), abs=0.3)
    assert Path("new-timeline/report.html").exists()
    timeline = Path("new-timeline/timeline.json")
    timeline.write_text(corrected := timeline.read_text().replace("found", "uncertain"))
    assert "kept the earlier" in run("align", "new.mp4", "manual", "--model", "shop-run")[2]
    assert timeline.with_stem("timeline-earlier-1").read_text() == corrected

    # Pins, subtitles and the viewer's aligning again all work with a run.
    Path("said.srt").write_text("1\n00:00:04,000 --> 00:00:05,000\nStep two\n")
    options = ["--model", "shop-run", "--pin", "3=0-1.5", "--subtitles", "said.srt", "-o", "pinned"]
    assert run("align", "new.mp4", "manual", *options)[0] == 0
    pinned = stepline.Timeline.load("pinned")
    assert (pinned[0].start, pinned[2].end) == (1.5, 1.5)
    assert {"model", "speech"} <= set(pinned[1].cues)
    again = align_again(pinned, load_evidence(Path("pinned")).of(pinned))
    assert making.intervals(again) == making.intervals(pinned)

    moved = shutil.copytree(tiny_dinov2, tmp_path / "moved")
    assert run("align", "new.mp4", "manual", "--model", "shop-run", "--encoder", moved)[0] == 0
    (moved / "preprocessor_config.json").write_text('{"image_mean": [0], "image_std": [1]}')
    for command in (
        ["align", "new.mp4", "manual", "--model", "shop-run", "--encoder", moved],
        ["evaluate", "shop-run", "--data", shop, "--set", f"data.video_encoder={moved}"],
    ):
        status, _, error = run(*command)
        assert status == 2
        assert f"trained on video features from {tiny_dinov2} (" in error
        assert f"these are from {moved} (" in error


def test_extracted_features_are_the_same_and_need_no_video(run, shop):
    assert run("train", "shop.toml", "--data", shop, "-o", "direct")[0] == 0
    assert run("data", "extract", "shop.toml", "--data", shop)[0] == 0
    status, _, error = run(
        "train", "shop.toml", "--data", shop, "--set", "data.video_encoder=other"
    )
    assert status == 2
    assert "made with data.video_encoder=" in error
    assert "but other is asked for" in error

    stored = stepline.evaluate("direct", shop, split="train").figures
    for video in shop.glob("[1-5].mp4"):
        video.unlink()
    with (shop / "0.mp4").open("ab") as file:
        file.write(bytes(8))
    assert (
        "out of date for 1 video, such as 0-"
        in run("data", "check", "shop.toml", "--data", shop)[2]
    )
    again = stepline.evaluate("direct", shop, split="train")
    assert (len(again.timelines), again.figures) == (4, pytest.approx(stored))
    (shop / "0.mp4").unlink()
    assert run("train", "shop.toml", "--data", shop, "-o", "extracted")[0] == 0
    direct, extracted = (Path(name, "model.safetensors") for name in ("direct", "extracted"))
    assert direct.read_bytes() == extracted.read_bytes()


def test_evaluate_draws_the_papers_figures(run, planted_data, tmp_path, colours):
    for name, model in [("$a", planted.MODELS["composite"]), ("_even", {"name": "even-split"})]:
        config = planted.write_config(tmp_path / "config.toml", model)
        assert run("train", config, "--data", planted_data, "-o", name)[0] == 0
    options = ["--data", planted_data, "-o", "out", "--compare", "_even"]
    status, printed, _ = run("evaluate", "$a", *options, "--video", "test/3")
    scores = json.loads(Path("out/scores.json").read_text())
    assert status == 0
    assert "{:.1f} to {:.1f}".format(*scores["intervals"]["miou"]) in printed
    assert len(list(Path("out/timelines").glob("*/timeline.json"))) == 16
    predicted, true = (
        list(map(json.loads, Path(f"out/moment-detr/{name}.jsonl").read_text().splitlines()))
        for name in ("predictions", "truth")
    )
    ious = [
        pairwise_ious(np.array(found["pred_relevant_windows"])[:1, :2], np.array(windows)).max()
        for found, windows in zip(
            predicted, (line["relevant_windows"] for line in true), strict=True
        )
    ]
    assert len(ious) == 48
    assert 100 * np.mean(np.array(ious) >= 0.5) == pytest.approx(scores["moment_r1@0.5"])
    for name in ("overlap-and-order", "attention", "spans"):
        assert np.asarray(Image.open(f"out/{name}.png")).std() > 10

    for command, message in [
        (["evaluate", "$a", *options, "--video", "9"], "the test split has no 9; it has test/0"),
        (["evaluate", "$a", *options, "--split", "dev"], "expected train, val or test"),
        (["evaluate", "$a", *options, "--set", "seed=1"], "only data. keys"),
        (["evaluate", "$a", "--data", ".", "-o", "out"], "inside the data set"),
        (["evaluate", "out", *options], "out: expected a run folder"),
        (["align", *colours, "--model", "$a"], "the files {id}.npz, 12 wide, but raw files go"),
        (["data", "check", "iwa", "--data", "."], "one of own, library, iaw"),
    ]:
        status, _, error = run(*command)
        assert (status, message in error) == (2, True), error


def test_stand_ins_train_and_are_marked(run, planted_data, tmp_path):
    config = planted.write_config(tmp_path / "config.toml", planted.MODELS["composite"])
    assert run("train", config, "--data", planted_data, "--set", "data.stand_in=true")[0] == 0
    _, printed, error = run("evaluate", "config-run", "--data", planted_data, "--json")
    assert json.loads(printed)["stand_in"]
    assert "no figure is an accuracy" in error
