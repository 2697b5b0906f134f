"""The commands that train and score models."""

from pathlib import Path
from typing import Annotated

import typer

import stepline
from stepline._support.files import require_output_folder
from stepline.cli.options import DataOption, DeviceOption, JsonOption, SetOption, output_option


def train(
    config: Annotated[
        Path, typer.Argument(help="A TOML configuration.", metavar="CONFIG", readable=False)
    ],
    data: DataOption,
    output: Annotated[Path | None, output_option("CONFIG-run")] = None,
    assignments: SetOption = None,
    device: DeviceOption = "auto",
    processes: Annotated[
        int, typer.Option(metavar="N", help="Split each batch among N processes or GPUs.")
    ] = 1,
) -> None:
    """Train a grounder or a planner. The same command resumes a run that was stopped."""
    from stepline.research.training.config import parse_overrides

    folder = output or Path(f"{config.stem}-run")
    overrides = parse_overrides(assignments or [])
    stepline.train(config, data, folder, overrides=overrides, device=device, processes=processes)


def evaluate(
    run: Annotated[Path, typer.Argument(help="A run folder.", metavar="RUN", readable=False)],
    data: DataOption,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="train, val or test.", show_default="test")
    ] = None,
    as_json: JsonOption = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Also write predictions and plots."),
    ] = None,
    video: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The video or episode to plot.", show_default="the first"),
    ] = None,
    compare: Annotated[
        list[Path] | None,
        typer.Option(metavar="RUN", help="Another grounder to plot beside this one. Repeatable."),
    ] = None,
    probe: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=VALUE]",
            help="For a planner: candidates=K, retain=R, noise=X, mask-attended=N, mask-random=N, "
            "query-only, video-only, task-name, wrong-transition or evidence-given. Repeatable.",
        ),
    ] = None,
    assignments: SetOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Evaluate a trained grounder or planner, with 95% confidence intervals."""
    from stepline._support.documents import to_json
    from stepline._support.extras import require_extra
    from stepline.cli import output as show
    from stepline.cli import reports
    from stepline.research.training.config import parse_overrides
    from stepline.research.training.evaluation import try_run
    from stepline.research.training.grounding.evaluation import Trial, run_trial
    from stepline.research.training.runs import Run
    from stepline.research.training.settings import Config, PlanningConfig
    from stepline.research.training.trials import Request

    if output is not None:
        require_extra("train", "matplotlib")
        require_output_folder(output, outside=data)
    elif video or compare:
        raise stepline.InputError("--video" if video else "--compare", "this draws, so it needs -o")
    if compare and isinstance(Run.open(run, Config).config, PlanningConfig):
        raise stepline.InputError("--compare", f"this is for grounders, and {run} is a planner")
    request = Request(data, split, parse_overrides(assignments or []), device, video)
    probes = parse_overrides([name if "=" in name else f"{name}=true" for name in probe or []])
    others = [run_trial(folder, request) for folder in compare or []]
    trial = try_run(run, request, probes)
    if output is not None:
        from stepline.research.figures.evaluation_folder import (
            write_evaluation,
            write_plan_evaluation,
        )

        if isinstance(trial, Trial):
            show.written(output, *write_evaluation(trial, others, video, output))
        else:
            show.written(output, *write_plan_evaluation(trial, video, output))
    if as_json:
        show.json_text(to_json(trial.evaluation.as_dict()))
    elif isinstance(trial, Trial):
        reports.evaluation_table(trial.evaluation)
    else:
        reports.plan_evaluation_table(trial.evaluation)
