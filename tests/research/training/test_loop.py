from contextlib import suppress
from dataclasses import replace
from functools import partial

import pytest
import torch

from stepline.research.training.fitting import _accelerator
from stepline.research.training.loop import Stage, Trainer, adamw
from stepline.research.training.settings import StageSettings


class Climber(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.height = torch.nn.Parameter(torch.zeros(()))
        self.seen = []

    def forward(self, indices):
        self.seen += indices
        return {"depth": -self.height}


def test_each_epoch_shuffles_all_samples_and_the_earliest_best_one_is_kept(tmp_path):
    module, scores, heights = Climber(), iter([1.0, 3.0, 3.0, 2.0]), []

    def validate():
        heights.append(module.height.item())
        return {"score": next(scores)}

    settings = StageSettings(epochs=4, batch_size=4, learning_rate=0.1)
    stage = Stage("climbing", module, settings, 10, lambda indices: (indices,), validate, "score")
    with _accelerator("cpu", "fp32") as accelerator:
        Trainer(stage, accelerator, tmp_path / "checkpoint", 0).fit(lambda history: None)
    assert module.height.item() == heights[1] < heights[2]
    first, second = module.seen[:10], module.seen[10:20]
    assert first != second
    assert sorted(first) == sorted(second) == list(range(10))


def test_averaged_weights_are_kept_and_survive_a_stop(tmp_path):
    def fit(name, stop_after=None):
        module, heights = Climber(), []

        def validate():
            heights.append(module.height.item())
            return {"score": heights[-1]}

        def after_epoch(history):
            if len(history) == stop_after:
                raise KeyboardInterrupt

        settings = StageSettings(
            epochs=3, learning_rate=1.0, weight_decay=0.0, weight_averaging=0.5
        )
        stage = Stage(
            "climbing", module, settings, 1, lambda indices: (indices,), validate, "score"
        )
        with _accelerator("cpu", "fp32") as accelerator, suppress(KeyboardInterrupt):
            Trainer(stage, accelerator, tmp_path / name, 0).fit(after_epoch)
        return heights, module.height.item()

    # The weight itself goes 1, 2, 3.
    assert fit("whole") == (pytest.approx([0.5, 1.25, 2.125]), pytest.approx(2.125))
    fit("stopped", stop_after=2)
    assert fit("stopped") == (pytest.approx([2.125]), pytest.approx(2.125))


def test_training_stops_when_its_patience_ends_and_stays_stopped(tmp_path):
    def fit(scores):
        settings = StageSettings(epochs=9, patience_epochs=2)
        stage = Stage("c", Climber(), settings, 1, lambda indices: (indices,), scores.pop, "score")
        with _accelerator("cpu", "fp32") as accelerator:
            trainer = Trainer(stage, accelerator, tmp_path / "checkpoint", 0)
            trainer.fit(lambda history: None)
        return [epoch["val/score"] for epoch in trainer.history]

    scores = [{"score": score} for score in reversed([1, 0, 3, 3, 2, 9])]
    assert fit(scores) == fit(scores) == [1, 0, 3, 3, 2]


def test_named_weights_learn_at_a_multiple_of_the_rate(tmp_path):
    class Pair(Climber):
        def __init__(self):
            super().__init__()
            self.slow = Climber()

        def forward(self, indices):
            return {"depth": -self.height - self.slow.height}

    module, settings = Pair(), StageSettings(epochs=1, learning_rate=1.0)
    stage = Stage("c", module, settings, 1, lambda indices: (indices,), lambda: {"s": 0}, "s")
    stage = replace(stage, make_optimisers=partial(adamw, rate_factors={"slow": 0.25}))
    with _accelerator("cpu", "fp32") as accelerator:
        Trainer(stage, accelerator, tmp_path / "checkpoint", 0).fit(lambda history: None)
    assert (module.height.item(), module.slow.height.item()) == pytest.approx((1, 0.25))
