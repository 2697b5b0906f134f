import json
import shutil

import pytest
import torch

import stepline
from stepline import InputError
from stepline.research.datasets.gathering import Rows
from stepline.research.datasets.loading import DataSet
from stepline.research.datasets.stand_ins import stand_in_texts
from tests.support import FORMATS, planted_plans

pytestmark = pytest.mark.usefixtures("one_thread")

_DIFFUSION = {"diffusion_steps": 20, "sampling_steps": 4}
PLANNERS = {
    **{name: {"name": name} | _DIFFUSION for name in ("pdpp", "action-diffusion", "mtid", "kepp")},
    **{name: {"name": name} for name in ("schema", "viterbiplannet", "p3iv", "skip-plan")},
    "planllm": {"name": "planllm", "former_layers": 1},
    "p3iv, generative": {"name": "p3iv", "generative": True},
}


@pytest.fixture
def trained(tmp_path, planted_plans_data, tiny_bert):
    def trained(model, episodes=None, data=planted_plans_data, **training):
        config = planted_plans.write_config(
            tmp_path / "config.toml", tiny_bert, model, episodes, **training
        )
        stepline.train(config, data, tmp_path / "run", progress=False)
        return stepline.evaluate(tmp_path / "run", data, progress=False)

    return trained


@pytest.fixture
def no_float64_on_the_device(monkeypatch):
    """As on Apple's GPUs: only what has gone through `cpu()` can be made float64."""

    class OnHost(torch.Tensor):
        pass

    def double(tensor):
        assert isinstance(tensor, OnHost)
        return tensor.to(torch.float64)

    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: tensor.as_subclass(OnHost))
    monkeypatch.setattr(torch.Tensor, "double", double)


def test_osef_learns_what_the_query_alone_cannot_tell(osef_run, planted_plans_data):
    found = stepline.evaluate(osef_run, planted_plans_data)
    assert found.floors["majority"]["plan_sr"] == 100 / 16
    assert found.floors["query_only"]["plan_sr"] == 25
    assert found.figures["full@0.5"] > 90
    assert found.span_ceilings == pytest.approx({"any_span": 100, "one_cell": 100 / 6})


@pytest.mark.slow
def test_the_timeline_planner_learns_it_with_its_windows(
    trained, monkeypatch, request, tmp_path, planted_plans_data
):
    # It tells actions apart by their names, which are all one word to the tiny BERT.
    def text_rows(self, texts):
        rows, origin = stand_in_texts(texts)
        return Rows(rows[:, :8], origin.model_copy(update={"width": 8}))

    monkeypatch.setattr(DataSet, "text_rows", text_rows)
    model = {"name": "timeline", "members": 1, "rows": 24, "samples": 100}
    found = trained(model, {"cells": 12}, samples_per_epoch=1200, batch_size=8)
    assert found.figures["full@0.5"] > 90
    assert found.beats_query_only
    request.getfixturevalue("no_float64_on_the_device")
    assert stepline.evaluate(tmp_path / "run", planted_plans_data).figures == found.figures


@pytest.mark.slow
@pytest.mark.parametrize("name", PLANNERS)
def test_each_planner_learns_it_on_frozen_evidence(name, trained, osef_run, planted_plans_data):
    found = trained(PLANNERS[name] | {"evidence": str(osef_run)}, samples_per_epoch=3200)
    assert found.figures["full_sr"] > 70 > 2 * found.floors["query_only"]["full_sr"]
    shared = stepline.evaluate(osef_run, planted_plans_data).figures
    assert all(found.figures[key] == shared[key] for key in ("r1", "mrr", "span_iou"))


@pytest.mark.slow
def test_a_planner_does_classic_planning_on_given_evidence(trained):
    found = trained(PLANNERS["p3iv"], {"evidence_given": True}, samples_per_epoch=4000)
    assert (found.candidates, found.figures["r1"], found.figures["span_iou"]) == (1, 100, 100)
    assert found.figures["full_sr"] > 90


