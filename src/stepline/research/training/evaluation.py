"""`stepline evaluate`: a run's figures on one split."""

from collections.abc import Mapping
from pathlib import Path

from stepline._support.files import StrPath
from stepline._support.progress import showing_progress
from stepline.errors import InputError
from stepline.research.training.grounding.evaluation import Evaluation, Trial, run_trial
from stepline.research.training.planning.evaluation import PlanEvaluation, PlanTrial, run_plan_trial
from stepline.research.training.runs import Run
from stepline.research.training.settings import Config, PlanningConfig
from stepline.research.training.trials import Request


def evaluate(
    run: StrPath,
    data: StrPath,
    *,
    split: str | None = None,
    overrides: Mapping[str, object] | None = None,
    probes: Mapping[str, object] | None = None,
    device: str = "auto",
    progress: bool = True,
) -> Evaluation | PlanEvaluation:
    """Score a trained grounder or planner on a data set.

    Args:
        run: A run folder.
        data: The data set's folder, which is read as the run's configuration says.
        split: `train`, `val` or `test`. By default `test`, or `val` if the data set has no test.
        overrides: Other values for the configuration's `data.` keys, and a planner's `episodes.`.
        probes: For a planner, by name, such as `{"candidates": 8, "query-only": True}`.
        device: As for `align`.
        progress: Whether progress is shown on standard error.

    Raises:
        InputError: The run or the data cannot be read, or the features are not the run's kind.
    """
    with showing_progress(progress):
        request = Request(Path(data), split, overrides or {}, device)
        return try_run(Path(run), request, probes or {}).evaluation


def try_run(folder: Path, request: Request, probes: Mapping[str, object]) -> Trial | PlanTrial:
    """`evaluate`, keeping what the figures came from."""
    if isinstance(Run.open(folder, Config).config, PlanningConfig):
        return run_plan_trial(folder, request, probes)
    if probes:
        raise InputError("--probe", f"probes are for planners, and {folder} is a grounder")
    return run_trial(folder, request)
