"""Loading models through transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from stepline._support.devices import torch_device
from stepline.errors import InputError, ModelError

_LOADING_ERRORS = (
    OSError,
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    ImportError,
    RuntimeError,
    SafetensorError,
)


def load_model(model_class: Any, folder: Path, device_name: str, unused: str | None = None) -> Any:
    """Weights whose names start with `unused` may be missing."""
    device = torch_device(device_name)
    with loading_from(folder):
        model, loading = model_class.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    if missing := sorted(
        key for key in loading["missing_keys"] if not (unused and key.startswith(unused))
    ):
        raise ModelError(f"{folder}: the model lacks weights, such as {missing[0]}")
    return model.to(device).eval()


def load_tokenizer(folder: Path) -> Any:
    """The tokenizer in a model's folder."""
    with loading_from(folder):
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    # Without its files, transformers makes one that knows no word.
    if not any(
        (folder / name).exists()
        for name in ["tokenizer.json", *tokenizer.vocab_files_names.values()]
    ):
        raise ModelError(f"{folder}: the model lacks its tokenizer's files")
    return tokenizer


@contextmanager
def loading_from(folder: Path) -> Iterator[None]:
    """Give plain errors, and stop transformers listing the other tower's weights as unexpected."""
    verbosity = transformers.logging.get_verbosity()
    had_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except _LOADING_ERRORS as error:
        raise ModelError(f"{folder}: the model cannot be loaded ({error})") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_bars:
            transformers.logging.enable_progress_bar()
