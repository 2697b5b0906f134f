"""The training loop, which grounders and planners share."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer
from torch.optim.swa_utils import get_ema_multi_avg_fn

from stepline._support.progress import announce, progress_bar
from stepline.errors import SteplineError
from stepline.research.training.history import Epoch
from stepline.research.training.runs import load_tensors, save_tensors
from stepline.research.training.settings import StageSettings

Validation: TypeAlias = Callable[[], dict[str, float]]


def adamw(
    module: nn.Module, settings: StageSettings, rate_factors: Mapping[str, float] | None = None
) -> list[Optimizer]:
    """For all weights. Those of the attributes in `rate_factors` get a multiple of the rate."""
    factors = rate_factors or {}
    # Consecutive groups keep the weights in order, and a checkpoint knows them by their number.
    runs = groupby(module.named_parameters(), lambda named: factors.get(named[0].split(".")[0], 1))
    groups = [
        {"params": [weight for _, weight in run], "rate_factor": factor} for factor, run in runs
    ]
    betas, decay = (settings.betas[0], settings.betas[1]), settings.weight_decay
    return [AdamW(groups, settings.learning_rate, betas, weight_decay=decay, fused=True)]


@dataclass(frozen=True)
class Stage:
    """One stage of a run: a module, its batches and its validation.

    Attributes:
        module: Called with a batch, it gives the weighted terms of its loss by name.
        make_batch: From indices below `sample_count` to the module's arguments.
        validate: Scores the module as it is now. The metric `chosen_by` selects the best epoch.
        is_last: Whether the run's model can be used while this stage trains.
        make_optimisers: Between them they have each of the module's weights once.
    """

    name: str
    module: nn.Module
    settings: StageSettings
    sample_count: int
    make_batch: Callable[[Sequence[int]], tuple[Any, ...]]
    validate: Validation
    chosen_by: str
    is_last: bool = True
    make_optimisers: Callable[[nn.Module, StageSettings], list[Optimizer]] = adamw


def learning_rate(settings: StageSettings, epoch: int, share_done: float) -> float:
    """The rate after `epoch` whole epochs and `share_done` of the next one."""
    progress = epoch + share_done
    if settings.schedule == "cosine":
        factor = (1 + math.cos(math.pi * progress / settings.epochs)) / 2
    else:
        factor = 0.5 ** sum(epoch >= halving_epoch for halving_epoch in settings.halve_after_epochs)
    warm_up = min(progress / settings.warm_up_epochs, 1) if settings.warm_up_epochs else 1
    return settings.learning_rate * factor * warm_up


def best_epoch(history: Sequence[Epoch], chosen_by: str) -> Epoch:
    """The earliest epoch with the best validation metric."""
    return max(history, key=lambda epoch: epoch[f"val/{chosen_by}"])


def has_flattened(history: Sequence[Epoch], stage: Stage) -> bool:
    """Whether `patience_epochs` have passed since the best one."""
    patience = stage.settings.patience_epochs
    if not (patience and history):
        return False
    return len(history) - best_epoch(history, stage.chosen_by)["epoch"] >= patience


class Trainer:
    """Trains a stage, or what is left of it, and leaves its module with the best epoch's weights.

    Every epoch is seeded by its number and ends in a checkpoint. So a run that was killed repeats
    at most one epoch, and ends with the same weights.
    """

    def __init__(self, stage: Stage, accelerator: Accelerator, checkpoint: Path, seed: int) -> None:
        self._stage, self._accelerator = stage, accelerator
        self._checkpoint, self._seed = checkpoint, seed
        settings = stage.settings
        optimisers = stage.make_optimisers(stage.module, settings)
        self._module, *self._optimisers = accelerator.prepare(stage.module, *optimisers)
        # The moving average of the weights. During validation it is swapped with the weights.
        self._spare = {
            name: weight.detach().clone()
            for name, weight in stage.module.named_parameters()
            if settings.weight_averaging
        }
        self._best: dict[str, Tensor] = {}
        self.history: list[Epoch] = []

    def fit(self, after_epoch: Callable[[list[Epoch]], None]) -> None:
        """The main process calls `after_epoch` with the history, after each checkpoint."""
        stage = self._stage
        if self._checkpoint.exists():
            self._restore()
            announce(f"Resuming {stage.name} after epoch {len(self.history)}")
        with progress_bar(f"Training {stage.name}", stage.settings.epochs) as report:
            for epoch in range(len(self.history), stage.settings.epochs):
                # Only the main process has the history.
                if broadcast_object_list([has_flattened(self.history, stage)])[0]:
                    break
                started = time.monotonic()
                losses = self._train_epoch(epoch, report)
                if self._accelerator.is_main_process:
                    stage.module.eval()
                    self._swap_spare()
                    scores = {f"val/{name}": value for name, value in stage.validate().items()}
                    seconds = time.monotonic() - started
                    self.history.append({"epoch": epoch + 1, "seconds": seconds} | losses | scores)
                    self._save()
                    after_epoch(self.history)
                    self._swap_spare()
        self._accelerator.wait_for_everyone()
        self._restore()
        stage.module.load_state_dict(self._best)
        self._accelerator.wait_for_everyone()

    def _train_epoch(self, epoch: int, report: Callable[[float], None]) -> dict[str, float]:
        stage, accelerator, settings = self._stage, self._accelerator, self._stage.settings
        rank, process_count = accelerator.process_index, accelerator.num_processes
        random = np.random.default_rng([self._seed, epoch])
        count = settings.samples_per_epoch or stage.sample_count
        permutations = [
            random.permutation(stage.sample_count) for _ in range(0, count, stage.sample_count)
        ]
        order = np.concatenate(permutations)[:count]
        torch.manual_seed(int(random.integers(2**62)) + rank)

        self._module.train()
        totals: dict[str, Tensor | float] = defaultdict(float)
        firsts = range(0, count, settings.batch_size)
        for first in firsts:
            batch = order[first : first + settings.batch_size]
            # Every process needs a sample, even of a last batch that is very small.
            process_batch = np.resize(batch, max(len(batch), process_count))[rank::process_count]
            rate = learning_rate(settings, epoch, (first + len(batch) / 2) / count)
            losses = self._module(*stage.make_batch(process_batch.tolist()))
            accelerator.backward(sum(losses.values()))
            if settings.max_gradient_norm:
                accelerator.clip_grad_norm_(self._module.parameters(), settings.max_gradient_norm)
            for optimiser in self._optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = rate * group.get("rate_factor", 1)
                optimiser.step()
                optimiser.zero_grad()
            if self._spare:
                average = get_ema_multi_avg_fn(settings.weight_averaging)
                average(list(self._spare.values()), list(stage.module.parameters()), None)
            for name, loss in losses.items():
                totals[name] += loss.detach() / len(firsts)
            report(epoch + (first + len(batch)) / count)

        means = {
            f"loss/{name}": float(accelerator.reduce(total, "mean"))
            for name, total in totals.items()
        }
        if not all(map(math.isfinite, means.values())):
            raise SteplineError(
                f"the loss of {stage.name} stopped being finite in epoch {epoch + 1}; "
                "try a lower learning_rate"
            )
        return means

    def _swap_spare(self) -> None:
        for name, spare in self._spare.items():
            weight = self._stage.module.get_parameter(name).data
            self._spare[name] = weight.clone()
            weight.copy_(spare)

    def _save(self) -> None:
        weights = self._stage.module.state_dict()
        if best_epoch(self.history, self._stage.chosen_by) is self.history[-1]:
            self._best = {name: tensor.clone() for name, tensor in weights.items()}
        groups = {"last": weights, "best": self._best, "spare": self._spare} | {
            f"{_optimiser_name(which)}.{index}": state
            for which, optimiser in enumerate(self._optimisers)
            for index, state in optimiser.state_dict()["state"].items()
        }
        tensors = {
            f"{group}/{name}": tensor
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        scaler = self._accelerator.scaler
        metadata = {"history": self.history, "scaler": scaler and scaler.state_dict()}
        save_tensors(self._checkpoint, tensors, json.dumps(metadata))

    def _restore(self) -> None:
        tensors, text = load_tensors(self._checkpoint)
        metadata = json.loads(text)
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups[group][name] = tensor
        self.history, self._best = metadata["history"], groups.pop("best")
        self._stage.module.load_state_dict(groups.pop("last"))
        device = self._accelerator.device
        self._spare = {name: tensor.to(device) for name, tensor in groups.pop("spare", {}).items()}
        self._swap_spare()
        for which, optimiser in enumerate(self._optimisers):
            state = {
                int(group.partition(".")[2]): parameter_state
                for group, parameter_state in groups.items()
                if group.partition(".")[0] == _optimiser_name(which)
            }
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        if metadata["scaler"] and self._accelerator.scaler:
            self._accelerator.scaler.load_state_dict(metadata["scaler"])


def _optimiser_name(index: int) -> str:
    """In a checkpoint."""
    return f"optimiser{index or ''}"
