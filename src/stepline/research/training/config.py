"""A training configuration, and reading it from TOML with `--set` on top."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stepline._support import documents
from stepline._support.files import read_prose
from stepline.errors import InputError
from stepline.research.datasets.sources import SOURCES
from stepline.research.grounders.settings import RowSettings
from stepline.research.registry import find_settings, settings_by_name
from stepline.research.training.settings import Config, GroundingConfig, PlanningConfig, flatten

CONFIG_FORMAT = "stepline.config/2"

_Tree: TypeAlias = dict[str, Any]
_MAX_EXTENDS = 16
_PATH_KEYS = ("model.evidence", "episodes.folder")


def read_config(path: Path, overrides: Mapping[str, object] | None = None) -> Config:
    """Read a TOML file. It overrides the file that it `extends`, and `overrides` override it."""
    values, sources = _read_values(_local_or_shipped(path), _MAX_EXTENDS)
    return build_config(values, overrides or {}, sources, str(path))


def build_config(
    values: Mapping[str, object],
    overrides: Mapping[str, object],
    sources: Mapping[str, str],
    name: str,
) -> Config:
    """Build a configuration from dotted keys. An error names the key's file, or else `name`."""
    sources = {**sources, **dict.fromkeys(overrides, "--set")}
    values = {"model.name": "best", **values, **overrides}
    model_name = values["model.name"]
    if not isinstance(model_name, str) or (model := find_settings(model_name)) is None:
        names = list(settings_by_name())
        advice = _suggestion(str(model_name), names)
        cause = f'there is no model "{model_name}"{advice} The models are {", ".join(names)}'
        raise InputError(sources.get("model.name", name), cause)
    kind = GroundingConfig if issubclass(model, RowSettings) else PlanningConfig
    known = [key for key in kind().flat() if not key.startswith("model.")]
    known += [f"model.{key}" for key in model.model_fields]
    tree: _Tree = {}
    for key, value in values.items():
        if key not in known:
            raise InputError(sources.get(key, name), _unknown_key(key, known, model_name))
        if key in _PATH_KEYS and value and isinstance(value, str | Path):
            # A path is relative to the file that names it, or for --set to the working folder.
            value = str((Path(sources.get(key, name)).parent / Path(value).expanduser()).resolve())
        section, _, setting = key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[setting] = value
    try:
        return kind.model_validate(tree | {"model": model.model_validate(tree["model"])})
    except ValidationError as error:
        key, cause = _describe(error.errors()[0], [] if error.title == kind.__name__ else ["model"])
        raise InputError(sources.get(key, name), f"{key}: {cause}") from error


def config_or_source(source: str, overrides: Mapping[str, object], model_name: str) -> Config:
    """A configuration file, or the defaults of `model_name` on the source of that name."""
    if source in SOURCES:
        return build_config(
            {"data.source": source, "model.name": model_name}, overrides, {}, source
        )
    if Path(source).is_file() or Path(source).suffix:
        return read_config(Path(source), overrides)
    raise InputError(source, f"expected a configuration or one of {', '.join(SOURCES)}")


def parse_overrides(assignments: list[str]) -> dict[str, object]:
    """From `KEY=VALUE`. A value is TOML, or else a plain string, so that it needs no quotes."""
    overrides: dict[str, object] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError("--set", f'expected KEY=VALUE, got "{assignment}"')
        try:
            overrides[key] = tomllib.loads(f"value = {text}")["value"]
        except ValueError:  # Besides its own error, tomllib raises this for a very long number.
            overrides[key] = {"true": True, "false": False}.get(text.lower(), text)
    return overrides


def config_toml(config: Config) -> str:
    """The file form, with every value spelt out."""
    import tomli_w

    return tomli_w.dumps({"format": CONFIG_FORMAT, **config.model_dump(exclude_none=True)})


def _local_or_shipped(path: Path) -> Path:
    """Fall back on the shipped `configs/`, which is inside a wheel and beside `src` in a clone."""
    if path.parts[:1] != ("configs",) or path.exists():
        return path
    package = Path(__file__).parents[2]
    return next(
        (root / path for root in (package, package.parents[1]) if (root / path).is_file()), path
    )


def _read_values(path: Path, depth_left: int) -> tuple[dict[str, object], dict[str, str]]:
    """Values by dotted key, and the file that each came from."""
    text = read_prose(path)
    try:
        tree = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"this is not valid TOML ({error})") from error
    version = documents.require_format(path, tree.pop("format", CONFIG_FORMAT), CONFIG_FORMAT)
    values: dict[str, object] = {}
    sources: dict[str, str] = {}
    if (base := tree.pop("extends", None)) is not None:
        if not isinstance(base, str) or not depth_left:
            raise InputError(path, '"extends" must name one file, and not lead back to this one')
        values, sources = _read_values(path.parent / base.replace("\\", "/"), depth_left - 1)
    if not tree and base is None:
        raise InputError(path, "the configuration is empty")
    file_values = flatten(tree)
    if version == 1:
        values = _implied_by_version_1(file_values) | values
    return values | file_values, sources | dict.fromkeys(file_values, str(path))


def _implied_by_version_1(values: Mapping[str, object]) -> dict[str, object]:
    """The keys that version 2 added, where their defaults would change the model."""
    if values.get("model.name") == "composite-eatr":
        return {"model.slots": 0}
    return {"model.stack_rate": 1.0} if values.get("model.moments") == "conv" else {}


def _unknown_key(key: str, known: list[str], model_name: str) -> str:
    section, _, setting = key.rpartition(".")
    owners = [name for name, model in settings_by_name().items() if setting in model.model_fields]
    if section == "model" and owners:
        return f'{key} is no setting of the model "{model_name}", only of {", ".join(owners)}'
    if key in GroundingConfig().flat() | PlanningConfig().flat():
        return f'{key} is no setting of the model "{model_name}"'
    # The right name in the wrong section. `training` comes before the other stages.
    elsewhere = [name for name in known if name.rpartition(".")[2] == setting]
    siblings = {name.rpartition(".")[2]: name for name in known if name.startswith(section)}
    initials = [
        name for name in siblings if setting == "".join(word[0] for word in name.split("_"))
    ]
    alike = initials or difflib.get_close_matches(setting, siblings, n=1, cutoff=0.5)
    near = [siblings[name] for name in alike]
    nearest = (elsewhere or near or difflib.get_close_matches(key, known, n=1, cutoff=0))[0]
    return f'unknown key "{key}"; did you mean "{nearest}"?'


def _suggestion(word: str, choices: list[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), choices, n=1)
    return f'; did you mean "{nearest[0]}"?' if nearest else "."


def _describe(fault: ErrorDetails, section: list[str]) -> tuple[str, str]:
    key = ".".join(part for part in (*section, *fault["loc"]) if isinstance(part, str))
    if fault["type"] == "missing":
        return key, "this model needs a value for it"
    if fault["type"] == "value_error":
        return key, fault["msg"].removeprefix("Value error, ")
    return key, f"{fault['msg'].replace('Input', 'the value')}, but is {fault['input']!r}"
