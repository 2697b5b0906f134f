"""The training of the cycle finder, and the fitting of the presence judge."""

from itertools import islice

import numpy as np
import pytest
import torch

from stepline.alignment.arrays import array_evidence
from stepline.alignment.cycles.network import CycleFinder
from tools.cycle_model import sources
from tools.cycle_model.fitting import Learner
from tools.cycle_model.recipe import Lengths, train_finder
from tools.cycle_model.samples import batched, prepared, stored_samples
from tools.cycle_model.shifts import draw_shift
from tools.default_model.footage import Footage
from tools.presence_judge.fitting import fit_judge
from tools.presence_judge.samples import Steps, drawn_takes, judged


def test_a_shifts_cycles_hold_all_its_steps_and_nothing_else():
    def footage(labels):
        labels = np.array(labels, float)[:, None]
        return Footage.of(labels, *np.zeros((2, len(labels))), labels == np.arange(4))

    random = np.random.default_rng(0)
    for count in [1, 3, 100] * 30:
        shift, cycles = draw_shift(
            lambda: footage(np.repeat(range(4), 5)), lambda n: footage([9] * n), count, 200, random
        )
        moments = np.arange(len(shift.rows))
        holders = sum((start <= moments) & (moments < end) for start, end in cycles)
        assert (holders[shift.shown.any(axis=1)] == 1).all()
        assert shift.is_other_work[holders == 0].all()


def test_the_targets_of_a_cycle_that_is_cut_off_begin_in_its_middle():
    random = np.random.default_rng(0)
    evidence = array_evidence(random.normal(size=(72, 8)), random.normal(size=(4, 8)))
    targets = prepared(sources.Sample(evidence, [(-18, 18), (24, 72)], [(40, 52)]))
    assert "".join(map(str, targets.phases[::6])) == "456012300456"
    assert np.argwhere(targets.bounds).tolist() == [[17, 1], [24, 0], [71, 1]]


@torch.no_grad()
def mean_loss(finder, samples):
    return np.mean([float(sum(Learner(finder)(batched([one])).values())) for one in samples])


def test_the_shipped_finder_fits_new_samples_better_than_chance(material, tmp_path):
    """It would not if its inputs had changed since it was trained."""
    samples = stored_samples(tmp_path / "new.npz", material._replace(recordings=()), 20, seed=9)
    assert mean_loss(CycleFinder.shipped(), samples) < 0.5 * np.log(7)


@pytest.mark.slow
@pytest.mark.usefixtures("one_thread")
def test_training_lowers_the_loss(material, tmp_path):
    recordings = [
        one._replace(recipe=f"{one.recipe} {copy}") for one in material.recordings for copy in "abc"
    ]
    finder = train_finder(material._replace(recordings=recordings), tmp_path, Lengths(100, 10, 4))
    samples = stored_samples(tmp_path / "new.npz", material._replace(recordings=()), 20, seed=9)
    assert mean_loss(finder, samples) < 0.9 * mean_loss(CycleFinder(), samples)


def test_the_judge_learns_nothing_from_the_wash_that_it_is_kept_from(material):
    steps = judged(islice(drawn_takes(material), 12), "Reading")
    lies = steps._replace(is_shown=~steps.is_shown, washes=torch.zeros_like(steps.washes))
    both = Steps(*map(torch.cat, zip(steps, lies, strict=True)))
    assert torch.equal(fit_judge(both, without_wash=0).weight, fit_judge(steps).weight)
    assert not torch.allclose(fit_judge(both).weight, fit_judge(steps).weight, atol=0.1)
