import csv
import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from itertools import count

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_post_hook

import stepline
from stepline import InputError, SteplineError
from stepline.features.spec import Sampling
from stepline.research.training.runs import Run, sole_writer
from stepline.research.training.settings import Config, GroundingConfig
from tests.support import FORMATS, planted

pytestmark = pytest.mark.usefixtures("one_thread")

COMPOSITE = planted.MODELS["composite"]
ALIGNED = {"alignment.enabled": True, "alignment.width": 8, "alignment.epochs": 2}
KILLED = """
import os, signal, sys, torch, stepline
from torch.optim.optimizer import register_optimizer_step_post_hook
torch.set_num_threads(1)
steps = iter(range(int(sys.argv[4])))
def count(*_):
    if next(steps, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
register_optimizer_step_post_hook(count)
stepline.train(*sys.argv[1:4], overrides=eval(sys.argv[5]))
"""


@pytest.fixture
def config(tmp_path):
    return planted.write_config(tmp_path / "config.toml", COMPOSITE)


def weights(run):
    return torch.cat([tensor.flatten() for tensor in load_file(run / "model.safetensors").values()])


def history(run):
    rows = csv.DictReader((run / "history.csv").read_text().splitlines())
    return [{name: value for name, value in row.items() if name != "seconds"} for row in rows]


def test_a_killed_run_resumes_and_ends_with_the_same_weights(
    config, planted_data, tmp_path, capsys
):
    overrides = ALIGNED | {"model.dropout": 0.2, "training.epochs": 4}
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    stepline.train(config, planted_data, whole, overrides=overrides)
    # After four steps of alignment, and then two and a half epochs of four.
    arguments = [config, planted_data, killed, "14", repr(overrides)]
    assert subprocess.run([sys.executable, "-c", KILLED, *arguments]).returncode == -9
    assert len(history(killed)) == 2 + 2
    stepline.train(config, planted_data, killed, overrides=overrides)
    assert "Resuming grounding after epoch 2" in capsys.readouterr().err
    assert torch.equal(weights(killed), weights(whole))
    assert history(killed) == history(whole)
    kept = {path.name for path in killed.glob("[!.]*")}
    assert kept == {"config.toml", "run.json", "model.safetensors", "history.csv", "curves.png"}


def test_two_processes_learn_what_one_does(config, planted_data, tmp_path):
    for processes in (1, 2):
        run = tmp_path / str(processes)
        stepline.train(config, planted_data, run, processes=processes, device="cpu")
    for alone, shared in zip(history(tmp_path / "1"), history(tmp_path / "2"), strict=True):
        for name in ("loss/l1", "loss/giou", "loss/score", "val/miou"):
            assert float(shared[name]) == pytest.approx(float(alone[name]), rel=1e-3)


def test_two_processes_stop_together_when_patience_ends(config, planted_data, tmp_path):
    level = {"training.learning_rate": 1e-30, "training.epochs": 9, "training.patience_epochs": 1}
    stepline.train(
        config, planted_data, tmp_path / "run", overrides=level, processes=2, device="cpu"
    )
    assert len(history(tmp_path / "run")) == 2


def test_the_seed_decides_the_weights(config, planted_data, tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        stepline.train(config, planted_data, tmp_path / name, overrides={"seed": seed})
    assert torch.equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert not torch.equal(weights(tmp_path / "a"), weights(tmp_path / "c"))


@pytest.mark.parametrize("name", ["best, refined", "composite-eatr", "lvtr", "2d-tan, conv"])
def test_mixed_precision_gives_nearly_the_same_losses(name, planted_data, tmp_path):
    config = planted.write_config(tmp_path / "config.toml", planted.MODELS[name], epochs=1)
    totals = []
    for precision in ("fp32", "bf16"):
        overrides = ALIGNED | {"training.precision": precision}
        stepline.train(config, planted_data, tmp_path / precision, overrides=overrides)
        last = history(tmp_path / precision)[-1]
        totals.append(sum(float(loss or 0) for key, loss in last.items() if key.startswith("loss")))
    assert totals[1] != totals[0]
    assert totals[1] == pytest.approx(totals[0], rel=0.1)


@contextmanager
def ruining_every_epoch_but_the_second(steps_per_epoch):
    """The others end with all weights at zero. Yields the weights that each epoch had learnt."""
    learnt, steps = [], count(1)

    def after_step(optimiser, *_):
        parameters = [tensor.data for group in optimiser.param_groups for tensor in group["params"]]
        epochs_done, steps_done = divmod(next(steps), steps_per_epoch)
        if steps_done == 0:
            learnt.append([tensor.clone() for tensor in parameters])
            if epochs_done != 2:
                for tensor in parameters:
                    tensor.zero_()
        elif (epochs_done, steps_done) == (1, 1):
            for tensor, earlier in zip(parameters, learnt[0], strict=True):
                tensor.copy_(earlier)

    with register_optimizer_step_post_hook(after_step):
        yield learnt


def test_validation_alone_chooses_the_weights(planted_data, tmp_path):
    config = planted.write_config(
        tmp_path / "config.toml",
        planted.MODELS["best"] | {"members": 1},
        epochs=3,
        samples_per_epoch=160,
        batch_size=8,
        learning_rate=8e-3,
    )
    data = shutil.copytree(planted_data, tmp_path / "data")
    for features in (data / "test").glob("*.npz"):
        features.unlink()
    before = {path: path.stat().st_mtime_ns for path in data.rglob("*")}
    with ruining_every_epoch_but_the_second(steps_per_epoch=20) as learnt:
        stepline.train(config, data, tmp_path / "run")
    first, best, last = (float(row["val/miou"]) for row in history(tmp_path / "run"))
    assert best > max(first, last) + 20
    stored = load_file(tmp_path / "run/model.safetensors").values()
    assert all(any(torch.equal(tensor, other) for other in stored) for tensor in learnt[1])
    kept = stepline.evaluate(tmp_path / "run", data, split="val").figures["miou"]
    assert kept == pytest.approx(best, abs=1e-3)
    assert {path: path.stat().st_mtime_ns for path in data.rglob("*")} == before


def test_a_run_is_never_overwritten(config, planted_data, tmp_path, capsys):
    data, run = shutil.copytree(planted_data, tmp_path / "data"), tmp_path / "run"
    with sole_writer(run), pytest.raises(InputError, match="another training is writing"):
        stepline.train(config, data, run)
    stepline.train(config, data, run)
    stepline.train(config, data, run)
    assert "already trained" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"another run \(seed was 3407 and is now 1\)"):
        stepline.train(config, data, run, overrides={"seed": 1})
    with pytest.raises(InputError, match="inside the data set"):
        stepline.train(config, data, data / "run")
    with pytest.raises(InputError, match=r"config\.toml: a new run would overwrite this"):
        stepline.train(config, data, tmp_path)
    (data / "train/0.json").unlink()
    with pytest.raises(InputError, match="a run on other videos"):
        stepline.train(config, data, run)


