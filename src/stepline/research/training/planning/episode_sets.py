"""A configuration's episodes, either read from a folder or built from the annotations."""

from collections.abc import Sequence
from pathlib import Path

from stepline._support.files import require_output_folder
from stepline.errors import InputError
from stepline.research.cvspp.building import Annotations, EpisodeSet, build_episodes
from stepline.research.cvspp.quarantine import QUARANTINE_FILE_NAME, cleared_keys
from stepline.research.cvspp.storage import read_episodes, require_room, write_episodes
from stepline.research.datasets.annotated import Split
from stepline.research.datasets.loading import DataSet
from stepline.research.training.settings import PlanningConfig


def open_episodes(config: PlanningConfig, data_set: DataSet, splits: Sequence[Split]) -> EpisodeSet:
    """The configuration's episodes, for at least the given `splits`."""
    wanted = config.episodes
    if not wanted.folder:
        return build_episodes(Annotations.of(config.data.source, data_set), wanted, [])
    if not Path(wanted.folder).is_dir():
        advice = "say where it is with --set episodes.folder=DIR, or leave DIR out to build anew"
        raise InputError(wanted.folder, f"this folder of episodes does not exist; {advice}")
    stored = read_episodes(Path(wanted.folder), splits)
    if stored.source != config.data.source:
        cause = f"these episodes are of {stored.source}, but data.source is {config.data.source}"
        raise InputError(wanted.folder, cause)
    for key, value in stored.settings:
        # No episode depends on the number of cells.
        if key not in ("folder", "cells") and getattr(wanted, key) != value:
            cause = f"these episodes have episodes.{key}={value}, not {getattr(wanted, key)}"
            raise InputError(wanted.folder, cause)
    return stored


def redraw_episodes(config: PlanningConfig, data_set: DataSet, candidates: int) -> EpisodeSet:
    """Episodes with another number of candidates, topped up from other roles where needed."""
    cleared = open_episodes(config, data_set, []).cleared_keys if config.episodes.folder else []
    settings = config.episodes.model_copy(update={"candidates": candidates})
    return build_episodes(
        Annotations.of(config.data.source, data_set), settings, cleared, top_up=True
    )


def store_episodes(config: PlanningConfig, data_set: DataSet, folder: Path) -> EpisodeSet:
    """`stepline data episodes`. The decisions in the folder's quarantine are applied and kept."""
    require_output_folder(folder, outside=data_set.path)
    require_room(folder)
    settings = config.episodes.model_copy(update={"folder": None})
    cleared = cleared_keys(folder / QUARANTINE_FILE_NAME)
    built = build_episodes(Annotations.of(config.data.source, data_set), settings, cleared)
    write_episodes(built, folder)
    return built
