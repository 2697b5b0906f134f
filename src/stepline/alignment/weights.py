"""What the networks that ship with stepline share: a file of weights."""

from functools import cache
from pathlib import Path
from typing import ClassVar, Self

from safetensors.torch import load_file, save
from torch import nn

from stepline._support.files import write_bytes


class StoredModule(nn.Module):
    """One that is built without arguments. Its weights ship in the file `shipped_file`."""

    shipped_file: ClassVar[Path]
    file_format: ClassVar[str]

    @classmethod
    @cache
    def shipped(cls) -> Self:
        """The one in the package."""
        return cls.load(cls.shipped_file)

    @classmethod
    def load(cls, path: Path) -> Self:
        """One that `save` wrote."""
        module = cls()
        module.load_state_dict(load_file(path))
        return module.eval().requires_grad_(False)

    def save(self, path: Path) -> None:
        """Write it whole or not at all."""
        write_bytes(path, save(self.state_dict(), {"format": self.file_format}))
