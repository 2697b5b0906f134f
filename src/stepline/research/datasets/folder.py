"""Finding a data set's files, wherever in its folder they were unpacked."""

from collections import defaultdict
from fnmatch import filter as matching
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from stepline._support import documents
from stepline._support.files import files_below
from stepline.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)


class DataFolder:
    """A folder and all files below it, except hidden ones. Nothing here writes."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            cause = "this is a file" if path.exists() else "this does not exist"
            raise InputError(path, f"{cause}, but the data set's folder is needed")
        self.path = path
        self.files = files_below(path)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in self.files:
            self._by_name[file.name].append(file)
        self._found: dict[str, list[Path]] = {}

    def find(self, pattern: str) -> Path | None:
        """The one file whose path ends in `pattern`, which may contain `*` or be an absolute path.

        Raises:
            InputError: Several files match.
        """
        if pattern not in self._found:
            self._found[pattern] = self._find_all(Path(pattern).expanduser())
        if len(found := self._found[pattern]) > 1:
            raise InputError(self.path, f'both {found[0]} and {found[1]} match "{pattern}"')
        return found[0] if found else None

    def require(self, name: str) -> Path:
        """As `find`, but raises `InputError` if there is no such file."""
        if (path := self.find(name)) is None:
            raise InputError(self.path, f"there is no {name} in this folder or below it")
        return path

    def _find_all(self, pattern: Path) -> list[Path]:
        if pattern.is_absolute():
            return sorted(Path(pattern.anchor).glob(str(pattern.relative_to(pattern.anchor))))
        names = (
            matching(self._by_name, pattern.name)
            if {"*", "["} & set(pattern.name)
            else [pattern.name]
        )
        named = (file for name in names for file in self._by_name.get(name, []))
        return [file for file in named if file.match(str(pattern))]


def read_model(model: type[_Model], path: Path) -> _Model:
    """A JSON file, checked against `model`."""
    return documents.validate(model, documents.read_json(path), path)
