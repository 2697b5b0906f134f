"""Loading models through transformers, and the towers for clips."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from stepline._support.arrays import Floats
from stepline._support.devices import torch_device
from stepline.errors import ModelError
from stepline.features.encoders.towers import Pixels, reading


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
        raise ModelError(f"{folder}: the model lacks {len(missing)} weights, such as {missing[0]}")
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
        with reading(folder):
            yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_bars:
            transformers.logging.enable_progress_bar()
