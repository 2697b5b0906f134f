"""What a model's sentence-transformers files prescribe. PyTorch is not imported."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from stepline._support.files import StrPath
from stepline.errors import InputError

# Older files have a flag for each mode. Several modes are concatenated in this order.
_MODE_OF_FLAG = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_MODULES = ["Transformer", "Pooling", "Normalize"]


class SentenceRecipe(NamedTuple):
    """How a sentence becomes one vector. The defaults are for a model that prescribes nothing.

    Attributes:
        modes: Ways to pool the tokens, by their names in sentence-transformers.
        pools_special_tokens: Whether tokens such as [CLS] and [SEP] count.
        max_tokens: Where a sentence is cut off, if that is before the model's limit.
        prompt: Put before every sentence.
        pooling_file: The one file of the recipe that lies in a subfolder.
    """

    modes: tuple[str, ...] = ("mean",)
    pools_special_tokens: bool = True
    max_tokens: int | None = None
    is_lower_case: bool = False
    prompt: str = ""
    is_normalised: bool = False
    pooling_file: Path | None = None


MEAN_OF_WORDS = SentenceRecipe(pools_special_tokens=False)


def has_recipe(folder: Path) -> bool:
    """Whether the model was saved by sentence-transformers."""
    return (folder / "modules.json").exists()


def read_recipe(folder: Path, source: StrPath) -> SentenceRecipe:
    """Raises `InputError`, naming `source`, for a recipe that cannot be followed exactly."""
    if not has_recipe(folder):
        return SentenceRecipe()
    try:
        return _read_recipe(folder, source)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"its sentence-transformers files cannot be read ({error})"
        raise InputError(source, cause) from error


def lacks_pooling_file(folder: Path) -> bool:
    """Whether modules.json names pooling settings that are not in the folder."""
    try:
        return not (folder / dict(_modules(folder))["Pooling"] / "config.json").exists()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False  # There is no recipe, or `read_recipe` will say what is wrong with it.


def _read_recipe(folder: Path, source: StrPath) -> SentenceRecipe:
    kinds, paths = zip(*_modules(folder), strict=True)
    if list(kinds) not in (_MODULES, _MODULES[:2]):
        expected = "the sentence-transformers modules Transformer, Pooling and perhaps Normalize"
        raise InputError(source, f"expected {expected}, got {', '.join(kinds)}")
    if paths[0]:
        raise InputError(source, f"expected the transformer in the top folder, got {paths[0]}")
    pooling_file = folder / paths[1] / "config.json"
    pooling = json.loads(pooling_file.read_bytes())
    modes = _modes(pooling)
    if unknown := [mode for mode in modes if mode not in _MODE_OF_FLAG.values()]:
        expected = ", ".join(_MODE_OF_FLAG.values())
        raise InputError(source, f"expected a pooling mode out of {expected}, got {unknown[0]}")

    general = _optional_settings(folder / "config_sentence_transformers.json")
    prompt_name = general.get("default_prompt_name")
    prompt = general["prompts"][prompt_name] if prompt_name else ""
    if prompt and not pooling.get("include_prompt", True):
        raise InputError(source, "pooling that leaves out the prompt is not supported")
    tokenizing = _optional_settings(folder / "sentence_bert_config.json")
    return SentenceRecipe(
        modes=modes,
        max_tokens=int(tokenizing.get("max_seq_length") or 0) or None,
        is_lower_case=bool(tokenizing.get("do_lower_case")),
        prompt=prompt,
        is_normalised="Normalize" in kinds,
        pooling_file=pooling_file,
    )


def _modules(folder: Path) -> list[tuple[str, str]]:
    """Each one's class and subfolder. A class from another package keeps its full name."""
    modules = []
    for module in json.loads((folder / "modules.json").read_bytes()):
        kind = module["type"]
        is_standard = kind.startswith("sentence_transformers.")
        modules.append((kind.rpartition(".")[2] if is_standard else kind, module["path"]))
    return modules


def _modes(pooling: dict[str, Any]) -> tuple[str, ...]:
    if named := pooling.get("pooling_mode"):
        return (named,) if isinstance(named, str) else tuple(named)
    return tuple(mode for flag, mode in _MODE_OF_FLAG.items() if pooling.get(flag)) or ("mean",)


def _optional_settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
