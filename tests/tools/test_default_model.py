from itertools import islice

import numpy as np
import pytest
import torch

from stepline.alignment.decoding.pins import pin_marks
from stepline.alignment.model.inputs import make_inputs
from stepline.alignment.model.network import Network
from stepline.alignment.model.prediction import SHIPPED_WEIGHTS, Model, Prediction
from tools.default_model.fitting import draw_samples
from tools.default_model.recipe import Lengths, train_model
from tools.default_model.recorded import Recording


def some_samples(count):
    return list(islice(draw_samples([], np.random.default_rng(77)), count))


def log_probability_of_truth(model):
    logs = []
    for evidence, truth, _ in some_samples(12):
        probabilities, edges = Prediction(model, evidence, {}).probabilities, evidence.bins.edges
        for row, spans in zip(probabilities, truth, strict=True):
            logs += [np.log(row[np.searchsorted(edges, sum(span) / 2) - 1]) for span in spans]
    return np.mean(logs)


def test_numpy_and_pytorch_agree_on_the_shipped_weights():
    assert SHIPPED_WEIGHTS.stat().st_size < 5e6
    weights = Model.shipped().weights
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    for evidence, truth, pins in some_samples(4):
        inputs, marks = make_inputs(evidence), pin_marks(pins, len(truth), evidence.bins.edges)
        for ours, theirs in zip(
            Network(weights)(inputs, marks)[-1],
            Network(tensors, torch)(inputs, marks)[-1],
            strict=True,
        ):
            np.testing.assert_allclose(ours, theirs.numpy(), atol=0.01)


@pytest.mark.slow
def test_training_learns_and_its_model_can_be_stored(tmp_path, one_thread):
    random = np.random.default_rng(0)
    embeddings = np.repeat(random.normal(size=(6, 16)), 15, axis=0)
    spans = [[(at, at + 15)] for at in range(0, 90, 15)]
    recordings = [
        Recording(name, "tea", "train", embeddings + random.normal(size=embeddings.shape), spans)
        for name in "ab"
    ]
    barely = train_model(recordings, tmp_path, Lengths(4, 4, 3))
    train_model(recordings, tmp_path, Lengths(140, 20, 5)).save(tmp_path / "model")
    assert (
        log_probability_of_truth(Model.load(tmp_path / "model"))
        > log_probability_of_truth(barely) + 0.3
    )
