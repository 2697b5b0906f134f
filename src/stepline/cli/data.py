"""The commands under `stepline data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import stepline
from stepline.cli.options import DataOption, DeviceOption, JsonOption, SetOption, output_option

if TYPE_CHECKING:
    from stepline.research.datasets.loading import DataSet

app = typer.Typer(
    help="Check a data set, extract its features, or build planning episodes.", no_args_is_help=True
)

SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="[CONFIG|SOURCE]",
        help="A configuration, or a source such as own, iaw, captaincook4d, niv or coin.",
    ),
]


@app.command()
def check(
    data: DataOption,
    source: SourceArgument = "own",
    assignments: SetOption = None,
    as_json: JsonOption = False,
    device: DeviceOption = "auto",
) -> None:
    """Check a data set before training.

    Reports missing features, features of the wrong length, spans outside their video, and videos
    that are in two splits.
    """
    from stepline._support.documents import to_json
    from stepline.cli import output as show
    from stepline.cli import reports
    from stepline.research.datasets.check import check_data_set

    report = check_data_set(_open_data_set(source, data, assignments, device))
    if as_json:
        show.json_text(to_json(report.as_dict()))
    else:
        reports.data_report(report)
    if report.obstacle is not None:
        raise report.obstacle


@app.command()
def extract(
    data: DataOption,
    source: SourceArgument = "own",
    output: Annotated[Path | None, output_option("DIR/features")] = None,
    assignments: SetOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Extract and store the features of a data set's videos and steps.

    Training then needs neither the videos nor the encoders.
    """
    from stepline.cli import output as show
    from stepline.research.datasets.check import check_rows, warn_of
    from stepline.research.datasets.extracted import INDEX_FILE_NAME

    data_set = _open_data_set(source, data, assignments, device)
    folder = output or data_set.extracted_folder
    warn_of(check_rows(data_set.extract(folder).survey()), data)
    show.written(folder, INDEX_FILE_NAME)


@app.command()
def episodes(
    data: DataOption,
    source: SourceArgument = "own",
    horizon: Annotated[
        int | None,
        typer.Option(metavar="T", help="The number of steps in a plan.", show_default="3"),
    ] = None,
    candidates: Annotated[
        int | None,
        typer.Option(metavar="K", help="The number of candidate videos.", show_default="4"),
    ] = None,
    regime: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="How negatives are drawn: distinct-task, same-task or mixed.",
            show_default="distinct-task",
        ),
    ] = None,
    output: Annotated[Path | None, output_option("SOURCE-tT-episodes")] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build and store planning episodes.

    A query that may give away its answer is held back in quarantine.csv until you clear it.
    """
    from stepline._support.documents import to_json
    from stepline.cli import output as show
    from stepline.cli import reports
    from stepline.research.cvspp.quarantine import QUARANTINE_FILE_NAME
    from stepline.research.cvspp.storage import MANIFEST_FILE_NAME
    from stepline.research.datasets.loading import DataSet
    from stepline.research.training.config import config_or_source, parse_overrides
    from stepline.research.training.planning.episode_sets import store_episodes
    from stepline.research.training.settings import PlanningConfig

    flags = {"horizon": horizon, "candidates": candidates, "regime": regime}
    overrides = {f"episodes.{key}": value for key, value in flags.items() if value is not None}
    try:
        config = config_or_source(source, parse_overrides(assignments or []) | overrides, "osef")
    except stepline.InputError as error:
        key, _, cause = error.cause.partition(": ")
        raise (
            stepline.InputError(f"--{key.partition('.')[2]}", cause) if key in overrides else error
        ) from None
    if not isinstance(config, PlanningConfig):
        raise stepline.InputError(source, "this configures a grounder, which has no episodes")
    folder = output or Path(f"{config.data.source}-t{config.episodes.horizon}-episodes")
    summary = store_episodes(config, DataSet(config.data, data), folder).summary
    if as_json:
        show.json_text(to_json(summary.model_dump(mode="json")))
    else:
        reports.episode_summary(summary)
    show.written(
        folder,
        *(f"{split}.jsonl" for split in summary.splits),
        MANIFEST_FILE_NAME,
        QUARANTINE_FILE_NAME,
    )


def _open_data_set(
    source: str, data: Path, assignments: list[str] | None, device: str
) -> "DataSet":
    from stepline.research.datasets.loading import DataSet
    from stepline.research.training.config import config_or_source, parse_overrides

    config = config_or_source(source, parse_overrides(assignments or []), "best")
    return DataSet(config.data, data, device)
