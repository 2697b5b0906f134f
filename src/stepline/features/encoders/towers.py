"""The picture towers of SigLIP and DINOv2, and SigLIP's text tower."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from stepline._support.arrays import Floats
from stepline._support.devices import torch_device
from stepline.errors import InputError, ModelError
from stepline.features.encoders.blocks import Block, BlockNames, Sizes, Weights
from stepline.features.encoders.kernels import Arithmetic

# DINOv2 is configured for 518 pixels but takes any size; 224 is five times as fast.
_DINOV2_SIDE_PX = 224
# On a processor, two SigLIP pictures or four small ones: more would fall out of its cache.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 580, 65_536

_SIGLIP = BlockNames(
    "encoder.layers",
    ("layer_norm1", "layer_norm2"),
    ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "self_attn.out_proj",
)
_DINOV2 = BlockNames(
    "encoder.layer",
    ("norm1", "norm2"),
    ("attention.attention.query", "attention.attention.key", "attention.attention.value"),
    "attention.output.dense",
    ("layer_scale1.lambda1", "layer_scale2.lambda1"),
)
# A configuration's file leaves out what equals these.
_DEFAULTS = {"num_hidden_layers": 12, "num_attention_heads": 12, "layer_norm_eps": 1e-6}
_DEFAULTS |= {"image_size": 224}
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": functional.gelu,
    "gelu_pytorch_tanh": partial(functional.gelu, approximate="tanh"),
}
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


class Pixels:
    """Resizes and normalises pictures with the settings in a model's folder."""

    def __init__(self, folder: Path, side_px: int, device: torch.device) -> None:
        self._size = (side_px, side_px)
        with reading(folder):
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
    """Blocks in the device's arithmetic, between a first and a last layer in full precision."""

    def __init__(self, folder: Path, part: str, device: str, is_reduced: bool) -> None:
        self._device = torch_device(device)
        choose = Arithmetic.fastest if is_reduced else Arithmetic
        self._arithmetic = choose(self._device)
        config = json.loads((folder / "config.json").read_bytes())
        self._config: dict[str, Any] = _DEFAULTS | config.get(f"{part}_config", config)
        activation = self._config.get("hidden_act", "gelu_pytorch_tanh" if part else "gelu")
        self._sizes = Sizes(
            self._config["num_attention_heads"],
            self._config["layer_norm_eps"],
            # The exact GELU is faster, and differs by less than low precision can tell.
            functional.gelu if is_reduced else _ACTIVATIONS[activation],
        )
        self._weights = Weights(folder, f"{part}_model." if part else "dinov2.")
        names = _SIGLIP if part else _DINOV2
        self._blocks = self._arithmetic.map(
            lambda at: Block(self._weights, at, names, self._sizes, self._arithmetic),
            range(self._config["num_hidden_layers"]),
        )

    def _through_blocks(self, tokens: Tensor) -> Tensor:
        tokens = self._arithmetic.place(tokens)
        for block in self._blocks:
            tokens = block(tokens)
        return tokens

    def _layer(self, name: str) -> list[Tensor]:
        return [tensor.to(self._device) for tensor in self._weights.layer(name)]

    def _norm(self, name: str) -> Callable[[Tensor], Tensor]:
        scale, shift = self._layer(name)
        return lambda tokens: functional.layer_norm(
            tokens.float(), scale.shape, scale, shift, self._sizes.epsilon
        )

    def _batches(self, count: int, token_count: int) -> list[slice]:
        limit = _CPU_BATCH_TOKENS if self._device.type == "cpu" else _GPU_BATCH_TOKENS
        size = max(limit // token_count, 1)
        return [slice(first, first + size) for first in range(0, count, size)]


class _PictureTower(_Tower):
    def _embed(self, folder: Path, patches: str, side_px: int) -> None:
        """Set up the first layer. Pictures are never larger than the model's configuration says."""
        side_px = min(side_px, self._config["image_size"])
        self._patches = self._layer(patches)
        self._patch_px = self._patches[0].shape[-1]
        if side_px < self._patch_px:
            raise InputError("size_px", f"expected at least {self._patch_px}, got {side_px}")
        self._pixels = Pixels(folder, side_px, self._device)
        self._side = side_px // self._patch_px

    def _resized(self, positions: Tensor) -> Tensor:
        """Position embeddings [P, D] of a square grid, for the grid of patches that is in use."""
        grid = positions.T.unflatten(1, (round(len(positions) ** 0.5), -1))
        [grid] = functional.interpolate(grid[None], (self._side, self._side), mode="bicubic")
        return grid.flatten(1).T.to(self._device)

    def __call__(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, D]."""

        def encode(batch: slice) -> Tensor:
            weight, bias = self._patches
            patches = functional.conv2d(self._pixels(pictures[batch]), weight, bias, self._patch_px)
            return self._pooled(self._through_blocks(self._tokens(patches.flatten(2).mT)))

        vectors = self._arithmetic.map(encode, self._batches(len(pictures), self._side**2))
        return torch.cat(vectors).cpu().numpy()

    def _tokens(self, patches: Tensor) -> Tensor:
        raise NotImplementedError

    def _pooled(self, tokens: Tensor) -> Tensor:
        raise NotImplementedError


class SiglipPictures(_PictureTower):
    """Pictures to vectors in the space that they share with sentences."""

    def __init__(
        self, folder: Path, device: str, is_reduced: bool, size_px: int | None = None
    ) -> None:
        super().__init__(folder, "vision", device, is_reduced)
        self._embed(folder, "embeddings.patch_embedding", size_px or self._config["image_size"])
        self._positions = self._resized(self._weights["embeddings.position_embedding.weight"])
        self._last_norm = self._norm("post_layernorm")
        self._head_norm = self._norm("head.layernorm")
        self._head = [
            self._layer(f"head.{name}") for name in ("attention.out_proj", "mlp.fc1", "mlp.fc2")
        ]
        weight, bias, probe = (
            self._weights[f"head.{name}"].to(self._device)
            for name in ("attention.in_proj_weight", "attention.in_proj_bias", "probe")
        )
        # One fixed query pools the tokens, so they need not each be made a key and a value.
        queries, keys, self._values = weight.unflatten(0, (3, self._sizes.head_count, -1))
        query = queries @ probe.flatten() + bias.chunk(3)[0].view(len(queries), -1)
        self._probe_keys = torch.einsum("hk,hkd->hd", query, keys) / query.shape[1] ** 0.5
        self._value_bias = bias.chunk(3)[2]

    def _tokens(self, patches: Tensor) -> Tensor:
        return patches + self._positions

    def _pooled(self, tokens: Tensor) -> Tensor:
        tokens, (output, widen, narrow) = self._last_norm(tokens), self._head
        means = (tokens @ self._probe_keys.T).softmax(dim=1).mT @ tokens
        attended = torch.einsum("nhd,hkd->nhk", means, self._values).flatten(1) + self._value_bias
        pooled = functional.linear(attended, *output)
        hidden = self._sizes.activation(functional.linear(self._head_norm(pooled), *widen))
        return pooled + functional.linear(hidden, *narrow)


class Dinov2Pictures(_PictureTower):
    """The class token says what the scene is; the mean patch notices a part that was added."""

    def __init__(
        self, folder: Path, device: str, is_reduced: bool, size_px: int | None = None
    ) -> None:
        super().__init__(folder, "", device, is_reduced)
        self._embed(folder, "embeddings.patch_embeddings.projection", size_px or _DINOV2_SIDE_PX)
        [positions] = self._weights["embeddings.position_embeddings"]
        self._first = (self._weights["embeddings.cls_token"] + positions[0]).to(self._device)
        self._positions = self._resized(positions[1:])
        self._last_norm = self._norm("layernorm")

    def _tokens(self, patches: Tensor) -> Tensor:
        return torch.cat(
            [self._first.expand(len(patches), -1, -1), patches + self._positions], dim=1
        )

    def _pooled(self, tokens: Tensor) -> Tensor:
        tokens = self._last_norm(tokens)
        halves = [tokens[:, 0], tokens[:, 1:].mean(dim=1)]
        return torch.cat([functional.normalize(half, dim=1) for half in halves], dim=1)


PICTURE_TOWERS: dict[str, type[SiglipPictures | Dinov2Pictures]] = {
    "siglip": SiglipPictures,
    "dinov2": Dinov2Pictures,
}


class SiglipTexts(_Tower):
    """Sentences to vectors in the space that they share with pictures."""

    def __init__(self, folder: Path, device: str, is_reduced: bool) -> None:
        super().__init__(folder, "text", device, is_reduced)
        self._positions = self._weights["embeddings.position_embedding.weight"]
        self._last_norm, self._head = self._norm("final_layer_norm"), self._layer("head")
        self._tokenize = _siglip_tokenizer(folder, len(self._positions))

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Floats:
        """[N, D]."""
        ids = torch.tensor([self._tokenize(text.lower()) for text in texts])
        # The table of all words is two thirds of the model.
        used, places = ids.unique(return_inverse=True)
        words = self._weights.rows("embeddings.token_embedding.weight", used.tolist())
        lasts = self._arithmetic.map(
            lambda batch: self._through_blocks(words[places[batch]] + self._positions)[:, -1],
            self._batches(*ids.shape),
        )
        return functional.linear(self._last_norm(torch.cat(lasts)), *self._head).cpu().numpy()


def _siglip_tokenizer(folder: Path, length: int) -> Callable[[str], list[int]]:
    """SigLIP was trained on text that is padded to its full length."""
    if (path := folder / "tokenizer.model").exists():
        # SigLIP 2's. The same vocabulary as JSON takes ten times as long to load.
        pieces = SentencePieceProcessor(model_proto=path.read_bytes())
        ending = [pieces.eos_id(), *[pieces.pad_id()] * length]
        return lambda text: [*pieces.encode(text)[: length - 1], *ending][:length]
    tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8"))
    padding = json.loads((folder / "tokenizer_config.json").read_bytes())["pad_token"]
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(padding))
    return lambda text: tokenizer.encode(text).ids


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Give a plain error for a model's damaged files."""
    try:
        yield
    except InputError:
        raise
    except _LOADING_ERRORS as error:
        raise ModelError(f"{folder}: the model cannot be loaded ({error})") from error
