"""Finding pretrained models by name or folder. PyTorch loads only on a cache miss."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from PIL import Image

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.devices import require_device_name
from stepline._support.files import StrPath
from stepline._support.progress import announce, progress_is_shown
from stepline._support.quality import Precision
from stepline.errors import InputError, ModelError, SteplineError
from stepline.features.encoders.kinds import KNOWN_KINDS, Kind, kind_of
from stepline.features.encoders.sentence_recipe import (
    MEAN_OF_WORDS,
    has_recipe,
    lacks_pooling_file,
    read_recipe,
)

if TYPE_CHECKING:
    from stepline.features.encoders.backbones import Backbone
    from stepline.features.encoders.tokenizing import RecipeTokenizer, SiglipTokenizer
    from stepline.features.encoders.towers import ClipTower

DEFAULT_ENCODERS = ("google/siglip2-base-patch16-224", "facebook/dinov2-small")

# What a caller needs a model to read. A video is read as pictures, or as clips of them.
Modality: TypeAlias = Literal["pictures", "video", "text", "speech", "anything"]
# How a sentence's token vectors become one: as the model prescribes, or as the mean of its words
# alone, which is how the sentence vectors in stored formats of version 1 were made.
Pooling: TypeAlias = Literal["model", "words"]

_SUITABLE_KINDS: dict[Modality, tuple[Kind, ...]] = {
    "pictures": ("dual", "pictures"),
    "video": ("dual", "pictures", "clips"),
    "text": ("dual", "text"),
    "speech": ("speech",),
    "anything": ("dual", "pictures", "clips", "text"),
}
_KIND_DESCRIPTIONS: dict[Kind, str] = {
    "dual": "a dual encoder such as SigLIP or CLIP",
    "pictures": "a picture backbone such as DINOv2 or ResNet",
    "clips": "X-CLIP or VideoMAE",
    "text": "a text encoder such as BERT",
    "speech": "Whisper",
}
_REDUCED_DINOV2_SIDE_PX = 168

# Part of every identity: raise it when the towers' preprocessing or pooling changes.
_VERSION = 1
# A folder's revision is made of the files at its top that match, so this list must not change.
# A download also takes those in subfolders, such as 1_Pooling/config.json.
_FILE_PATTERNS = ["*.json", "*.safetensors", "*.model", "merges.txt"]
_VOCABULARY_PATTERNS = ["tokenizer.json", "*.model", "vocab.json", "vocab.txt"]


class PretrainedEncoder:
    """An `Encoder` for a Hugging Face model, given by name or as a folder.

    Attributes:
        source: What finds this very model again: NAME@REVISION, or the folder's absolute path.
        device: The name of the one that it runs on.
        revision: Names the weights: NAME@COMMIT, or the hashes of the folder's files.
        size_px: The side of the pictures that it sees, if that is less than the model's usual one.
        pooling: Always "model", unless the model pools a sentence's tokens.
    """

    def __init__(
        self,
        source: StrPath,
        device: str,
        cache: Cache,
        reads: Modality = "pictures",
        *,
        precision: Precision = "full",
        size_px: int | None = None,
        pooling: Pooling = "model",
        keeps_text_tower: bool = False,
    ) -> None:
        require_device_name(device)
        self.device, self._keeps_text_tower = device, keeps_text_tower
        self.precision: Precision = precision
        self._text_tower: Callable[[Sequence[str]], Floats] | None = None
        self._last_rows: dict[tuple[tuple[int, int], bytes], Floats] = {}
        self.name = Path(source).name
        if Path(source).is_dir():
            self.folder = Path(source)
            self.source = str(self.folder.resolve())
            files = sorted(file for glob in _FILE_PATTERNS for file in self.folder.glob(glob))
            self.revision = ",".join(cache.digest(file)[:16] for file in files)
        else:
            name, _, revision = os.fspath(source).partition("@")
            self.folder, self.name = _download(name, revision or None), Path(name).name
            # The folder is named after the commit.
            self.source = self.revision = f"{name}@{self.folder.name}"
        self._family = _model_family(self.folder, source)
        kind = kind_of(self._family, source, cache)
        if kind not in _SUITABLE_KINDS[reads]:
            expected = ", or ".join(
                _KIND_DESCRIPTIONS[suitable] for suitable in _SUITABLE_KINDS[reads]
            )
            raise InputError(source, f"expected {expected}; got a model of type {self._family}")
        if not any(self.folder.glob("*.safetensors")):
            raise InputError(source, "it has no safetensors weights, and no other format is read")
        self._kind = kind
        self.reads_text = kind in _SUITABLE_KINDS["text"]
        self.reads_clips = kind == "clips"
        if size_px is not None and kind not in _SUITABLE_KINDS["pictures"]:
            raise InputError(source, f"a model of type {self._family} takes no picture size")
        if size_px is None and self._family == "dinov2" and precision == "reduced":
            size_px = _REDUCED_DINOV2_SIDE_PX
        self.size_px = size_px
        self.pooling: Pooling = pooling if kind == "text" else "model"
        settings = (self._family, _VERSION, self.revision, precision, size_px, self.pooling)
        self.identity = "/".join(map(str, settings))
        self._recipe = MEAN_OF_WORDS
        if kind == "text" and pooling == "model":
            self._recipe = read_recipe(self.folder, source)
            # `revision` covers the top folder only, since stored libraries and runs name it.
            pooling_file = self._recipe.pooling_file
            self.identity += f"/{cache.digest(pooling_file)[:16] if pooling_file else 'mean'}"

    @property
    def lacks_pooling(self) -> bool:
        """Whether it is a text encoder that prescribes no pooling, like plain BERT."""
        return self._kind == "text" and not has_recipe(self.folder)

    def encode_pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        """[N, D] vectors for N RGB pictures of any size.

        A slide or an idle screen gives the very same frame many times, which is encoded once.
        """
        keys = [(picture.size, hashlib.sha256(picture.tobytes()).digest()) for picture in pictures]
        rows = self._last_rows
        if new := {key: one for key, one in zip(keys, pictures, strict=True) if key not in rows}:
            rows = rows | dict(zip(new, self._picture_tower(list(new.values())), strict=True))
        self._last_rows = {key: rows[key] for key in keys}
        return np.stack([rows[key] for key in keys])

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """[N, D] vectors for N sentences. The large text tower is then dropped, unless kept."""
        tower = self._text_tower or self._load_text_tower()
        self._text_tower = tower if self._keeps_text_tower else None
        return tower(texts)

    def fits(self, text: str) -> bool:
        """Whether `encode_texts` reads a text to its end. Only the tokenizer is loaded for this."""
        is_siglip = self._family == "siglip"
        return (self._siglip_tokenizer if is_siglip else self._recipe_tokenizer).fits(text)

    def warm_up(self) -> None:
        """Load what `encode_pictures` needs. A fault is left for that to report."""
        with suppress(SteplineError):
            _ = self._picture_tower

    @property
    def frames_per_clip(self) -> int:
        """How many frames `encode_clip` needs."""
        return self._clip_tower.frame_count

    def encode_clip(self, frames: Sequence[Image.Image]) -> Floats:
        """[D] one vector for consecutive RGB frames."""
        return self._clip_tower(frames)

    @cached_property
    def _clip_tower(self) -> "ClipTower":
        from stepline.features.encoders.towers import ClipTower

        return ClipTower(self.folder, self._family, self.device)

    @cached_property
    def _backbone(self) -> "Backbone":
        from stepline.features.encoders.backbones import Backbone

        return Backbone(self.folder, self.device, self.size_px)

    @cached_property
    def _picture_tower(self) -> Callable[[Sequence[Image.Image]], Floats]:
        if self._family not in ("siglip", "dinov2"):
            return self._backbone
        from stepline.features.encoders.towers import PictureTower

        is_reduced = self.precision == "reduced"
        return PictureTower(self.folder, self._family, self.device, is_reduced, self.size_px)

    @cached_property
    def _siglip_tokenizer(self) -> "SiglipTokenizer":
        from stepline.features.encoders.tokenizing import SiglipTokenizer

        return SiglipTokenizer(self.folder)

    @cached_property
    def _recipe_tokenizer(self) -> "RecipeTokenizer":
        from stepline.features.encoders.tokenizing import RecipeTokenizer

        return RecipeTokenizer(self.folder, self._recipe)

    def _load_text_tower(self) -> Callable[[Sequence[str]], Floats]:
        if self._kind == "text":
            from stepline.features.encoders.sentences import SentenceTower

            return SentenceTower(self.folder, self.device, self._recipe, self._recipe_tokenizer)
        if self._family != "siglip":
            return partial(self._backbone.encode_texts, self._recipe_tokenizer)
        from stepline.features.encoders.towers import SiglipTexts

        is_reduced = self.precision == "reduced"
        return SiglipTexts(self.folder, self.device, is_reduced, self._siglip_tokenizer)


def _download(name: str, revision: str | None) -> Path:
    """The model's local folder. The hub is asked only if no complete copy is here."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    fetch = partial(snapshot_download, name, revision=revision)
    try:
        folder = Path(fetch(allow_patterns=_FILE_PATTERNS, local_files_only=True))
        if _is_complete(folder):
            return folder
    except HFValidationError:
        raise InputError(name, "this is neither a folder nor a Hugging Face model name") from None
    except OSError:
        pass  # Not downloaded yet.
    announce(f"Downloading {name}")
    try:
        with nullcontext() if progress_is_shown() else disable_progress_bars():
            return Path(fetch(allow_patterns=_FILE_PATTERNS + _VOCABULARY_PATTERNS))
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        raise ModelError(
            f"{name}: the model cannot be downloaded ({type(error).__name__}). Check the name and "
            f"the connection. To work offline, run `hf download {name} --local-dir FOLDER` on "
            "another machine, copy the folder here and pass it with --encoder, or name it where "
            "the reference's section on models says."
        ) from error


def _is_complete(folder: Path) -> bool:
    """Whether a download reached its end; an interrupted one leaves only some of the files."""
    if not all(any(folder.glob(pattern)) for pattern in ["config.json", "*.safetensors"]):
        return False
    if lacks_pooling_file(folder):
        return False
    kind = KNOWN_KINDS.get(_model_family(folder, folder))
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARY_PATTERNS)
    needs_vocabulary = kind in ("dual", "text") or (folder / "tokenizer_config.json").exists()
    if needs_vocabulary and not has_vocabulary:
        return False
    # Newer dual encoders keep the picture settings in processor_config.json.
    return any(folder.glob("*processor_config.json")) or (has_vocabulary and kind in ("text", None))


def _model_family(folder: Path, source: StrPath) -> str:
    try:
        return str(json.loads((folder / "config.json").read_bytes())["model_type"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            source, "this is no model: it has no readable config.json with a model_type"
        ) from error
