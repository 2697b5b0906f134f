"""Where a planner's frozen evidence comes from: an OSEF run, which may have to be trained first."""

from pathlib import Path
from typing import NamedTuple

from stepline.errors import InputError
from stepline.research.planners.settings import OsefSettings, PlannerSettings, TimelineSettings
from stepline.research.training.config import read_config
from stepline.research.training.runs import Run
from stepline.research.training.settings import PlanningConfig

_FOLDER_NAME = "evidence"
_SHARED_SECTIONS = ("data.", "episodes.", "projection.")


class FrontEndTraining(NamedTuple):
    config: Path
    folder: Path
    overrides: dict[str, object]


def front_end_to_train(config: PlanningConfig, folder: Path) -> FrontEndTraining | None:
    """If `model.evidence` is a configuration: how to train it, on the planner's episodes."""
    source = _source(config)
    if source is None or source.is_dir():
        return None
    if read_config(source).flat()["model.name"] != "osef":
        raise InputError(source, "model.evidence must be a configuration or a run of OSEF")
    shared = {
        key: setting for key, setting in config.flat().items() if key.startswith(_SHARED_SECTIONS)
    }
    return FrontEndTraining(source, folder / _FOLDER_NAME, shared)


def open_front_end(config: PlanningConfig, folder: Path) -> Run[PlanningConfig] | None:
    """The finished OSEF run whose evidence the planner in `folder` takes, if any."""
    if (source := _source(config)) is None:
        return None
    run = Run.open(source if source.is_dir() else folder / _FOLDER_NAME, PlanningConfig)
    if not isinstance(run.config.model, OsefSettings) or not run.record.finished:
        raise InputError(run.folder, "model.evidence must be a finished run of OSEF")
    for key, value in run.config.projection:
        if getattr(config.projection, key) != value:
            raise InputError(run.folder, f"to share this evidence, set projection.{key}={value}")
    return run


def _source(config: PlanningConfig) -> Path | None:
    if isinstance(config.model, TimelineSettings) and config.episodes.evidence_given:
        raise InputError("episodes.evidence_given", "the timeline planner needs whole videos")
    if not isinstance(config.model, PlannerSettings) or config.episodes.evidence_given:
        return None
    if not config.model.evidence:
        raise InputError(
            "model.evidence",
            f"{config.model.name} cannot find its own evidence. Name a run or a configuration of "
            "OSEF here, or set episodes.evidence_given=true",
        )
    return Path(config.model.evidence)
