"""What evaluating a grounder and evaluating a planner share."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from stepline.errors import InputError
from stepline.research.datasets.annotated import SPLITS_BY_NAME, Split
from stepline.research.datasets.extracted import encoder_key
from stepline.research.datasets.loading import DataSet
from stepline.research.training.config import read_config
from stepline.research.training.runs import CONFIG_FILE_NAME, Run
from stepline.research.training.settings import Config

_logger = logging.getLogger(__name__)

_Kind = TypeVar("_Kind", bound=Config)


class Request(NamedTuple):
    """What to score a run on. `shown` is the id of a video or an episode to draw."""

    data: Path
    split: str | None
    overrides: Mapping[str, object]
    device: str
    shown: str | None = None


def reopen(run: Run[_Kind], request: Request, sections: tuple[str, ...]) -> tuple[_Kind, DataSet]:
    """The run's configuration with the request's changes to `sections`, and the data set."""
    config = read_config(run.folder / CONFIG_FILE_NAME, request.overrides)
    if fixed := [key for key in request.overrides if not key.startswith(sections)]:
        free = " and ".join(sections)
        raise InputError("--set", f"only {free} keys can change after training, not {fixed[0]}")
    assert isinstance(config, type(run.config))
    # A name may have moved on, so the run's revision is loaded unless the request names a place.
    specs = {
        part: origin.model_copy(update={"encoder": None})
        if encoder_key(part) in request.overrides
        else origin
        for part, origin in run.record.features.origins.items()
        if origin.encoder
    }
    return config, DataSet(config.data, request.data, request.device, specs)


def split_named(name: str) -> Split:
    """Any usual spelling."""
    if name.lower() not in SPLITS_BY_NAME:
        raise InputError("split", f"expected train, val or test, got {name!r}")
    return SPLITS_BY_NAME[name.lower()]


def warn_of_doubts(run: Run[Config], ids_by_footage: Mapping[str, str], split: Split) -> None:
    """Of noise for features, and of videos that the run was trained on."""
    if run.config.data.stand_in:
        _logger.warning("%s: trained on stand-in noise, so no figure is an accuracy", run.folder)
    seen = [ids_by_footage[name] for name in run.record.training_videos if name in ids_by_footage]
    if seen and split != "train":
        _logger.warning(
            "%s: %d of these videos were trained on, such as %s", run.folder, len(seen), seen[0]
        )


def require_shown(request: Request, ids: Iterable[str], split: Split) -> None:
    """Raise `InputError` unless what is to be drawn is among `ids`."""
    known = list(dict.fromkeys(ids))
    if request.shown is not None and request.shown not in known:
        some = ", ".join(known[:5])
        raise InputError("--video", f"the {split} split has no {request.shown}; it has {some}")
