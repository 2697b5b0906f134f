"""The commands for data sets and trained models."""

from pathlib import Path
from typing import Annotated

import typer

import stepline
from stepline._files import require_output_folder
from stepline.cli.options import DataOption, DeviceOption, JsonOption, SetOption, output_option

data_app = typer.Typer(help="Check a data set, or extract its features.", no_args_is_help=True)

SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="[CONFIG|SOURCE]", help="A configuration, or own, iaw, youcook2 or captaincook4d."
    ),
]


def train(
    config: Annotated[
        Path, typer.Argument(help="A TOML configuration.", metavar="CONFIG", readable=False)
    ],
    data: DataOption,
    output: Annotated[Path | None, output_option("CONFIG-run")] = None,
    assignments: SetOption = None,
    device: DeviceOption = "auto",
    processes: Annotated[
        int, typer.Option(metavar="N", help="Share each batch among N processes or GPUs.")
    ] = 1,
) -> None:
    """Train a grounder. The same command resumes a run that was stopped."""
    from stepline.training.config import parse_overrides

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
        typer.Option("--output", "-o", metavar="DIR", help="Also write timelines and pictures."),
    ] = None,
    video: Annotated[
        str | None, typer.Option(metavar="ID", help="The video to draw.", show_default="the first")
    ] = None,
    compare: Annotated[
        list[Path] | None,
        typer.Option(metavar="RUN", help="Another run to draw beside this one. Repeatable."),
    ] = None,
    assignments: SetOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Score a trained grounder: R@k, mIoU, overlap and Kendall's tau, with 95% intervals."""
    from stepline._documents import to_json
    from stepline._extras import require_extra
    from stepline.cli import output as show
    from stepline.training.config import parse_overrides
    from stepline.training.evaluation import run_trial

    if output is not None:
        require_extra("train", "matplotlib")
        require_output_folder(output, outside=data)
    elif video or compare:
        raise stepline.InputError("--video" if video else "--compare", "this draws, so it needs -o")
    overrides = parse_overrides(assignments or [])
    trial, *others = (
        run_trial(folder, data, split, overrides, device, video)
        for folder in [run, *(compare or [])]
    )
    if output is not None:
        from stepline.export.evaluations import write_evaluation

        show.written(output, *write_evaluation(trial, others, video, output))
    if as_json:
        show.json_text(to_json(trial.evaluation.as_dict()))
    else:
        show.evaluation_table(trial.evaluation)


@data_app.command()
def check(
    data: DataOption,
    source: SourceArgument = "own",
    assignments: SetOption = None,
    as_json: JsonOption = False,
    device: DeviceOption = "auto",
) -> None:
    """Report missing features, wrong lengths, spans outside a video and videos in two splits."""
    from stepline._documents import to_json
    from stepline.cli import output as show
    from stepline.datasets.check import check_data_set
    from stepline.training.config import open_data_set, parse_overrides

    report = check_data_set(open_data_set(source, data, parse_overrides(assignments or []), device))
    if as_json:
        show.json_text(to_json(report.as_dict()))
    else:
        show.data_report(report)
    if report.obstacle is not None:
        raise report.obstacle


@data_app.command()
def extract(
    data: DataOption,
    source: SourceArgument = "own",
    output: Annotated[Path | None, output_option("DIR/features")] = None,
    assignments: SetOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Encode the videos and steps once, so that training needs neither them nor the encoders."""
    from stepline.cli import output as show
    from stepline.datasets.check import check_rows, warn_of
    from stepline.datasets.extracted import INDEX_FILE_NAME
    from stepline.training.config import open_data_set, parse_overrides

    data_set = open_data_set(source, data, parse_overrides(assignments or []), device)
    folder = output or data_set.extracted_folder
    warn_of(check_rows(data_set.extract(folder).survey()), data)
    show.written(folder, INDEX_FILE_NAME)
