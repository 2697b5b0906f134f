"""Finding SigLIP and DINOv2 models by name or folder. PyTorch loads only on a cache miss."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from stepline._arrays import Floats
from stepline._cache import Cache
from stepline._files import StrPath
from stepline._progress import announce, progress_is_shown
from stepline.errors import InputError, ModelError

if TYPE_CHECKING:
    from stepline.encoders.towers import PictureTower

DEFAULT_ENCODERS = ("google/siglip2-base-patch16-224", "facebook/dinov2-small")

# Part of every identity: raise it when the towers' preprocessing or pooling changes.
_VERSION = 1
_READS_TEXT = {"siglip": True, "dinov2": False}
_FILE_PATTERNS = ["*.json", "*.safetensors", "*.model"]
_DEVICE = re.compile(r"auto|cpu|mps|cuda(:\d+)?")


class PretrainedEncoder:
    """An `Encoder` for a Hugging Face model, given by name or as a folder."""

    def __init__(self, source: StrPath, device: str, cache: Cache) -> None:
        if not _DEVICE.fullmatch(device):
            raise InputError("device", f"expected auto, cpu, cuda, cuda:N or mps, got {device!r}")
        self._device = device
        self.name = Path(source).name
        if Path(source).is_dir():
            self._folder = Path(source)
            files = sorted(file for glob in _FILE_PATTERNS for file in self._folder.glob(glob))
            weights = ",".join(cache.digest(file)[:16] for file in files)
        else:
            self._folder = _download(os.fspath(source))
            weights = f"{source}@{self._folder.name}"  # The folder is named after the commit.
        self._family = _model_family(self._folder, source)
        self.reads_text = _READS_TEXT[self._family]
        self.identity = f"{self._family}/{_VERSION}/{weights}"

    def encode_pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, D] vectors for N RGB pictures of any size."""
        return self._picture_tower(pictures)

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """[N, D] vectors for N sentences. The large text tower is dropped again afterwards."""
        from stepline.encoders.towers import TextTower

        return TextTower(self._folder, self._device)(texts)

    @cached_property
    def _picture_tower(self) -> "PictureTower":
        from stepline.encoders.towers import PictureTower

        return PictureTower(self._folder, self._family, self._device)


def _download(name: str) -> Path:
    """The model's local folder. The hub is asked only if no complete copy is here."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        folder = Path(snapshot_download(name, allow_patterns=_FILE_PATTERNS, local_files_only=True))
        if _is_complete(folder):
            return folder
    except HFValidationError:
        raise InputError(name, "this is neither a folder nor a Hugging Face model name") from None
    except OSError:
        pass  # Not downloaded yet.
    announce(f"Downloading {name}")
    try:
        with nullcontext() if progress_is_shown() else disable_progress_bars():
            return Path(snapshot_download(name, allow_patterns=_FILE_PATTERNS))
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        raise ModelError(
            f"{name}: the model cannot be downloaded ({type(error).__name__}). Check the name and "
            f"the connection. To work offline, run `hf download {name} --local-dir FOLDER` on "
            "another machine, copy the folder here and pass it with --encoder."
        ) from error


def _is_complete(folder: Path) -> bool:
    """Whether a download reached its end; an interrupted one leaves only some of the files."""
    needed = ["config.json", "preprocessor_config.json", "*.safetensors"]
    if not all(any(folder.glob(pattern)) for pattern in needed):
        return False
    reads_text = _READS_TEXT[_model_family(folder, folder)]
    return not reads_text or (folder / "tokenizer.json").exists()


def _model_family(folder: Path, source: StrPath) -> str:
    try:
        family = json.loads((folder / "config.json").read_bytes())["model_type"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(source, "this is no model: it has no readable config.json") from error
    if family not in _READS_TEXT:
        raise InputError(source, f"expected a model of type siglip or dinov2, got {family}")
    return family
