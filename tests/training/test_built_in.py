from itertools import islice

import numpy as np
import torch

from stepline.grounding.built_in.inputs import make_inputs
from stepline.grounding.built_in.model import SHIPPED_WEIGHTS, Model, Reading
from stepline.grounding.built_in.network import Network
from stepline.grounding.pins import pin_marks
from stepline.training.built_in.course import Lengths, train_model
from stepline.training.built_in.fitting import lessons
from stepline.training.built_in.recorded import Recording


def some_lessons(count):
    return list(islice(lessons([], np.random.default_rng(77)), count))


def log_chance_of_truth(model):
    logs = []
    for sights, truth, _ in some_lessons(12):
        chances, edges = Reading(model, sights, {}).chances, sights.cells.edges
        for own, spans in zip(chances, truth, strict=True):
            logs += [np.log(own[np.searchsorted(edges, sum(span) / 2) - 1]) for span in spans]
    return np.mean(logs)


def test_numpy_and_pytorch_agree_on_the_shipped_weights():
    assert SHIPPED_WEIGHTS.stat().st_size < 5e6
    weights = Model.shipped().weights
    tensors = {name: torch.tensor(own) for name, own in weights.items()}
    for sights, truth, pins in some_lessons(4):
        inputs, marks = make_inputs(sights), pin_marks(pins, len(truth), sights.cells.edges)
        for ours, theirs in zip(
            Network(weights)(inputs, marks)[-1],
            Network(tensors, torch)(inputs, marks)[-1],
            strict=True,
        ):
            np.testing.assert_allclose(ours, theirs.numpy(), atol=0.01)


def test_training_learns_and_its_model_can_be_stored(tmp_path, one_thread):
    random = np.random.default_rng(0)
    looks = np.repeat(random.normal(size=(6, 16)), 15, axis=0)
    spans = [[(at, at + 15)] for at in range(0, 90, 15)]
    recordings = [
        Recording(name, "tea", "train", looks + random.normal(size=looks.shape), spans)
        for name in "ab"
    ]
    barely = train_model(recordings, tmp_path, Lengths(4, 4, 3))
    train_model(recordings, tmp_path, Lengths(140, 20, 5)).save(tmp_path / "model")
    assert log_chance_of_truth(Model.load(tmp_path / "model")) > log_chance_of_truth(barely) + 0.3
