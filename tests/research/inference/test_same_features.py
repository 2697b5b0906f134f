"""A run is given the very features that it was trained on, wherever those came from."""

import shutil
from itertools import permutations

import numpy as np
import pytest
import tomli_w

import stepline
from stepline.research.datasets.loading import DataSet
from stepline.research.grounders.grounder import Grounder
from stepline.research.inference import planner
from stepline.research.training.config import read_config
from tests.support import libraries

pytestmark = pytest.mark.usefixtures("one_thread")

ORDERS = list(permutations(["red", "lime", "blue", "yellow"]))[::4]
BRIEFLY = {"epochs": 1, "samples_per_epoch": 8, "batch_size": 8}
GROUNDER = {"model": {"name": "best", "width": 16, "members": 1}, "training": BRIEFLY}
PLANNER = {
    "episodes": {"candidates": 1, "cells": 8},
    "projection": {"video_width": 4, "text_width": 4},
    "model": {"name": "osef", "width": 16},
    "training": BRIEFLY,
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, tiny_dinov2, tiny_bert):
    """The same videos with their timelines as a folder, `videos`, and as a `library`."""
    shop = tmp_path_factory.mktemp("shop")
    library = stepline.Library(shop / "library", encoders=tiny_dinov2, sentence_encoder=tiny_bert)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPLINE_CACHE", str(shop / "cache"))
        for index, order in enumerate(ORDERS):
            timeline = libraries.film(shop / f"videos/{index}.mp4", order)
            timeline.save(shop / f"videos/{index}/timeline.json")
            library.add(timeline.video.path, timeline=timeline)
    return shop


@pytest.fixture
def train(shop, tmp_path, tiny_dinov2, tiny_bert):
    """Returns the run, and its examples by their video's file name."""

    def train(sections, source):
        data = {"source": "library"} if source == "library" else {"video_encoder": str(tiny_dinov2)}
        config = tmp_path / "config.toml"
        config.write_text(
            tomli_w.dumps({"data": data | {"text_encoder": str(tiny_bert)}} | sections)
        )
        stepline.train(config, shop / source, tmp_path / "run")
        examples = DataSet(read_config(config).data, shop / source).load().examples
        return tmp_path / "run", {example.video.path.name: example for example in examples}

    return train


def spy(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


@pytest.mark.parametrize("source", ["library", "videos"])
def test_align_gives_a_grounder_its_training_features(source, train, shop, monkeypatch):
    run, examples = train(GROUNDER, source)
    calls = spy(monkeypatch, Grounder, "predict")
    stepline.align(shop / "videos/0.mp4", libraries.manual(ORDERS[0]), model=run)
    [(_, video_rows, step_rows, *_)] = calls
    np.testing.assert_allclose(video_rows, examples["0.mp4"].video_rows, atol=1e-3)
    np.testing.assert_allclose(step_rows, examples["0.mp4"].step_rows, atol=1e-3)
    length = np.linalg.norm(video_rows[0].astype(float))
    assert length == pytest.approx(1 if source == "library" else 2**0.5, abs=1e-2)


@pytest.mark.parametrize("source", ["library", "videos"])
def test_plan_gives_a_planner_its_training_features(source, train, shop, monkeypatch):
    run, examples = train(PLANNER, source)
    calls = spy(monkeypatch, planner, "cut_cells")
    assert stepline.Library(shop / "library").plan("Paint it red", "Paint it blue", model=run)
    for (rows, *_), name in zip(calls, sorted(examples), strict=True):
        np.testing.assert_allclose(rows, examples[name].video_rows, atol=1e-3)


def test_a_planner_that_needs_a_missing_video_says_so(train, shop, tmp_path):
    run, _ = train(PLANNER, "videos")
    library = stepline.Library(shutil.copytree(shop / "library", tmp_path / "elsewhere/library"))
    video = tmp_path / "gone.mp4"
    library.add(video, timeline=libraries.film(video, ["cyan", "red"]))
    video.unlink()
    with pytest.raises(stepline.InputError, match=r"gone\.mp4: this video has moved"):
        library.plan("Paint it red", "Paint it blue", model=run)


def test_a_run_is_not_scored_on_differently_normalised_features(train, shop):
    run, _ = train(GROUNDER, "videos")
    overrides = {"data.source": "library", "data.video_encoder": ""}
    with pytest.raises(
        stepline.InputError, match=r"trained on video features .* scaled to length 1"
    ):
        stepline.evaluate(run, shop / "library", overrides=overrides)
