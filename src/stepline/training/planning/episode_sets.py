"""The episodes that a configuration means: stored ones, or ones built from the annotations."""

from collections.abc import Sequence
from pathlib import Path

from stepline._files import require_output_folder
from stepline.datasets.annotated import Split
from stepline.datasets.loading import DataSet
from stepline.errors import InputError
from stepline.planning.building import Annotations, EpisodeSet, build_episodes
from stepline.planning.episodes import EpisodeSettings
from stepline.planning.quarantine import QUARANTINE_FILE_NAME, read_decisions
from stepline.planning.storage import read_episodes, write_episodes
from stepline.training.settings import PlanningConfig


def open_episodes(config: PlanningConfig, data_set: DataSet, splits: Sequence[Split]) -> EpisodeSet:
    """A set that has at least `splits`."""
    wanted = config.episodes
    if wanted.folder is None:
        return build_episodes(Annotations.of(config.data.source, data_set), wanted, {})
    stored = read_episodes(Path(wanted.folder), splits)
    if stored.source != config.data.source:
        cause = f"these episodes are of {stored.source}, but data.source is {config.data.source}"
        raise InputError(wanted.folder, cause)
    for key, value in stored.settings:
        if key != "folder" and getattr(wanted, key) != value:
            cause = f"these episodes have episodes.{key}={value}, not {getattr(wanted, key)}"
            raise InputError(wanted.folder, cause)
    return stored


def redraw_episodes(config: PlanningConfig, data_set: DataSet, candidates: int) -> EpisodeSet:
    """With another number of candidates, topped up from other roles where needed."""
    settings = config.episodes.model_copy(update={"candidates": candidates})
    return _build(config, settings, data_set, settings.folder, top_up=True)


def store_episodes(config: PlanningConfig, data_set: DataSet, folder: Path) -> EpisodeSet:
    """`stepline data episodes`. The decisions in the folder's quarantine are applied and kept."""
    require_output_folder(folder, outside=data_set.path)
    built = _build(config, config.episodes.model_copy(update={"folder": None}), data_set, folder)
    write_episodes(built, folder)
    return built


def _build(
    config: PlanningConfig,
    settings: EpisodeSettings,
    data_set: DataSet,
    folder: Path | str | None,
    top_up: bool = False,
) -> EpisodeSet:
    decisions = read_decisions(Path(folder, QUARANTINE_FILE_NAME)) if folder else {}
    return build_episodes(Annotations.of(config.data.source, data_set), settings, decisions, top_up)
