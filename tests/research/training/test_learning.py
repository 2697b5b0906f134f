import pytest

import stepline
from tests.support import planted

pytestmark = pytest.mark.usefixtures("one_thread")

STEADY = {"max_gradient_norm": 1.0, "warm_up_epochs": 0.3}


def trained(folder, data, model, overrides=None, **training):
    config = planted.write_config(folder / "config.toml", model, **STEADY, **training)
    run = folder / model["name"]
    stepline.train(config, data, run, overrides=overrides, progress=False)
    return stepline.evaluate(run, data, progress=False)


@pytest.fixture(scope="module")
def many_videos(tmp_path_factory):
    return planted.write_data_set(tmp_path_factory.mktemp("many"), counts=(400, 6, 16))


@pytest.mark.slow
@pytest.mark.parametrize("name", planted.MODELS)
def test_every_model_learns_a_planted_task_and_beats_the_even_split(name, many_videos, tmp_path):
    model = planted.MODELS[name]
    samples = {"best": 600, "2d-tan": 1500, "moment-detr": 6000, "lvtr": 8000}.get(
        model["name"], 3000
    )
    even = trained(tmp_path, many_videos, {"name": "even-split"}).figures
    found = trained(tmp_path, many_videos, model, samples_per_epoch=samples).figures
    # LVTR must also learn which step each proposal is of, and is the slowest.
    assert found["miou"] > even["miou"] + (12 if name == "lvtr" else 20)


def test_random_spans_are_poor(planted_data, tmp_path):
    assert 5 < trained(tmp_path, planted_data, {"name": "random"}).figures["miou"] < 30


@pytest.mark.slow
@pytest.mark.parametrize("name", ["best", "composite"])
def test_absent_and_repeated_steps_are_learnt(name, tmp_path):
    def perform(random):
        repeated, other, _ = random.permutation(3)
        return [repeated, other, repeated]

    data = planted.write_data_set(tmp_path / "data", perform=perform)
    samples = 4000 if name == "best" else 5000
    found = trained(tmp_path, data, planted.MODELS[name], samples_per_epoch=samples)
    assert found.figures["absent_recall"] > 70
    assert found.figures["absent_precision"] > 70
    counts = [
        sorted(len(step.spans) for step in timeline.steps) for timeline in found.timelines.values()
    ]
    assert counts.count([0, 1, 2]) >= 10


def test_contrastive_alignment_puts_clips_and_steps_in_one_space(planted_data, tmp_path):
    overrides = {"alignment.enabled": True, "alignment.width": 8, "alignment.learning_rate": 0.02}
    trained(tmp_path, planted_data, {"name": "even-split"}, overrides)
    lines = (tmp_path / "even-split/history.csv").read_text().splitlines()
    assert lines[0].endswith("loss/batch,loss/manual,loss/within,val/accuracy")
    accuracies = [float(line.split(",")[-1]) for line in lines[1:]]
    assert accuracies[0] < 80
    assert max(accuracies) == 100
