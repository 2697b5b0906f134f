import pytest

import stepline
from tests import planted

pytestmark = pytest.mark.usefixtures("one_thread")


def trained(folder, data, model, overrides=None, **training):
    config = planted.write_config(folder / "config.toml", model, **training)
    run = folder / model["name"]
    stepline.train(config, data, run, overrides=overrides, progress=False)
    return stepline.evaluate(run, data, progress=False)


@pytest.mark.parametrize("name", planted.MODELS)
def test_every_model_learns_a_planted_task_and_beats_the_even_split(name, planted_data, tmp_path):
    even = trained(tmp_path, planted_data, {"name": "even-split"}).figures
    samples = 600 if "best" in name or "tan" in name else 3000
    found = trained(
        tmp_path,
        planted_data,
        planted.MODELS[name],
        samples_per_epoch=samples,
        max_gradient_norm=1.0,
    ).figures
    assert even["miou"] < 35
    assert found["miou"] > 60


def test_random_spans_are_poor(planted_data, tmp_path):
    assert 5 < trained(tmp_path, planted_data, {"name": "random"}).figures["miou"] < 30


@pytest.mark.parametrize("name", ["best", "composite"])
def test_absent_and_repeated_steps_are_learnt(name, tmp_path):
    def perform(random):
        repeated, other, _ = random.permutation(3)
        return [repeated, other, repeated]

    data = planted.write_data_set(tmp_path / "data", perform=perform)
    samples = 600 if name == "best" else 4000
    found = trained(tmp_path, data, planted.MODELS[name], samples_per_epoch=samples)
    assert found.figures["absent_recall"] > 80
    assert found.figures["absent_precision"] > 80
    counts = [sorted(len(step.spans) for step in own.steps) for own in found.timelines.values()]
    assert counts.count([0, 1, 2]) >= 10


def test_contrastive_alignment_puts_clips_and_steps_in_one_space(planted_data, tmp_path):
    overrides = {"alignment.enabled": True, "alignment.width": 8, "alignment.learning_rate": 0.02}
    trained(tmp_path, planted_data, {"name": "even-split"}, overrides)
    lines = (tmp_path / "even-split/history.csv").read_text().splitlines()
    assert lines[0].endswith("loss/batch,loss/manual,loss/within,val/accuracy")
    accuracies = [float(line.split(",")[-1]) for line in lines[1:]]
    assert accuracies[0] < 80
    assert max(accuracies) == 100
