import json
import os
import subprocess
import sys
from itertools import permutations
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest
import tomli_w

import stepline
from stepline.library.storage.store import Store
from tests.support import libraries, making

pytestmark = pytest.mark.usefixtures("one_thread")

COLOURS = ["red", "lime", "blue", "yellow"]


@pytest.fixture
def encoders(tiny_dinov2, tiny_bert):
    return ["--encoder", tiny_dinov2, "--sentence-encoder", tiny_bert]


def test_add_list_plan_search_and_remove(run, colours, encoders, tmp_path):
    video, pictures = colours
    (tmp_path / "bad.mp4").write_text("nothing")
    status, printed, error = run(
        "library", "add", "lib", "bad.mp4", video, "--manual", pictures, *encoders
    )
    assert (status, printed) == (2, "1 added, 0 unchanged, 0 relinked, 1 failed\n")
    assert "bad.mp4: this is not a video" in error
    [listed] = json.loads(run("library", "list", "lib", "--json")[1])["videos"]
    assert (listed["path"], listed["step_count"], listed["missing"]) == (str(video), 4, False)

    question = ["plan", "lib", "--from", pictures / "1.png", "--to", pictures / "3.png"]
    [answer, *_] = json.loads(run(*question, "--json", "-o", "out")[1])["answers"]
    assert (answer["video"], answer["start"], answer["end"]) == (str(video), 2.3, 7.6)
    assert answer["steps"][0] == {
        "number": 2,
        "text": None,
        "start": 2.3,
        "end": 6.4,
        "video": answer["video"],
    }
    assert Path("out/plan.html").read_text().count("data:image/jpeg") >= 6
    assert "0:02.3 to 0:07.6: 2 steps" in run(*question)[1]
    status, printed, error = run(*question, "--steps", 9, "--json")
    assert (status, json.loads(printed), "Nothing in this library" in error) == (
        0,
        {"answers": [], "nearest": ANY},
        True,
    )
    assert (
        json.loads(run("search", "lib", pictures / "3.png", "--json")[1])["moments"][0]["step"] == 3
    )

    assert run("library", "remove", "lib", listed["id"])[1] == "Removed 1 video\n"
    assert json.loads(run(*question, "--json")[1]) == {"answers": [], "nearest": ANY}


@pytest.mark.parametrize("name", ["osef", "timeline"])
def test_from_a_library_to_a_run_to_a_plan(name, run, tmp_path, tiny_dinov2, tiny_bert):
    library = stepline.Library(
        "lib", encoders=tiny_dinov2, sentence_encoder=tiny_bert, progress=False
    )
    for at, order in enumerate(list(permutations(COLOURS))[::3]):
        video = tmp_path / f"{at}.mp4"
        timeline = libraries.film(video, order)
        library.add(video, timeline=timeline)
    config = {
        "data": {"source": "library", "text_encoder": str(tiny_bert)},
        "episodes": {"candidates": 1, "cells": 8},
        "projection": {"video_width": 8, "text_width": 8},
        "model": {"name": name, "width": 32, "dropout": 0.0, "input_dropout": 0.0}
        | ({"rows": 16, "members": 1, "samples": 50} if name == "timeline" else {}),
        "training": {
            "epochs": 2,
            "samples_per_epoch": 400,
            "batch_size": 16,
            "learning_rate": 5e-3,
        },
    }
    Path("plan.toml").write_text(tomli_w.dumps(config))
    assert (
        json.loads(run("data", "episodes", "plan.toml", "--data", "lib", "--json")[1])[
            "eval_windows"
        ]
        == 2
    )
    assert run("train", "plan.toml", "--data", "lib")[0] == 0

    question = [
        "plan",
        "lib",
        "--from",
        "Paint it red",
        "--to",
        "Nothing more happens.",
        "--model",
        "plan-run",
    ]
    answers = json.loads(run(*question, "--json", "--limit", 8)[1])["answers"]
    assert sum(answer["confidence"] for answer in answers) == pytest.approx(1, abs=1e-4)
    assert len({answer["video"] for answer in answers}) == 8
    steps = answers[0]["steps"]
    assert {step["text"] for step in steps} <= {f"Paint it {colour}" for colour in COLOURS}
    assert (len(steps), steps[0]["start"], steps[-1]["end"]) == (
        3,
        answers[0]["start"],
        answers[0]["end"],
    )
    assert "makes plans of 3 steps only" in run(*question, "--steps", 2)[2]


def test_a_run_on_other_features_cannot_search_a_library(run, colours, encoders, osef_run):
    run("library", "add", "lib", colours[0], *encoders)
    status, _, error = run("plan", "lib", "--from", "red", "--to", "blue", "--model", osef_run)
    assert (status, "trained on video features from the files" in error) == (2, True)


@pytest.mark.ray
def test_ray_makes_the_same_library(run, encoders, tmp_path, private_cache):
    for at in range(3):
        libraries.film(tmp_path / f"videos/{at}.mp4", COLOURS[at:] + COLOURS[:at])
    arguments = [
        "videos",
        "--manual",
        making.colour_pictures(tmp_path / "manual", COLOURS),
        *encoders,
    ]
    command = [sys.executable, "-m", "stepline", "library", "add", "on-ray", *map(str, arguments)]
    environment = os.environ | {"STEPLINE_CACHE": str(tmp_path / "ray-cache")}
    # Or Ray's workers would give way to the other tests for minutes.
    environment["RAY_worker_niceness"] = "0"
    ended = subprocess.run(
        [*command, "--ray", "local"], env=environment, capture_output=True, text=True
    )
    assert ended.stdout == "3 added, 0 unchanged, 0 relinked, 0 failed\n", ended.stderr
    assert run("library", "add", "here", *arguments)[0] == 0

    here, there = Store(Path("here")), Store(Path("on-ray"))
    assert (here.header, here.listings()) == (there.header, there.listings())
    ids = [listing.id for listing in here.listings()]
    for one, other in zip(here.entries(ids), there.entries(ids), strict=True):
        assert one.steps == other.steps
        np.testing.assert_allclose(one.vectors.frames[0], other.vectors.frames[0], atol=1e-3)
        assert here.pictures(one.listing.id) == there.pictures(one.listing.id)
