import sys

import pytest
import torch

import stepline
from stepline import InputError
from stepline.research import registry
from tests.support import ROOT, planted, planted_plans
from tests.test_docs import examples

MODEL, USE = examples(ROOT / "docs/extending.md")
pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(autouse=True)
def no_models_of_others(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.fixture
def desk(tmp_path, monkeypatch, planted_data):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(planted_data)
    planted.write_config(tmp_path / "base.toml", {"rows": 32}, samples_per_epoch=1500)
    return tmp_path


def test_the_documented_grounder_learns_and_its_run_needs_it(desk, capsys):
    assert len([line for line in MODEL.splitlines() if line]) <= 20
    exec(MODEL + USE, {})
    assert float(capsys.readouterr().out) > 70
    assert "tail = 0.1" in (desk / "peak-run/config.toml").read_text()
    with pytest.raises(InputError, match=r"model\.tail: the value should be a valid number"):
        stepline.train("base.toml", "data", "x", overrides={"model.name": "peak", "model.tail": ""})
    registry._registered.clear()
    with pytest.raises(InputError, match='there is no model "peak"'):
        stepline.evaluate("peak-run", "data")


def test_a_command_finds_a_model_through_its_entry_point(desk, run, monkeypatch):
    (desk / "my_models.py").write_text(MODEL)
    (info := desk / "my_models-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-models\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[stepline.models]\npeak = my_models\nlost = nowhere\n")
    monkeypatch.syspath_prepend(desk)
    train = ["train", "base.toml", "--data", "data", "--set", "training.epochs=1", "--set"]
    assert run(*train, "model.name=peak")[0] == 0
    assert sys.modules.pop("my_models").Peak is registry._registered["peak"]
    status, _, notes = run(*train, "model.name=lost")
    assert status == 2
    assert "No module named 'nowhere'" in notes


def test_a_registered_planner_learns(tmp_path, planted_plans_data, tiny_bert):
    @stepline.register_model("linear")
    class Linear(stepline.PlanningNetwork):
        def __init__(self, settings, sizes):
            super().__init__(sizes)
            self.head = torch.nn.Linear(2 * sizes.video_width, sizes.actions * sizes.horizon)

        def logits(self, scenes):
            return self.head(scenes.ends.flatten(1)).unflatten(1, (-1, self.sizes.horizon))

        def forward(self, scenes, targets):
            return {"steps": torch.nn.functional.cross_entropy(self.logits(scenes), targets.plan)}

        def plan(self, scenes):
            return self.logits(scenes).argmax(dim=1)

    config = planted_plans.write_config(
        tmp_path / "config.toml", tiny_bert, {"name": "linear"}, {"evidence_given": True}, epochs=20
    )
    stepline.train(config, planted_plans_data, tmp_path / "run", progress=False)
    assert stepline.evaluate(tmp_path / "run", planted_plans_data).figures["plan_sr"] > 90


def test_what_cannot_be_registered():
    class Unsettled(stepline.GroundingNetwork):
        Settings = dict

    with pytest.raises(InputError, match="none of stepline's models has, got 'best'"):
        stepline.register_model("best")
    for network in (torch.nn.Linear, Unsettled):
        with pytest.raises(InputError, match=f"{network.__name__}: expected a GroundingNetwork"):
            stepline.register_model("mine")(network)
