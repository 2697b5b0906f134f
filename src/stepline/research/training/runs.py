"""A run folder: a configuration, the features that it was trained on, and the chosen weights."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError

from stepline._support import documents
from stepline._support.cache import Cache
from stepline._support.files import (
    StrPath,
    replacing,
    require_file,
    require_output_folder,
    write_text,
)
from stepline._support.outputs import write_output
from stepline.errors import InputError
from stepline.features.extractor import Extractor
from stepline.research.datasets.feature_space import FeatureSpace, Part, modality_of, other_features
from stepline.research.datasets.loading import reads_library_features
from stepline.research.planners.settings import OsefSettings
from stepline.research.training.config import config_toml, read_config
from stepline.research.training.settings import Config, GroundingConfig, PlanningConfig

if TYPE_CHECKING:
    from torch import Tensor, nn

    from stepline.research.grounders.grounder import Grounder
    from stepline.research.planners.system import PlanningSystem

_logger = logging.getLogger(__name__)

RUN_FORMAT = "stepline.run/2"
RECORD_FILE_NAME = "run.json"
CONFIG_FILE_NAME = "config.toml"
WEIGHTS_FILE_NAME = "model.safetensors"

_Kind = TypeVar("_Kind", bound=Config, covariant=True)
_Wanted = TypeVar("_Wanted", bound=Config)
_Model = TypeVar("_Model", bound="nn.Module")


class PlanningRecord(BaseModel):
    """What a planner's weights mean.

    Attributes:
        actions: The label of each action number.
        tasks: The name of each task number. A source without tasks has the one task "".
        sentences: How many describe each side of an action.
        front_end: The settings of the OSEF whose frozen lattice is among the weights.
        diagnostic: Whether it was trained on queries that did not pass the gate.
    """

    actions: list[str]
    tasks: list[str]
    sentences: int
    front_end: OsefSettings | None
    diagnostic: bool


class RunRecord(BaseModel):
    """What a run was trained on.

    Attributes:
        data_digest: Of the training and validation annotations, so that a resumed run has the same.
        training_videos: Their video ids, so that scoring on one of them can be pointed out.
    """

    model_config = ConfigDict(frozen=True)

    finished: bool
    features: FeatureSpace
    data_digest: str
    training_videos: list[str]
    planning: PlanningRecord | None = None


@dataclass(frozen=True)
class Run(Generic[_Kind]):
    """A run folder's description. Opening one does not import PyTorch."""

    folder: Path
    config: _Kind
    record: RunRecord

    @staticmethod
    def open(folder: Path, kind: type[_Wanted]) -> "Run[_Wanted]":
        """Read a run of that kind, finished or not."""
        if not (folder / RECORD_FILE_NAME).is_file():
            found = (
                f"it has no {RECORD_FILE_NAME}" if folder.is_dir() else "there is no such folder"
            )
            raise InputError(folder, f"expected a run folder from `stepline train`, but {found}")
        record, version = documents.read_with_version(
            RunRecord, folder / RECORD_FILE_NAME, RUN_FORMAT
        )
        config = read_config(folder / CONFIG_FILE_NAME)
        if not isinstance(config, kind):
            kinds = ("planner", "grounder") if kind is GroundingConfig else ("grounder", "planner")
            raise InputError(folder, "this run is a {}, but a {} is needed".format(*kinds))
        if version == 1:
            features = _version_1_features(record.features, config)
            record = record.model_copy(update={"features": features})
        return Run(folder, config, record)

    @property
    def planning(self) -> PlanningRecord:
        """The part of the record that a planner's run has."""
        if self.record.planning is None:
            raise InputError(self.folder / RECORD_FILE_NAME, '"planning" is missing')
        return self.record.planning

    def save(self) -> None:
        """Write the configuration and then the record, which makes the folder a run."""
        write_output(self.folder / CONFIG_FILE_NAME, config_toml(self.config))
        document = {"format": RUN_FORMAT, **self.record.model_dump(mode="json")}
        write_text(self.folder / RECORD_FILE_NAME, documents.to_json(document))

    def load_extractor(
        self, part: Part, device: str, cache: Cache, source: StrPath | None = None
    ) -> Extractor:
        """What makes this run's features. `source` says where the encoder is, if it has moved."""
        trained_on = self.record.features.origins[part]
        if (source := source or trained_on.encoder) is None:
            cause = f"the model was trained on {part} features from {trained_on}"
            raise InputError(self.folder, f"{cause}, which stepline cannot make")
        extractor = Extractor.load(source, trained_on, modality_of(part), device, cache)
        if not trained_on.same_features_as(extractor.spec):
            raise other_features(self.folder, part, str(trained_on), str(extractor.spec))
        return extractor

    def new_grounder(self: "Run[GroundingConfig]") -> "Grounder":
        """This run's model with fresh weights."""
        from stepline.research.grounders.grounder import Grounder

        space, alignment = self.record.features, self.config.alignment
        aligned_width = alignment.width if alignment.enabled else None
        return Grounder(self.config.model, space.video.width, space.step_width, aligned_width)

    def new_planner(self: "Run[PlanningConfig]") -> "PlanningSystem":
        """This run's model with fresh weights."""
        from stepline.research.planners.batches import Sizes
        from stepline.research.planners.system import PlanningSystem

        config, space, known = self.config, self.record.features, self.planning
        counts = (config.episodes.horizon, len(known.actions), len(known.tasks), known.sentences)
        sizes = Sizes(*counts, config.projection.video_width, config.projection.text_width)
        source_widths = (space.video.width, space.step_width)
        return PlanningSystem(config.model, known.front_end, sizes, source_widths)

    def load_grounder(self: "Run[GroundingConfig]", device: str) -> "Grounder":
        """This run's model with the weights that validation chose."""
        return self._loaded(self.new_grounder(), device)

    def load_planner(self: "Run[PlanningConfig]", device: str) -> "PlanningSystem":
        """This run's model with the weights that validation chose."""
        return self._loaded(self.new_planner(), device)

    def _loaded(self, model: _Model, device: str) -> _Model:
        from stepline._support.devices import torch_device

        path = self.folder / WEIGHTS_FILE_NAME
        if not self.record.finished and not path.exists():
            raise InputError(self.folder, "there are no weights yet; `stepline train` resumes it")
        if not self.record.finished:
            _logger.warning(
                "%s: training has not ended; using its best weights so far", self.folder
            )
        try:
            model.load_state_dict(load_tensors(path)[0])
        except RuntimeError as error:
            raise InputError(path, f"the weights do not fit {CONFIG_FILE_NAME}") from error
        return model.to(torch_device(device)).eval()


