"""Tone mapping of HDR frames, which otherwise look washed out."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepline._support.arrays import Floats

# As ITU-T H.273 numbers them.
PQ, HLG = 16, 18
HDR_TRANSFERS = (PQ, HLG)

# Paper white in BT.2408, on a screen of 1,000 nits for HLG.
_WHITE_NITS, _HLG_PEAK_NITS, _HLG_GAMMA = 203, 1000, 1.2
# BT.2087's matrix, inverted.
_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
# Light above this share of white is squeezed into what is left.
_KNEE = 0.8
_SCREEN_GAMMA = 2.4


def tone_mapped(pixels: NDArray[Any], transfer: int) -> NDArray[np.uint8]:
    """Convert 16-bit BT.2020 RGB `pixels` [H, W, 3] to 8-bit BT.709."""
    light = _light_table(transfer)[pixels]
    if transfer == HLG:
        light *= _HLG_PEAK_NITS * (light @ _BT2020_LUMA)[..., None] ** (_HLG_GAMMA - 1)
    light = (light @ _TO_BT709.T / _WHITE_NITS).clip(min=0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh(
        (light - _KNEE).clip(min=0) / (1 - _KNEE)
    )
    return (255 * light ** (1 / _SCREEN_GAMMA)).round().astype(np.uint8)


@cache
def _light_table(transfer: int) -> Floats:
    """[65536] by BT.2100: nits for PQ, and the scene's light from 0 to 1 for HLG."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        light = 1e4 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (
            1 / 0.1593017578125
        )
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    return light.astype(np.float32)
