from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from stepline.alignment.arrays import array_evidence
from stepline.alignment.cues.subject import Fit
from stepline.alignment.evidence import Proposals, covered_shares
from stepline.alignment.model.network import SHIPPED_WEIGHTS, AlignmentModel
from stepline.alignment.reading import Reading
from tests.support.training import mean_loss
from tools.default_model.calibration import fit_confidence, fit_match
from tools.default_model.footage import Footage, arranged
from tools.default_model.muon import Muon
from tools.default_model.pairs import Pair
from tools.default_model.recipe import Lengths, averaged, train_model
from tools.default_model.runs import Proposed
from tools.default_model.scripts import IDLE, Script
from tools.default_model.splits import FOLD_COUNT, unseen_recipes

SPANS = [[(start, start + 12.0)] for start in range(5, 95, 15)]
PAIRS = [
    Pair(frozenset(), "a", True, [Fit(0, (1.0, 1.0))]),
    Pair(frozenset(), "a", False, [Fit(0, (-1.0, 0.0))]),
]


def test_of_overlapping_steps_a_script_shows_the_later():
    script = Script.of([[(1, 9)], [], [(3, 5)]], 10)
    assert (script.steps.tolist(), script.lengths.tolist()) == (
        [IDLE, 0, 2, 0, IDLE],
        [1, 2, 2, 4, 1],
    )
    assert script.listed_as([2, 7]).steps.tolist() == [IDLE, IDLE, 0, IDLE, IDLE]


def test_labels_stay_with_their_rows_however_a_task_is_arranged():
    def footage(labels):
        labels = np.array(labels, float)[:, None]
        return Footage.of(labels, *np.zeros((2, len(labels))), labels == np.arange(3))

    random, layouts = np.random.default_rng(0), set()
    for _ in range(200):
        whole = arranged(
            lambda: footage(np.repeat(range(3), 5)), lambda n: footage([9] * n), random
        )
        truth = whole.truth(np.arange(len(whole.rows) + 1))
        for label, spans in [*enumerate(truth.spans), (9, truth.other_work)]:
            covered = [index for start, end in spans for index in range(start, end)]
            assert covered == np.flatnonzero(whole.rows == label).tolist()
        assert len(truth.turnovers) == whole.cycles.max()
        layouts.add((bool(truth.other_work), bool(truth.turnovers)))
    assert len(layouts) == 4


def test_every_recipe_is_unseen_in_one_fold():
    unseen = [unseen_recipes("abcdefgh" * 2, fold) for fold in range(FOLD_COUNT)]
    assert sorted(recipe for recipes in unseen for recipe in recipes) == list("abcdefgh")


def test_our_muon_steps_as_pytorchs_does():
    ours, theirs = (torch.nn.Parameter(torch.ones(6, 9)) for _ in range(2))
    theirs_optimiser = torch.optim.Muon([theirs], 0.1, 0.03, 0.9, adjust_lr_fn="match_rms_adamw")
    for weight, optimiser in [(ours, Muon([ours], 0.1, 0.03)), (theirs, theirs_optimiser)]:
        for gradient in torch.randn(3, 6, 9, generator=torch.Generator().manual_seed(0)):
            weight.grad = gradient
            optimiser.step()
    assert (ours - 1).abs().max() > 0.05
    torch.testing.assert_close(ours, theirs, atol=0.005, rtol=0)


def test_the_wrong_manual_check_learns_where_the_line_lies():
    pairs = [
        Pair(frozenset(), "b", level > 3, [Fit(1, (level, 0.0))]) for level in (1.0, 2.0, 4.0, 5.0)
    ]
    match = fit_match(pairs)
    assert match.probability(pairs[1].fits) < 0.4 < 0.6 < match.probability(pairs[2].fits)


def test_a_run_that_is_sure_of_its_errors_lowers_the_confidence(material):
    rows = material.recordings[0].rows
    evidence = array_evidence(rows, rows[:6])
    proposals = Proposals(covered_shares(SPANS, evidence.bins.edges).T, skill=0.5)
    evidence, model = replace(evidence, views=[], proposals=proposals), AlignmentModel.shipped()
    reading = Reading(model, evidence, {})
    features = reading.confidence_features(2, reading.placements[2][0])

    def confidence(truth):
        held_back = material._replace(proposed=[Proposed("a", "tea", evidence, truth)] * 4)
        return fit_confidence(model, held_back, 3)(features).sigmoid()

    assert confidence(SPANS[::-1]) < 0.5 < confidence(SPANS)


def test_the_shipped_model_is_small_and_has_learnt(material):
    assert SHIPPED_WEIGHTS.stat().st_size < 5e6
    torch.manual_seed(0)
    assert mean_loss(AlignmentModel.shipped(), material) < mean_loss(AlignmentModel(), material) / 2


def test_models_are_averaged_weight_by_weight():
    models = [AlignmentModel() for _ in range(3)]
    *weights, mean = (parameters_to_vector(one.parameters()) for one in [*models, averaged(models)])
    assert not torch.equal(weights[0], weights[1])
    torch.testing.assert_close(mean, sum(weights) / 3)


@pytest.mark.slow
def test_training_learns_and_its_model_can_be_stored(material, tmp_path, one_thread):
    for name, lengths in [("barely", Lengths(10, 10, 2, 3)), ("some", Lengths(160, 10, 2, 10))]:
        (tmp_path / name).mkdir()
        train_model(material, PAIRS, tmp_path / name, lengths).save(tmp_path / name / "model")
    barely, some = (AlignmentModel.load(tmp_path / name / "model") for name in ("barely", "some"))
    assert mean_loss(some, material) < mean_loss(barely, material) - 0.5
