"""Reading feature files. No format is ever allowed to run code."""

import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from stepline._arrays import Floats
from stepline._extras import require_extra
from stepline._files import require_file
from stepline.errors import InputError

_HDF5_SUFFIXES = (".h5", ".hdf5")
_TORCH_SUFFIXES = (".pt", ".pth")
_DAMAGE = (OSError, ValueError, RuntimeError, EOFError, KeyError, IndexError, TypeError)


class ArrayFile:
    """The arrays of a .npy, .npz, .safetensors, PyTorch or HDF5 file, by key."""

    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        try:
            self._arrays = _open(path)
        except InputError:
            raise
        except (*_DAMAGE, pickle.UnpicklingError, zipfile.BadZipFile, SafetensorError) as error:
            raise self._unreadable() from error
        self.keys = [key for key in self._arrays if isinstance(key, str)]

    def rows(self, key: str | None = None) -> Floats:
        """[N, D] the array under `key`, or the file's only one. Half precision stays so."""
        if key is None and len(self.keys) != 1:
            some = ", ".join(self.keys[:3])
            raise InputError(self.path, f"this holds {len(self.keys)} arrays ({some}); add #KEY")
        try:
            rows = _as_array(self._arrays[self.keys[0] if key is None else key])
        except _DAMAGE as error:
            raise self._unreadable() from error
        name = "the array" if key is None else f'"{key}"'
        if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "fiu":
            found = f"{rows.dtype} of shape {rows.shape}"
            raise InputError(self.path, f"{name} should be rows of numbers, but is {found}")
        if not np.isfinite(rows).all():
            raise InputError(self.path, f"{name} holds a value that is not finite")
        return rows if rows.dtype == np.float16 else rows.astype(np.float32, copy=False)

    def _unreadable(self) -> InputError:
        return InputError(
            self.path,
            "this file is damaged, or holds Python objects. Only plain arrays are loaded, because "
            "objects can run code",
        )


def _open(path: Path) -> Mapping[Any, Any]:
    suffix = path.suffix.lower()
    content: Any
    if suffix in _HDF5_SUFFIXES:
        require_extra("train", "h5py")
        import h5py

        return h5py.File(path, "r", locking=False)
    if suffix in _TORCH_SUFFIXES:
        import torch

        content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    elif suffix == ".safetensors":
        from safetensors.torch import load_file

        content = load_file(path)
    elif suffix in (".npy", ".npz"):
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            content = dict(loaded) if isinstance(loaded, Mapping) else loaded
    else:
        raise InputError(path, "features are read from .npy, .npz, .safetensors, .pt or .h5 files")
    return content if isinstance(content, Mapping) else {"": content}


def _as_array(value: Any) -> Any:
    # An HDF5 group for each video, with one data set in it.
    while isinstance(value, Mapping) and len(value) == 1:
        [value] = value.values()
    if hasattr(value, "detach"):
        value = value.detach() if str(value.dtype) == "torch.float16" else value.detach().float()
        return value.numpy()
    return np.asarray(value)
