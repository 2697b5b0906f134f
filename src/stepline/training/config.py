"""A training configuration, and reading it from TOML with `--set` on top."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)
from pydantic_core import ErrorDetails

from stepline import _documents
from stepline._files import read_prose
from stepline._settings import Settings
from stepline.datasets.loading import DataSet
from stepline.datasets.sources import SOURCES, DataSettings
from stepline.errors import InputError
from stepline.grounding.models.settings import BestSettings, ModelSettings, Rate
from stepline.grounding.windows import SamplerSettings

CONFIG_FORMAT = "stepline.config/1"

_Tree: TypeAlias = dict[str, Any]
_MAX_EXTENDS = 16
_MODELS: dict[str, type[Settings]] = {
    name: model
    for model in get_args(get_args(ModelSettings)[0])
    for name in get_args(model.model_fields["name"].annotation)
}


class StageSettings(Settings):
    """AdamW and its schedule. The defaults are the paper's."""

    epochs: PositiveInt = 60
    batch_size: PositiveInt = 16
    samples_per_epoch: NonNegativeInt = 0
    learning_rate: PositiveFloat = 1e-4
    betas: list[Rate] = Field(default=[0.9, 0.95], min_length=2, max_length=2)
    weight_decay: NonNegativeFloat = 1e-4
    schedule: Literal["halving", "cosine"] = "halving"
    halve_after_epochs: list[PositiveInt] = Field(default=[3, 7, 15, 30, 50])
    warm_up_epochs: NonNegativeFloat = 0.0
    max_gradient_norm: NonNegativeFloat = 0.0


class AlignmentSettings(StageSettings):
    """The contrastive stage. The defaults are those of the paper that introduced it."""

    enabled: bool = False
    width: PositiveInt = 768
    clip_seconds: PositiveFloat = 10.0
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 5e-4
    betas: list[Rate] = Field(default=[0.9, 0.999], min_length=2, max_length=2)
    weight_decay: NonNegativeFloat = 5e-3
    halve_after_epochs: list[PositiveInt] = Field(default=[])


class TrainingSettings(StageSettings):
    """The grounder's stage, and what holds for the whole run."""

    standardise: bool = False
    precision: Literal["fp32", "bf16", "fp16"] = "fp32"
    chosen_by: Literal["r1@0.3", "r1@0.5", "r1@0.7", "miou"] = "r1@0.7"


class Config(Settings):
    """Everything that decides a run's weights, apart from the data."""

    seed: int = Field(default=3407, ge=0, lt=2**32)
    data: DataSettings = DataSettings()
    model: ModelSettings = BestSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    sampler: SamplerSettings = SamplerSettings()
    training: TrainingSettings = TrainingSettings()

    def flat(self) -> dict[str, object]:
        """Every value under its dotted key."""
        return _flatten(self.model_dump())


def read_config(path: Path, overrides: Mapping[str, object] | None = None) -> Config:
    """A TOML file, on top of those that it `extends`, and under `overrides` by dotted key."""
    values, sources = _read_values(path, _MAX_EXTENDS)
    return build_config(values, overrides or {}, sources, str(path))


def build_config(
    values: Mapping[str, object],
    overrides: Mapping[str, object],
    sources: Mapping[str, str],
    name: str,
) -> Config:
    """From dotted keys. An error blames the key's file in `sources`, or else `name`."""
    sources = {**sources, **dict.fromkeys(overrides, "--set")}
    values = {"model.name": "best", **values, **overrides}
    model_name = values["model.name"]
    if not isinstance(model_name, str) or model_name not in _MODELS:
        advice = _suggestion(str(model_name), list(_MODELS))
        cause = f'there is no model "{model_name}"{advice} The models are {", ".join(_MODELS)}'
        raise InputError(sources.get("model.name", name), cause)
    known = [key for key in Config().flat() if not key.startswith("model.")]
    known += [f"model.{key}" for key in _MODELS[model_name].model_fields]
    tree: _Tree = {}
    for key, value in values.items():
        if key not in known:
            raise InputError(sources.get(key, name), _unknown_key(key, known, model_name))
        section, _, own = key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[own] = value
    try:
        return Config.model_validate(tree)
    except ValidationError as error:
        key, cause = _describe(error.errors()[0], model_name)
        raise InputError(sources.get(key, name), f"{key}: {cause}") from error


