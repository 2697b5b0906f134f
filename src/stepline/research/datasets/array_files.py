"""Reading feature files. No format is ever allowed to run code."""

import pickle
import zipfile
from collections.abc import Mapping
from fnmatch import filter as matching
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from safetensors import SafetensorError

from stepline._support.arrays import Floats
from stepline._support.extras import require_extra
from stepline._support.files import require_file
from stepline.errors import InputError

_HDF5_SUFFIXES = (".h5", ".hdf5")
_TORCH_SUFFIXES = (".pt", ".pth")
_PICKLE_START = b"\x80"
_DAMAGE = (OSError, ValueError, RuntimeError, EOFError, LookupError, TypeError, AttributeError)
_BAD_PICKLE = (pickle.UnpicklingError, MemoryError, OverflowError)


class ArrayFile:
    """The arrays of a .npy, .npz, .safetensors, PyTorch or HDF5 file, by key."""

    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        try:
            self._arrays = _open(path)
        except InputError:
            raise
        except (*_DAMAGE, *_BAD_PICKLE, zipfile.BadZipFile, SafetensorError) as error:
            raise self._unreadable() from error
        self.keys = [key for key in self._arrays if isinstance(key, str)]

    def find(self, pattern: str) -> str | None:
        """The first key that fits `pattern`. In an HDF5 file, `GROUP/NAME` is a key too."""
        if not {"*", "?", "["} & set(pattern):
            keys = [pattern]
        else:
            group, _, name = pattern.partition("/")
            nested = [f"{key}/{name}" for key in matching(self.keys, group)] if name else []
            keys = matching(self.keys, pattern) + nested
        try:
            return next((key for key in keys if key in self._arrays), None)
        except _DAMAGE as error:
            raise self._unreadable() from error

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
            loaded = _load_numpy(file)
            content = dict(loaded) if isinstance(loaded, Mapping) else loaded
    else:
        raise InputError(path, "features are read from .npy, .npz, .safetensors, .pt or .h5 files")
    return content if isinstance(content, Mapping) else {"": content}


def _load_numpy(file: BinaryIO) -> Any:
    """An array, an archive, or a dict that `np.save` or `pickle.dump` wrote."""
    start = file.read(len(np.lib.format.MAGIC_PREFIX))
    file.seek(0)
    if start.startswith(_PICKLE_START):
        return _PlainUnpickler(file, encoding="latin1").load()
    if start == np.lib.format.MAGIC_PREFIX and np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind == "O" and shape == ():
            [content] = _PlainUnpickler(file, encoding="latin1").load().data
            return content
    file.seek(0)
    return np.load(file, allow_pickle=False)


class _PickledType:
    """Stands in for a NumPy dtype while unpickling."""

    def __init__(self, name: str, *flags: object) -> None:
        self.name = name

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _PickledArray:
    """Stands in for a NumPy array while unpickling. It converts to numeric arrays only."""

    def __init__(self, *arguments: Any) -> None:
        # Protocol 5 passes the content here, and older ones as the state.
        if len(arguments) == 4:
            self.data, self.kind, self.shape, self.order = arguments

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, self.shape, self.kind, is_fortran, self.data = state
        self.order = "F" if is_fortran else "C"

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        kind = np.dtype(self.kind.byte_order + self.kind.name)
        if kind.kind not in "biuf":
            raise TypeError(f"{kind} is no number")
        data = _as_bytes(self.data) if isinstance(self.data, str) else self.data
        return np.frombuffer(data, kind).reshape(self.shape, order=self.order).copy()


def _as_bytes(text: str = "", encoding: str = "") -> bytes:
    """Protocol 2 stores bytes as text."""
    return text.encode("latin1")


class _PlainUnpickler(pickle.Unpickler):
    """Admits plain values and arrays.

    Even NumPy's constructors are replaced by stand-ins, as they can create arbitrary objects.
    """

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy":
            if name == "dtype":
                return _PickledType
            if name in ("ndarray", "_reconstruct", "_frombuffer", "scalar"):
                return _PickledArray
        if (module, name) in (("_codecs", "encode"), ("__builtin__", "bytes")):
            return _as_bytes
        if (module, name) == ("collections", "OrderedDict"):
            return dict
        raise pickle.UnpicklingError(f"{module}.{name} is no plain value")


def _as_array(value: Any) -> Any:
    # An HDF5 group for each video, with one data set in it.
    while isinstance(value, Mapping) and len(value) == 1:
        [value] = value.values()
    if hasattr(value, "detach"):
        value = value.detach() if str(value.dtype) == "torch.float16" else value.detach().float()
        return value.numpy()
    return np.asarray(value)
