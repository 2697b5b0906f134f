"""A transformer block's linear layers in 8 bits, with their products done by ONNX Runtime.

ONNX Runtime's own quantiser gives a whole batch one range. A few huge values then round all the
others to zero, and a picture's vector depends on its batch. Here each token has its own range.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from stepline._support.onnx_sessions import session_of

# `codes @ weight * scales`, as `python -m tools.product_model` writes it.
PRODUCT_MODEL_PATH = Path(__file__).with_name("product.onnx")


def round_block(block: nn.Module, weight_levels: int) -> None:
    """Replace the linear layers of a block that normalises before each of its halves."""
    modules = dict(block.named_modules())
    layers = {name: module for name, module in modules.items() if isinstance(module, nn.Linear)}
    norms = [name for name, module in modules.items() if isinstance(module, nn.LayerNorm)]
    # DINOv2 scales what each half adds.
    gains = [name for name, module in modules.items() if hasattr(module, "lambda1")]
    # By their order, since transformers renames them from time to time.
    *projections, output = (name for name in layers if not name.startswith(("mlp.", "fc")))
    *widening, narrow = (name for name in layers if name.startswith(("mlp.", "fc")))
    # The order of a sum changes its last bit, and rounding magnifies that. So it is fixed here.
    projections.sort(key=lambda name: "qkv".index(name.rpartition(".")[2][0]))

    def replace(names: list[str], weight: Tensor, bias: Tensor) -> None:
        balance = _balance(weight)
        weights, biases = weight.chunk(len(names)), bias.chunk(len(names))
        for at, name in enumerate(names):
            block.set_submodule(
                name, EightBitLinear(weights[at], biases[at], balance, weight_levels)
            )

    # The norms' scales go into the weights: a few are huge, and would use up an 8-bit range.
    for names, norm_name in zip((projections, widening), norms, strict=True):
        norm, (weight, bias) = modules[norm_name], _stacked([layers[name] for name in names])
        bias = bias.addmv(weight, norm.bias)
        replace(names, weight.mul_(norm.weight), bias)
        plain_norm = nn.LayerNorm(norm.normalized_shape, norm.eps, elementwise_affine=False)
        block.set_submodule(norm_name, plain_norm)
    for half, name in enumerate((output, narrow)):
        weight, bias = _stacked([layers[name]])
        if gains:
            gain = modules[gains[half]].lambda1
            weight, bias = weight.mul_(gain[:, None]), bias * gain
            block.set_submodule(gains[half], nn.Identity())
        replace([name], weight, bias)


def round_layers(network: nn.Module, weight_levels: int) -> None:
    """Replace each linear layer on its own, whatever the network's form."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            weight, bias = _stacked([layer])
            network.set_submodule(
                name, EightBitLinear(weight, bias, _balance(weight), weight_levels)
            )


def _balance(weight: Tensor) -> Tensor:
    """[K]. Inputs with small weights tend to be large, so the two meet half way (SmoothQuant)."""
    return weight.norm(dim=0).clamp(min=1e-6).sqrt()


def _stacked(layers: list[nn.Linear]) -> tuple[Tensor, Tensor]:
    """Copies of the weights [N, K] and the biases [N] of layers that read the same input."""
    weights: list[Tensor] = [layer.weight for layer in layers]
    biases: list[Tensor] = [
        torch.zeros(layer.out_features) if layer.bias is None else layer.bias for layer in layers
    ]
    return torch.cat(weights), torch.cat(biases)


class EightBitLinear(nn.Module):
    """A linear layer with a `weight` [N, K] and a `bias` [N].

    Inputs are multiplied by `balance` [K] before they are rounded, which changes only the error.
    """

    def __init__(self, weight: Tensor, bias: Tensor, balance: Tensor, weight_levels: int) -> None:
        super().__init__()
        self._balance, weight = balance, weight / balance
        scales = (
            torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)).clamp(min=1e-12) / weight_levels
        )
        rounded = weight.div_(scales[:, None]).round_()
        self._offsets = torch.stack([rounded.sum(dim=1) * scales, bias])
        self._operands = {
            "weight": rounded.to(torch.int8).T.contiguous().numpy(),
            "scales": scales.numpy(),
        }

    def forward(self, values: Tensor) -> Tensor:
        """[..., N] from [..., K]."""
        tokens = values.flatten(0, -2) * self._balance
        lows = tokens.amin(dim=1, keepdim=True)
        steps = (tokens.amax(dim=1, keepdim=True) - lows).clamp_(min=1e-6) / 254
        # Zero must have an exact code: most inputs are near it, and their errors would add up.
        lows = (lows / steps).floor_() * steps
        # Casting truncates, so half a step is added. It is fastest by way of 16 bits.
        codes = tokens.sub_(lows - steps / 2).div_(steps).to(torch.int16).to(torch.uint8)
        operands = self._operands | {"codes": codes.numpy()}
        products = torch.from_numpy(session_of(PRODUCT_MODEL_PATH).run(None, operands)[0])
        products.mul_(steps).addmm_(functional.pad(lows, (0, 1), value=1), self._offsets)
        return products.unflatten(0, values.shape[:-1])
