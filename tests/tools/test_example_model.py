"""The weights for takes with examples, and the faulty takes that they learn from."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from stepline.alignment.inference import decode
from stepline.alignment.model.network import AlignmentModel, ExampleModel
from tests.support.training import mean_loss
from tools.default_model.footage import Footage, spoilt
from tools.default_model.recipe import Lengths
from tools.default_model.splits import FOLD_COUNT, fold_file
from tools.example_model.recipe import train_example_model


def test_a_spoilt_take_lacks_or_hurries_some_steps_and_keeps_its_labels():
    labels = np.repeat(np.arange(5.0), 20)[:, None]
    whole = Footage.of(labels, *np.zeros((2, 100)), labels == np.arange(5))
    random, lengths = np.random.default_rng(0), set()
    for take in (spoilt(whole, random) for _ in range(100)):
        assert np.array_equal(take.shown, take.rows == np.arange(5))
        assert take.shown.sum(axis=0).max() == 20
        lengths |= set(take.shown.sum(axis=0).tolist())
    assert lengths == {0, *range(3, 12), 20}


def test_the_shipped_weights_fit_audited_takes_better_than_the_general_ones(material):
    audited = material._replace(is_audited=True, recordings=())
    assert mean_loss(ExampleModel.shipped(), audited) < mean_loss(AlignmentModel.shipped(), audited)


def test_they_place_the_steps_only_where_there_are_examples(material):
    evidence = material._replace(is_audited=True).draw(np.random.default_rng(0)).evidence
    for given, model in [
        (evidence, ExampleModel),
        (replace(evidence, examples=[]), AlignmentModel),
    ]:
        assert decode(given, {}).cycles == decode(given, {}, model.shipped()).cycles
    assert decode(evidence, {}).cycles != decode(evidence, {}, AlignmentModel.shipped()).cycles


def test_both_shipped_models_judge_a_manual_alike():
    checks = (model.shipped().match.parameters() for model in (AlignmentModel, ExampleModel))
    assert torch.equal(*map(parameters_to_vector, checks))


@pytest.mark.slow
@pytest.mark.usefixtures("one_thread")
def test_training_carries_on_from_the_folds(material, tmp_path):
    torch.manual_seed(0)
    general, audited = AlignmentModel(), material._replace(is_audited=True)
    for fold in range(FOLD_COUNT):
        general.save(fold_file(tmp_path, fold))
    tuned = train_example_model(
        material, tmp_path, Lengths(validation=2, calibration=6, examples=32)
    )
    assert mean_loss(tuned, audited) < mean_loss(general, audited) - 0.1