def open_data_set(source: str, data: Path, overrides: Mapping[str, object], device: str) -> DataSet:
    """The data set in `data`, read as a configuration file says, or as the source of that name."""
    if source in SOURCES:
        config = build_config({"data.source": source}, overrides, {}, source)
    elif Path(source).is_file() or Path(source).suffix:
        config = read_config(Path(source), overrides)
    else:
        raise InputError(source, f"expected a configuration or one of {', '.join(SOURCES)}")
    return DataSet(config.data, data, device)


def parse_overrides(assignments: list[str]) -> dict[str, object]:
    """From `KEY=VALUE`. A value is TOML, or else a plain string, so that it needs no quotes."""
    overrides: dict[str, object] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError("--set", f'expected KEY=VALUE, got "{assignment}"')
        try:
            overrides[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[key] = {"true": True, "false": False}.get(text.lower(), text)
    return overrides


def config_toml(config: Config) -> str:
    """The file form, with every value spelt out."""
    import tomli_w

    return tomli_w.dumps({"format": CONFIG_FORMAT, **config.model_dump(exclude_none=True)})


def _read_values(path: Path, depth_left: int) -> tuple[dict[str, object], dict[str, str]]:
    """Values by dotted key, and the file that each came from."""
    try:
        tree = tomllib.loads(read_prose(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(path, f"this is not valid TOML ({error})") from error
    _documents.require_format(path, tree.pop("format", CONFIG_FORMAT), CONFIG_FORMAT)
    values: dict[str, object] = {}
    sources: dict[str, str] = {}
    if (base := tree.pop("extends", None)) is not None:
        if not isinstance(base, str) or not depth_left:
            raise InputError(path, '"extends" must name one file, and not lead back to this one')
        values, sources = _read_values(path.parent / base.replace("\\", "/"), depth_left - 1)
    if not tree and base is None:
        raise InputError(path, "the configuration is empty")
    own = _flatten(tree)
    return values | own, sources | dict.fromkeys(own, str(path))


def _flatten(tree: _Tree) -> dict[str, object]:
    flat: dict[str, object] = {}
    for section, content in tree.items():
        if isinstance(content, dict):
            flat |= {f"{section}.{key}": value for key, value in content.items()}
        else:
            flat[section] = content
    return flat


def _unknown_key(key: str, known: list[str], model_name: str) -> str:
    section, _, own = key.rpartition(".")
    owners = [name for name, model in _MODELS.items() if own in model.model_fields]
    if section == "model" and owners:
        return f'{key} is no setting of the model "{model_name}", only of {", ".join(owners)}'
    # The right name in the wrong section. The last has the grounder's own stage.
    elsewhere = [name for name in known if name.rpartition(".")[2] == own][-1:]
    siblings = {name.rpartition(".")[2]: name for name in known if name.startswith(section)}
    initials = [name for name in siblings if own == "".join(w[0] for w in name.split("_"))]
    alike = initials or difflib.get_close_matches(own, siblings, n=1, cutoff=0.5)
    near = [siblings[name] for name in alike]
    nearest = (elsewhere or near or difflib.get_close_matches(key, known, n=1, cutoff=0))[0]
    return f'unknown key "{key}"; did you mean "{nearest}"?'


def _suggestion(word: str, choices: list[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), choices, n=1)
    return f'; did you mean "{nearest[0]}"?' if nearest else "."


def _describe(fault: ErrorDetails, model_name: str) -> tuple[str, str]:
    key = ".".join(part for part in fault["loc"] if isinstance(part, str) and part != model_name)
    if fault["type"] == "value_error":
        return key, fault["msg"].removeprefix("Value error, ")
    return key, f"{fault['msg'].replace('Input', 'the value')}, but is {fault['input']!r}"
