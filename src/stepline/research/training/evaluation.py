"""`stepline evaluate`: a run's metrics on one split."""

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
    """Evaluate a trained grounder or planner on one split of a data set.

    Args:
        run: A run folder that `train` wrote.
        data: The data set's folder. It is read as the run's configuration says.
        split: `train`, `val` or `test`. The default is `test`, or `val` for a grounder whose data
            set has no test split.
        overrides: New values for the configuration's `data.` keys and, for a planner, its
            `episodes.` keys, such as `{"data.max_videos": 10}`.
        probes: For a planner, ablations by name, such as `{"candidates": 8, "query-only": True}`.
        device: Where the model runs, as for `align`.
        progress: Whether to show progress on standard error.

    Returns:
        An `Evaluation` for a grounder, or a `PlanEvaluation` for a planner.

    Raises:
        InputError: The run or the data cannot be read, the features differ from those that the run
            was trained on, or an override or a probe does not apply to this run.
    """
    with showing_progress(progress):
        request = Request(Path(data), split, overrides or {}, device)
        return try_run(Path(run), request, probes or {}).evaluation


def try_run(folder: Path, request: Request, probes: Mapping[str, object]) -> Trial | PlanTrial:
    """As `evaluate`, but also returns the inputs and predictions behind the metrics."""
    if isinstance(Run.open(folder, Config).config, PlanningConfig):
        return run_plan_trial(folder, request, probes)
    if probes:
        raise InputError("--probe", f"probes are for planners, and {folder} is a grounder")
    return run_trial(folder, request)
