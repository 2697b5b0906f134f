"""Running the picture and text halves of a pretrained model in PyTorch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors import SafetensorError
from torch.nn.functional import normalize

from stepline._arrays import Floats
from stepline.errors import InputError, ModelError

# DINOv2 is configured for 518 pixels but takes any size; 224 is five times as fast.
_DINOV2_SIDE_PX = 224
_TEXT_BATCH = 32


class PictureTower:
    """Pictures to vectors."""

    def __init__(self, folder: Path, family: str, device: str) -> None:
        self._family = family
        if family == "siglip":
            self._model = _load(transformers.SiglipVisionModel, folder, device)
            self._side_px = self._model.config.image_size
        else:
            self._model = _load(transformers.Dinov2Model, folder, device)
            self._side_px = min(self._model.config.image_size, _DINOV2_SIDE_PX)
        with _loading_from(folder):
            settings = json.loads((folder / "preprocessor_config.json").read_bytes())
            self._resampling = Image.Resampling(settings.get("resample", Image.Resampling.BICUBIC))
            self._mean = torch.tensor(settings["image_mean"], device=self._model.device)
            self._std = torch.tensor(settings["image_std"], device=self._model.device)

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, D]. Pictures are squeezed square, since a centre crop could cut the action off."""
        size = (self._side_px, self._side_px)
        squares = np.array([picture.resize(size, self._resampling) for picture in pictures])
        pixels = (torch.from_numpy(squares).to(self._model.device) / 255 - self._mean) / self._std
        output = self._model(pixel_values=pixels.permute(0, 3, 1, 2))
        if self._family == "siglip":
            return output.pooler_output.cpu().numpy()
        # The class token says what the scene is; the mean patch notices a part that was added.
        halves = [output.pooler_output, output.last_hidden_state[:, 1:].mean(dim=1)]
        return torch.cat([normalize(half, dim=1) for half in halves], dim=1).cpu().numpy()


class TextTower:
    """Sentences to vectors in SigLIP's shared space."""

    def __init__(self, folder: Path, device: str) -> None:
        self._model = _load(transformers.SiglipTextModel, folder, device)
        with _loading_from(folder):
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Floats:
        """[N, D]. SigLIP was trained on lower-case text padded to its full length."""
        tokens = self._tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            truncation=True,
            max_length=self._model.config.max_position_embeddings,
            return_tensors="pt",
        ).input_ids.to(self._model.device)
        vectors = [self._model(batch).pooler_output for batch in tokens.split(_TEXT_BATCH)]
        return torch.cat(vectors).cpu().numpy()


def _load(model_class: Any, folder: Path, device_name: str) -> Any:
    device = _device(device_name)
    with _loading_from(folder):
        model, loading = model_class.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    if missing := sorted(loading["missing_keys"]):
        raise ModelError(f"{folder}: the model lacks {len(missing)} weights, such as {missing[0]}")
    return model.to(device).eval()


@contextmanager
def _loading_from(folder: Path) -> Iterator[None]:
    """Give plain errors, and stop transformers listing the other tower's weights as unexpected."""
    verbosity = transformers.logging.get_verbosity()
    had_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, KeyError, ImportError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{folder}: the model cannot be loaded ({error})") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_bars:
            transformers.logging.enable_progress_bar()


def _device(name: str) -> torch.device:
    available = {"cuda": torch.cuda.device_count(), "mps": torch.mps.device_count(), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in available.items() if count))
    device = torch.device(name)
    if (device.index or 0) >= available[device.type]:
        raise InputError("device", f"PyTorch finds no {name} on this machine")
    return device