def test_a_loss_that_blows_up_stops_the_run_and_frees_its_folder(config, planted_data, tmp_path):
    with pytest.raises(SteplineError, match="stopped being finite in epoch 1"):
        stepline.train(
            config, planted_data, tmp_path / "run", overrides={"training.learning_rate": 1e30}
        )
    stepline.train(config, planted_data, tmp_path / "run")
    assert (tmp_path / "run/model.safetensors").exists()


def test_evaluate_scores_the_timelines_that_it_returns(config, planted_data, tmp_path):
    run = tmp_path / "run"
    stepline.train(config, planted_data, run)
    evaluation, scores = stepline.evaluate(run, planted_data), []
    for name, timeline in evaluation.timelines.items():
        scores.append(stepline.score(timeline, planted_data / f"{name}.json").miou)
    assert evaluation.figures["miou"] == pytest.approx(np.mean(scores), abs=1e-3)
    with pytest.raises(
        InputError, match=r"got 3 columns, but .* needs the files \{id\}\.npz, 12 wide"
    ):
        stepline.align_features(np.ones((9, 3)), np.ones((2, 12)), model=run)


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_of_each_version_opens_and_gives_the_same_spans(version):
    folder = FORMATS / f"run-{version}"
    rows, steps, spans = planted.planted_video(np.random.default_rng(5), [2, 0, 1])
    grounder = Run.open(folder, GroundingConfig).load_grounder("cpu")
    found = [prediction.spans[0] for prediction in grounder.predict(rows, steps, 1, len(rows))]
    assert np.array(found) == pytest.approx(np.array(spans)[:, 0], abs=1.5)
    timeline = stepline.align_features(rows, steps, model=folder)
    assert stepline.score(timeline, planted.true_timeline(spans, len(rows))).r1_at_07 == 100


def test_a_run_whose_steps_share_their_slots_scores_as_it_did(planted_data):
    figures = stepline.evaluate(FORMATS / "shared-slots-run-1", planted_data).figures
    assert (figures["miou"], figures["overlap_seconds"]) == pytest.approx((41.683, 6.887), abs=0.01)


def test_a_run_takes_pins_but_no_examples():
    rows, steps, spans = planted.planted_video(np.random.default_rng(5), [2, 0, 1])
    align = partial(stepline.align_features, rows, steps, model=FORMATS / "run-2")
    [(start, end)] = spans[0]
    pinned = align(pins={2: (end - 3, len(rows))})
    assert (pinned[1].start, pinned[1].cues) == (end - 3, ["pin"])
    assert (pinned[0].start, pinned[0].end) == pytest.approx((start, end - 3), abs=1.5)
    assert pinned[0].cues[0] == "model"
    with pytest.raises(InputError, match="takes no examples"):
        align(examples=[(rows, pinned)])


def test_a_run_that_did_badly_on_validation_is_trusted_less(tmp_path):
    folder, confidences = shutil.copytree(FORMATS / "run-2", tmp_path / "run"), []
    rows, steps, _ = planted.planted_video(np.random.default_rng(5), [2, 0, 1])
    for miou in (10, 70):
        history = f"epoch,val/r1@0.7,val/miou\n1,3,40\n2,5,{miou}\n3,4,40\n"
        (folder / "history.csv").write_text(history)
        timeline = stepline.align_features(rows, steps, model=folder)
        confidences.append(sum(step.spans[0].confidence for step in timeline))
    assert confidences[0] < confidences[1]


def test_a_run_of_version_1_from_a_library_gets_that_librarys_features(tmp_path):
    folder = shutil.copytree(FORMATS / "run-1", tmp_path / "run")
    (folder / "config.toml").write_text('[data]\nsource = "library"\n[model]\nname = "best"\n')
    record = json.loads((folder / "run.json").read_text())
    # A run recorded its features as `data extract` did.
    record["features"] = json.loads((FORMATS / "features-1/features.json").read_text())["space"]
    (folder / "run.json").write_text(json.dumps(record))
    space = Run.open(folder, Config).record.features
    assert (space.video.sampling, space.video.precision) == (Sampling.for_library("best"), "full")
    assert {origin.normalisation for origin in space.origins.values()} == {"unit"}
    assert space.steps["text"].pooling == "words"
