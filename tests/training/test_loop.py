import torch

from stepline.training.fitting import _accelerator
from stepline.training.loop import Stage, Trainer
from stepline.training.settings import StageSettings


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
    stage = Stage("climbing", module, settings, 10, lambda own: (own,), validate, "score")
    with _accelerator("cpu", "fp32") as accelerator:
        Trainer(stage, accelerator, tmp_path / "checkpoint", 0).fit(lambda history: None)
    assert module.height.item() == heights[1] < heights[2]
    first, second = module.seen[:10], module.seen[10:20]
    assert first != second
    assert sorted(first) == sorted(second) == list(range(10))
