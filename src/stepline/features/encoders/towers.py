"""The towers of SigLIP, DINOv2 and the clip encoders: transformers' models, and what feeds them."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor
from torch.nn import functional

from stepline._support.arrays import Floats
from stepline.errors import InputError
from stepline.features.encoders.arithmetic import Arithmetic
from stepline.features.encoders.loading import load_model, loading_from
from stepline.features.encoders.tokenizing import SiglipTokenizer

# DINOv2 is configured for 518 pixels but takes any size; 224 is five times as fast.
_DINOV2_SIDE_PX = 224
# On a processor, two SigLIP pictures or four small ones: more would fall out of its cache.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 580, 65_536

_Item = TypeVar("_Item")


class Pixels:
    """Resizes and normalises pictures with the settings in a model's folder."""

    def __init__(self, folder: Path, side_px: int, device: torch.device) -> None:
        self._size = (side_px, side_px)
        with loading_from(folder):
            settings = json.loads((folder / "preprocessor_config.json").read_bytes())
            self._resampling = Image.Resampling(settings.get("resample", Image.Resampling.BICUBIC))
            self._mean = torch.tensor(settings["image_mean"], device=device)
            self._std = torch.tensor(settings["image_std"], device=device)

    def __call__(self, pictures: Sequence[Image.Image]) -> Tensor:
        """[N, 3, side, side]. Squeezed square, since a centre crop could cut the action off."""
        squares = torch.from_numpy(
            np.array([picture.resize(self._size, self._resampling) for picture in pictures])
        )
        if self._mean.is_cuda:
            squares = squares.pin_memory().to(self._mean.device, non_blocking=True)
        return ((squares.to(self._mean.device) / 255 - self._mean) / self._std).permute(0, 3, 1, 2)


class _Tower:
    """A transformer that runs in batches, in full or in reduced precision."""

    def __init__(self, model_class: Any, folder: Path, device: str, is_reduced: bool) -> None:
        self._model = load_model(model_class, folder, device, unused="embeddings.mask_token")
        self._arithmetic = (Arithmetic.fastest if is_reduced else Arithmetic)(self._model.device)
        [blocks] = self._model.encoder.children()
        self._arithmetic.prepare(blocks)
        if is_reduced and self._model.config.hidden_act == "gelu_pytorch_tanh":
            # The exact GELU is faster, and differs by less than low precision can tell.
            for module in list(self._model.modules()):
                if hasattr(module, "activation_fn"):
                    module.activation_fn = torch.nn.GELU()

    def _in_batches(
        self, encode: Callable[[Sequence[_Item]], Tensor], items: Sequence[_Item], token_count: int
    ) -> Floats:
        """[N, D] for N items of `token_count` tokens each."""
        limit = _CPU_BATCH_TOKENS if self._model.device.type == "cpu" else _GPU_BATCH_TOKENS
        size = max(limit // token_count, 1)
        batches = [items[first : first + size] for first in range(0, len(items), size)]
        return torch.cat(self._arithmetic.map(encode, batches)).float().cpu().numpy()


class PictureTower(_Tower):
    """Pictures to vectors. SigLIP's lie in the space that it shares with sentences."""

    def __init__(
        self, folder: Path, family: str, device: str, is_reduced: bool, size_px: int | None = None
    ) -> None:
        self._is_siglip = family == "siglip"
        if self._is_siglip:
            super().__init__(transformers.SiglipVisionModel, folder, device, is_reduced)
        else:
            super().__init__(transformers.Dinov2Model, folder, device, is_reduced)
            size_px = size_px or _DINOV2_SIDE_PX
        self._arithmetic.release_file(self._model)
        config = self._model.config
        side_px = min(size_px or config.image_size, config.image_size)
        if side_px < config.patch_size:
            raise InputError("size_px", f"expected at least {config.patch_size}, got {side_px}")
        self._pixels = Pixels(folder, side_px, self._model.device)
        self._patch_count = (side_px // config.patch_size) ** 2

    def __call__(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, D]."""
        return self._in_batches(self._encode, pictures, self._patch_count)

    def _encode(self, pictures: Sequence[Image.Image]) -> Tensor:
        pixels = self._pixels(pictures)
        if self._is_siglip:
            return self._model(pixels, interpolate_pos_encoding=True).pooler_output
        return class_token_and_mean_patch(self._model(pixels).last_hidden_state)


def class_token_and_mean_patch(tokens: Tensor, first_patch: int = 1) -> Tensor:
    """[N, 2D] from [N, L, D]. The first says what the scene is; the second notices a new part."""
    halves = [tokens[:, 0], tokens[:, first_patch:].mean(dim=1)]
    return torch.cat([functional.normalize(half, dim=1) for half in halves], dim=1)


class SiglipTexts(_Tower):
    """Sentences to vectors in the space that they share with pictures."""

    def __init__(
        self, folder: Path, device: str, is_reduced: bool, tokenizer: SiglipTokenizer
    ) -> None:
        super().__init__(transformers.SiglipTextModel, folder, device, is_reduced)
        self._tokenizer = tokenizer

    def __call__(self, texts: Sequence[str]) -> Floats:
        """[N, D]."""
        return self._in_batches(self._encode, texts, self._tokenizer.length)

    def _encode(self, texts: Sequence[str]) -> Tensor:
        ids = torch.tensor(list(map(self._tokenizer, texts)))
        return self._model(ids.to(self._model.device)).pooler_output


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
        self._pixels = Pixels(folder, config.image_size, self._model.device)

    @torch.inference_mode()
    def __call__(self, frames: Sequence[Image.Image]) -> Floats:
        """[D] X-CLIP's video vector, or the mean of VideoMAE's last tokens."""
        pixels = self._pixels(frames)[None]
        if self._family == "xclip":
            return self._model.get_video_features(pixels).pooler_output[0].cpu().numpy()
        return self._model(pixel_values=pixels).last_hidden_state[0].mean(dim=0).cpu().numpy()
