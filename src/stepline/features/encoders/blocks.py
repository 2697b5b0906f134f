"""The transformer blocks of SigLIP and DINOv2, read straight from their weights' files.

Through transformers, starting alone would take as long as encoding twenty frames.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from stepline.errors import ModelError
from stepline.features.encoders.kernels import Arithmetic, Linear


class Weights:
    """The tensors whose names start with `prefix`, each read when it is asked for."""

    def __init__(self, folder: Path, prefix: str) -> None:
        self._folder, self._files = folder, dict[str, tuple[Any, str]]()
        for path in sorted(folder.glob("*.safetensors")):
            file: Any = safe_open(path, "pt")
            names = file.keys()
            # A tower that was saved alone has no prefix.
            self._files |= {name.removeprefix(prefix): (file, name) for name in names}

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> Tensor:
        file, stored_name = self._find(name)
        return file.get_tensor(stored_name).float()

    def layer(self, name: str) -> tuple[Tensor, Tensor]:
        """Its weight and its bias, which is zeros if it has none."""
        weight, bias = self[f"{name}.weight"], f"{name}.bias"
        return weight, self[bias] if bias in self else torch.zeros(len(weight))

    def rows(self, name: str, indices: list[int]) -> Tensor:
        """[N, D] from a table, without reading the rest of it."""
        file, stored_name = self._find(name)
        table = file.get_slice(stored_name)
        return torch.cat([table[at : at + 1] for at in indices]).float()

    def _find(self, name: str) -> tuple[Any, str]:
        if name not in self:
            raise ModelError(f"{self._folder}: the model lacks weights, such as {name}")
        return self._files[name]


class BlockNames(NamedTuple):
    """What a family calls a block's layers. `gains` scale what its two halves add."""

    block: str
    norms: tuple[str, str]
    attention: tuple[str, str, str]
    output: str
    gains: tuple[str, str] = ("", "")


class Sizes(NamedTuple):
    """From a model's configuration."""

    head_count: int
    epsilon: float
    activation: Callable[[Tensor], Tensor]


class Block:
    """Attention, then a feed-forward layer. Each normalises first."""

    def __init__(
        self, weights: Weights, index: int, names: BlockNames, sizes: Sizes, arithmetic: Arithmetic
    ) -> None:
        prefix = f"{names.block}.{index}."

        # The norms' scales go into the weights: a few are huge, and would use up an 8-bit range.
        def after_norm(half: int, *layers: str) -> Linear:
            scale, shift = weights.layer(prefix + names.norms[half])
            parts = [weights.layer(prefix + name) for name in layers]
            weight, bias = (torch.cat(tensors) for tensors in zip(*parts, strict=True))
            bias = bias.addmv(weight, shift)
            return arithmetic.linear(weight.mul_(scale), bias)

        def before_gain(half: int, layer: str) -> Linear:
            weight, bias = weights.layer(prefix + layer)
            if not names.gains[half]:
                return arithmetic.linear(weight, bias)
            gain = weights[prefix + names.gains[half]]
            return arithmetic.linear(weight * gain[:, None], bias * gain)

        self._sizes, self._is_gated = sizes, f"{prefix}mlp.weights_in.weight" in weights
        widen, narrow = ("weights_in", "weights_out") if self._is_gated else ("fc1", "fc2")
        self._project, self._output = after_norm(0, *names.attention), before_gain(0, names.output)
        self._widen, self._narrow = after_norm(1, f"mlp.{widen}"), before_gain(1, f"mlp.{narrow}")

    def __call__(self, tokens: Tensor) -> Tensor:
        """[N, L, D] in and out."""
        parts = self._project(self._normalised(tokens)).unflatten(
            2, (3, self._sizes.head_count, -1)
        )
        attended = functional.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4))
        tokens = self._output(attended.transpose(1, 2).flatten(2)).add_(tokens)
        hidden = self._widen(self._normalised(tokens))
        if self._is_gated:
            gates, hidden = hidden.chunk(2, dim=2)
            return self._narrow(functional.silu(gates) * hidden).add_(tokens)
        return self._narrow(self._sizes.activation(hidden)).add_(tokens)

    def _normalised(self, tokens: Tensor) -> Tensor:
        return functional.layer_norm(tokens, tokens.shape[-1:], eps=self._sizes.epsilon)