def test_a_planner_trains_its_own_osef_first_and_then_needs_it_no_more(
    trained, tmp_path, tiny_bert, planted_plans_data
):
    with pytest.raises(InputError, match="p3iv cannot find its own evidence"):
        trained(PLANNERS["p3iv"])
    planted_plans.write_config(tmp_path / "osef.toml", tiny_bert, {"name": "osef"})
    found = trained(PLANNERS["p3iv"] | {"evidence": "osef.toml"}, {"candidates": 2})
    first = stepline.evaluate(tmp_path / "run/evidence", planted_plans_data)
    assert (first.candidates, first.figures["mrr"]) == (2, found.figures["mrr"])
    shutil.rmtree(tmp_path / "run/evidence")
    assert stepline.evaluate(tmp_path / "run", planted_plans_data) == found


def test_training_reads_no_test_video(tmp_path, planted_plans_data, tiny_bert):
    data = shutil.copytree(planted_plans_data, tmp_path / "data")
    for features in data.glob("niv_valid_*.npy"):
        features.write_bytes(b"damaged")
    config = planted_plans.write_config(tmp_path / "config.toml", tiny_bert, {"name": "osef"})
    for name, source in [("blind", data), ("whole", planted_plans_data)]:
        stepline.train(config, source, tmp_path / name)
    blind, whole = (tmp_path / name / "model.safetensors" for name in ("blind", "whole"))
    assert blind.read_bytes() == whole.read_bytes()
    with pytest.raises(InputError, match=r"niv_valid_\d+\.npy: this file is damaged"):
        stepline.evaluate(tmp_path / "blind", data)


def test_two_processes_train_both_stages_of_a_planner(
    osef_run, tmp_path, planted_plans_data, tiny_bert
):
    model = PLANNERS["kepp"] | {"evidence": str(osef_run)}
    config = planted_plans.write_config(
        tmp_path / "config.toml", tiny_bert, model, weight_averaging=0.5
    )
    stepline.train(config, planted_plans_data, tmp_path / "run", processes=2, device="cpu")
    lines = (tmp_path / "run/history.csv").read_text().splitlines()[1:]
    assert [line.split(",")[0] for line in lines] == ["ends", "ends", "planning", "planning"]


def test_the_probes(osef_run, planted_plans_data):
    def probed(**probes):
        return stepline.evaluate(osef_run, planted_plans_data, probes=probes).figures

    plain = probed()
    for probe in ({"query_only": True}, {"video_only": True}, {"noise": 20.0}):
        assert probed(**probe)["full_sr"] < 50
    assert probed(task_name=True) == plain  # Which is all that these queries say.
    assert probed(retain=3) == plain
    attended, random = probed(mask_attended=6), probed(mask_random=6)
    assert attended["r1"] == random["r1"] == probed(retain=1)["r1"] == plain["r1"]
    assert attended["plan_sr"] < random["plan_sr"] - 20
    handed = probed(evidence_given=True, video_only=True)
    assert handed["r1"] == handed["span_iou"] == 100
    assert "r10" in probed(candidates=16)
    with pytest.raises(InputError, match='no probe "nois"; did you mean "noise"'):
        probed(nois=1.0)


def test_a_wrong_transition_is_another_plans_query(osef_run, planted_plans_data):
    found = stepline.evaluate(osef_run, planted_plans_data, probes={"wrong-transition": True})
    assert found.probes == {"wrong-transition": True}
    assert found.figures["full_sr"] < 10


def test_a_set_that_keeps_leaks_is_diagnostic_for_good(trained, tmp_path, planted_plans_data):
    data = shutil.copytree(planted_plans_data, tmp_path / "data")
    descriptors = json.loads((data / "descriptors_niv.json").read_text())
    descriptors["red"]["move c"]["before"] = ["About to move C."]
    (data / "descriptors_niv.json").write_text(json.dumps(descriptors))
    found = trained({"name": "osef"}, {"keep_quarantined": True}, data)
    strict = stepline.evaluate(
        tmp_path / "run", data, overrides={"episodes.keep_quarantined": False}
    )
    assert (found.episodes, strict.episodes) == (64, 56)
    assert found.diagnostic
    assert strict.diagnostic


def test_a_planning_run_of_version_1_opens_and_gives_the_same_plans(planted_plans_data):
    folder = FORMATS / "planning-run-1"
    # It has learnt its training videos' stand-in noise by heart.
    assert stepline.evaluate(folder, planted_plans_data, split="train").figures["full_sr"] > 90