def _version_1_features(space: FeatureSpace, config: Config) -> FeatureSpace:
    """Version 1 recorded neither sampling nor normalisation, but the configuration tells them."""
    if not reads_library_features(config.data):
        return space.with_version_1_sampling()
    steps = space.steps
    # A planner's queries come straight from its text encoder, and not from the library.
    if isinstance(config, GroundingConfig):
        steps = {part: origin.as_in_version_1_library(False) for part, origin in steps.items()}
    video = space.video.as_in_version_1_library(True)
    return space.model_copy(update={"video": video, "steps": steps})


def require_run_folder(folder: Path, config: Config, data: Path) -> Run[Config] | None:
    """The run to resume in `folder`, or None if a new one may start there. Creates nothing."""
    require_output_folder(folder, outside=data)
    if not (folder / RECORD_FILE_NAME).exists():
        names = (WEIGHTS_FILE_NAME, CONFIG_FILE_NAME, "checkpoint-*.safetensors")
        for path in (path for name in names for path in folder.glob(name)):
            if path.read_bytes() != config_toml(config).encode():
                raise InputError(path, "a new run would overwrite this; choose another -o")
        return None
    earlier = Run.open(folder, Config)
    if not any(folder.glob("*.safetensors")) and not earlier.record.finished:
        return None  # It was stopped before it had learnt anything.
    was, now = earlier.config.flat(), config.flat()
    # A configuration is the same wherever the clone or the installation now lies.
    for values in (was, now):
        if str(values.get("model.evidence")).endswith(".toml"):
            values["model.evidence"] = Path(str(values["model.evidence"])).parts[-2:]
    if changed := [key for key in now if was.get(key) != now[key]]:
        difference = f"{changed[0]} was {was.get(changed[0])!r} and is now {now[changed[0]]!r}"
        raise InputError(folder, f"this holds another run ({difference}); choose another -o")
    return earlier


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep a second training out of `folder`. The system frees the lock of a killed one."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(folder, "another training is writing to this folder") from None
    try:
        yield
    finally:
        lock.release()


def save_tensors(path: Path, tensors: "dict[str, Tensor]", notes: str = "") -> None:
    """Write a safetensors file, whole or not at all."""
    from safetensors.torch import save

    contiguous = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(save(contiguous, {"notes": notes}))


def load_tensors(path: Path) -> "tuple[dict[str, Tensor], str]":
    """The tensors and the notes of a safetensors file."""
    from safetensors import safe_open

    require_file(path)
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            return tensors, (file.metadata() or {}).get("notes", "")
    except SafetensorError as error:
        raise InputError(path, f"the file is damaged ({error})") from error
