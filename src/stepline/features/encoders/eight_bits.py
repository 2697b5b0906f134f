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
    norms = [module for module in modules.values() if isinstance(module, nn.LayerNorm)]
    # DINOv2 scales what each half adds.
    gains = [module.lambda1 for module in modules.values() if hasattr(module, "lambda1")]
    # By their order, since transformers renames them from time to time.
    *projections, output = (name for name in layers if not name.startswith("mlp."))
    *widening, narrow = (name for name in layers if name.startswith("mlp."))

    def replace(names: list[str], weight_sizes: Tensor, scale: Tensor, centre: Tensor) -> None:
        # Inputs with small weights tend to be large, so the two meet half way (as in SmoothQuant).
        balance = (weight_sizes * scale).clamp(min=1e-6).sqrt() / scale
        for name in names:
            block.set_submodule(name, EightBitLinear(layers[name], centre, balance, weight_levels))

    for names, norm in zip((projections, widening), norms, strict=True):
        sizes = torch.stack([layers[name].weight.norm(dim=0) for name in names]).norm(dim=0)
        # A norm's scale and shift are taken out: a few are huge, and would use up the range.
        replace(names, sizes, norm.weight.abs().clamp(min=1e-3), norm.bias)
    for half, name in enumerate((output, narrow)):
        weight = layers[name].weight
        sizes = (weight * gains[half][:, None] if gains else weight).norm(dim=0)
        replace([name], sizes, torch.ones_like(sizes), torch.zeros_like(sizes))


class EightBitLinear(nn.Module):
    """Stands in for `layer`, from [..., K] to [..., N].

    Inputs are rounded as `(input - centre) * balance`, each [K]. The two change only the error.
    """

    def __init__(
        self, layer: nn.Linear, centre: Tensor, balance: Tensor, weight_levels: int
    ) -> None:
        super().__init__()
        self._balance, self._shift = balance, -centre * balance
        weight = layer.weight / balance
        scales = (
            torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)).clamp(min=1e-12) / weight_levels
        )
        rounded = weight.div_(scales[:, None]).round_()
        bias = functional.linear(centre, layer.weight, layer.bias)
        self._offsets = torch.stack([rounded.sum(dim=1) * scales, bias])
        self._operands = {
            "weight": rounded.to(torch.int8).T.contiguous().numpy(),
            "scales": scales.numpy(),
        }

    def forward(self, values: Tensor) -> Tensor:
        """[..., N] from [..., K]."""
        tokens = torch.addcmul(self._shift, values.flatten(0, -2), self._balance)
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
