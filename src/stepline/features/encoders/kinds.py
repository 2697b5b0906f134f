"""What a family of models can read. transformers is asked once, and its answer is cached."""

import inspect
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.errors import InputError

# A dual encoder puts pictures and text into one space.
Kind: TypeAlias = Literal["dual", "pictures", "clips", "text", "speech"]

# Asking imports PyTorch. These need no asking: they are defaults, or have dedicated code.
KNOWN_KINDS: dict[str, Kind] = {
    "siglip": "dual",
    "dinov2": "pictures",
    "xclip": "clips",
    "videomae": "clips",
    "bert": "text",
    "whisper": "speech",
}


def kind_of(family: str, source: StrPath, cache: Cache) -> Kind | None:
    """By the `model_type` in config.json. None if it is no encoder that stepline can use."""
    if family in KNOWN_KINDS:
        return KNOWN_KINDS[family]
    if entry := cache.load("models", family):
        return cast(Kind, str(entry["kind"]))
    if kind := _ask_transformers(family, source):
        cache.store({"kind": np.array(kind)}, "models", family)
    return kind


def _ask_transformers(family: str, source: StrPath) -> Kind | None:
    import transformers

    if family not in transformers.CONFIG_MAPPING:
        raise InputError(
            source,
            f"transformers {transformers.__version__} has no model of type {family}, and code "
            "that comes with a model is never run",
        )
    config_class = transformers.CONFIG_MAPPING[family]
    model_class: Any = transformers.MODEL_MAPPING.get(config_class, None)
    # A few families have several base models, and some have none.
    if not hasattr(model_class, "forward"):
        return None
    if hasattr(model_class, "get_image_features") and hasattr(model_class, "get_text_features"):
        return "dual"
    inputs = inspect.signature(model_class.forward).parameters
    has_decoder = any(name.startswith("decoder_") for name in inputs)
    if has_decoder or config_class in transformers.MODEL_FOR_VIDEO_CLASSIFICATION_MAPPING:
        return None
    declared = model_class.input_modalities
    modalities = {declared} if isinstance(declared, str) else set(declared)
    if modalities == {"image"} and "pixel_values" in inputs:
        return "pictures"
    # Training to fill in masked words is what makes a model like BERT.
    if modalities == {"text"} and config_class in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        return "text"
    return None
