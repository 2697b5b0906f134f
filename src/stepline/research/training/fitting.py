"""One process's share of a training run, from loaded examples to the finished folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState

from stepline._support.devices import torch_device
from stepline._support.progress import announce, progress_is_shown, showing_progress
from stepline.errors import InputError
from stepline.research.training.curves import draw_curves
from stepline.research.training.history import Epoch, write_history
from stepline.research.training.loop import Stage, Trainer, best_epoch
from stepline.research.training.recipes import Recipe
from stepline.research.training.runs import WEIGHTS_FILE_NAME, Run, save_tensors
from stepline.research.training.settings import Config

_REDRAW_SECONDS = 30.0


def fit_run(run: Run[Config], recipe: Recipe, device: str) -> None:
    """Train every stage that is not done, keep the chosen weights, and mark the run finished."""
    with (
        _accelerator(device, run.config.training.precision) as accelerator,
        showing_progress(progress_is_shown() and accelerator.is_main_process),
    ):
        torch.manual_seed(run.config.seed)
        model, stages = recipe.begin(run.folder, accelerator.device)

        def keep_weights() -> None:
            save_tensors(run.folder / WEIGHTS_FILE_NAME, model.state_dict())

        histories: dict[str, list[Epoch]] = {}
        for stage in stages:
            _fit_stage(stage, run, accelerator, histories, keep_weights)
        if accelerator.is_main_process:
            keep_weights()
            replace(run, record=run.record.model_copy(update={"finished": True})).save()
            for checkpoint in run.folder.glob("checkpoint-*.safetensors"):
                checkpoint.unlink()


def _fit_stage(
    stage: Stage,
    run: Run[Config],
    accelerator: Accelerator,
    histories: dict[str, list[Epoch]],
    keep_weights: Callable[[], None],
) -> None:
    drawn_at = time.monotonic()

    def after_epoch(history: list[Epoch]) -> None:
        nonlocal drawn_at
        write_history(run.folder, histories | {stage.name: history})
        # Save the best weights so far, so that a long run can be used before it ends.
        if stage.is_last and best_epoch(history, stage.chosen_by) is history[-1]:
            keep_weights()
        if time.monotonic() - drawn_at > _REDRAW_SECONDS:
            draw_curves(run.folder, histories | {stage.name: history})
            drawn_at = time.monotonic()

    checkpoint = run.folder / f"checkpoint-{stage.name}.safetensors"
    trainer = Trainer(stage, accelerator, checkpoint, run.config.seed)
    trainer.fit(after_epoch)
    histories[stage.name] = trainer.history
    if accelerator.is_main_process:
        write_history(run.folder, histories)
        draw_curves(run.folder, histories)
    best = best_epoch(trainer.history, stage.chosen_by)
    score = f"{stage.chosen_by} {best[f'val/{stage.chosen_by}']:.1f}"
    announce(f"Kept epoch {best['epoch']:.0f} of {stage.name}: validation {score}")


@contextmanager
def _accelerator(device_name: str, precision: str) -> Iterator[Accelerator]:
    device = torch_device(device_name)
    if device.type == "cpu" and precision == "fp16":
        raise InputError("training.precision", "fp16 needs a GPU; a CPU takes bf16")
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    try:
        yield Accelerator(
            cpu=device.type == "cpu",
            mixed_precision="no" if precision == "fp32" else precision,
            # Some switches of the ablations leave a layer unused.
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
    finally:
        # Otherwise a later run in this process would inherit this one's device and precision.
        AcceleratorState._reset_state(reset_partial_state=True)
