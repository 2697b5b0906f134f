"""Finding a hardware decoder that gives a video's frames as the processor does."""

from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel, hwdevices_available

from stepline.errors import InputError
from stepline.media.opening import Decoder
from stepline.media.video import VideoReader

# Those of Apple, NVIDIA, Windows and Linux. A build of PyAV has only some of them.
_KINDS = ("videotoolbox", "cuda", "d3d11va", "vaapi")
_COMPARED_PX, _COMPARED_SECONDS, _MAX_MEAN_DIFFERENCE = 256, (0.0, 0.5), 1.0


def hardware_decoder(path: Path, device_name: str) -> HWAccel | None:
    """None if there is none for this file, or if `--device` names the processor."""
    if device_name == "cpu":
        return None
    index = device_name.partition(":")[2] or None
    for kind in filter(hwdevices_available().__contains__, _KINDS):
        hardware = HWAccel(kind, index if kind == "cuda" else None, allow_software_fallback=False)
        try:
            found = _first_pictures(path, Decoder(hardware=hardware))
        except (InputError, RuntimeError, av.FFmpegError):
            continue
        exact = _first_pictures(path, Decoder())
        if found.shape == exact.shape and np.abs(found - exact).mean() < _MAX_MEAN_DIFFERENCE:
            return hardware
    return None


def _first_pictures(path: Path, decoder: Decoder) -> np.ndarray:
    with VideoReader(path, decoder=decoder) as reader:
        return np.array(list(reader.pictures_at(_COMPARED_SECONDS, _COMPARED_PX)), np.int16)
