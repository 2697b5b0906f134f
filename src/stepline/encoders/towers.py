"""Running the picture, clip and text parts of a pretrained model in PyTorch."""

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
from stepline._devices import torch_device
from stepline.errors import ModelError

# DINOv2 is configured for 518 pixels but takes any size; 224 is five times as fast.
_DINOV2_SIDE_PX = 224
_TEXT_BATCH = 32


class PictureTower:
    """Pictures to vectors."""

    def __init__(self, folder: Path, family: str, device: str) -> None:
        self._family = family
        if family == "siglip":
            self._model = load_model(transformers.SiglipVisionModel, folder, device)
            side_px = self._model.config.image_size
        else:
            self._model = load_model(transformers.Dinov2Model, folder, device)
            side_px = min(self._model.config.image_size, _DINOV2_SIDE_PX)
        self._pixels = _Pixels(folder, side_px, self._model.device)

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, D]."""
        output = self._model(pixel_values=self._pixels(pictures))
        if self._family == "siglip":
            return output.pooler_output.cpu().numpy()
        # The class token says what the scene is; the mean patch notices a part that was added.
        halves = [output.pooler_output, output.last_hidden_state[:, 1:].mean(dim=1)]
        return torch.cat([normalize(half, dim=1) for half in halves], dim=1).cpu().numpy()


class ClipTower:
    """A clip of `frame_count` frames to a vector."""

    def __init__(self, folder: Path, family: str, device: str) -> None:
        self._family = family
        if family == "xclip":
            self._model = load_model(transformers.XCLIPModel, folder, device)
            config = self._model.config.vision_config
        else:
            self._model = load_model(transformers.VideoMAEModel, folder, device)
            config = self._model.config
        self.frame_count: int = config.num_frames
        self._pixels = _Pixels(folder, config.image_size, self._model.device)

    @torch.inference_mode()
    def __call__(self, frames: Sequence[Image.Image]) -> Floats:
        """[D] X-CLIP's video vector, or the mean of VideoMAE's last tokens."""
        pixels = self._pixels(frames)[None]
        if self._family == "xclip":
            return self._model.get_video_features(pixels).pooler_output[0].cpu().numpy()
        return self._model(pixel_values=pixels).last_hidden_state[0].mean(dim=0).cpu().numpy()


class TextTower:
    """Sentences to vectors: SigLIP's in its shared space, or the mean of another model's words."""

    def __init__(self, folder: Path, family: str, device: str) -> None:
        if family == "siglip":
            self._model = load_model(transformers.SiglipTextModel, folder, device)
        else:
            self._model = load_model(transformers.AutoModel, folder, device, unused="pooler.")
        self._encode = self._pooled if family == "siglip" else self._mean_word
        with loading_from(folder):
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Floats:
        """[N, D]."""
        firsts = range(0, len(texts), _TEXT_BATCH)
        vectors = [self._encode(list(texts[at : at + _TEXT_BATCH])) for at in firsts]
        return torch.cat(vectors).cpu().numpy()

    def _pooled(self, texts: list[str]) -> torch.Tensor:
        # SigLIP was trained on lower-case text padded to its full length.
        tokens = self._tokens([text.lower() for text in texts], padding="max_length")
        return self._model(tokens.input_ids).pooler_output

    def _mean_word(self, texts: list[str]) -> torch.Tensor:
        tokens = self._tokens(texts, padding=True, return_special_tokens_mask=True)
        is_word = 1 - tokens.pop("special_tokens_mask")[..., None]
        words = self._model(**tokens).last_hidden_state * is_word
        return words.sum(dim=1) / is_word.sum(dim=1).clamp(min=1)

    def _tokens(self, texts: list[str], **options: object) -> Any:
        # RoBERTa has two more positions than it can take tokens.
        limit = min(self._model.config.max_position_embeddings, self._tokenizer.model_max_length)
        return self._tokenizer(
            texts, truncation=True, max_length=limit, return_tensors="pt", **options
        ).to(self._model.device)


class _Pixels:
    """A model's own resizing filter and normalisation."""

    def __init__(self, folder: Path, side_px: int, device: torch.device) -> None:
        self._size = (side_px, side_px)
        with loading_from(folder):
            settings = json.loads((folder / "preprocessor_config.json").read_bytes())
            self._resampling = Image.Resampling(settings.get("resample", Image.Resampling.BICUBIC))
            self._mean = torch.tensor(settings["image_mean"], device=device)
            self._std = torch.tensor(settings["image_std"], device=device)

    def __call__(self, pictures: Sequence[Image.Image]) -> torch.Tensor:
        """[N, 3, side, side]. Squeezed square, since a centre crop could cut the action off."""
        squares = np.array([picture.resize(self._size, self._resampling) for picture in pictures])
        pixels = (torch.from_numpy(squares).to(self._mean.device) / 255 - self._mean) / self._std
        return pixels.permute(0, 3, 1, 2)


def load_model(model_class: Any, folder: Path, device_name: str, unused: str | None = None) -> Any:
    """Weights whose names start with `unused` may be missing."""
    device = torch_device(device_name)
    with loading_from(folder):
        model, loading = model_class.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    if missing := sorted(
        key for key in loading["missing_keys"] if not (unused and key.startswith(unused))
    ):
        raise ModelError(f"{folder}: the model lacks {len(missing)} weights, such as {missing[0]}")
    return model.to(device).eval()


@contextmanager
def loading_from(folder: Path) -> Iterator[None]:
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
