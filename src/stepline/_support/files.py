"""Reading users' files in any encoding, and writing files atomically."""

import hashlib
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from stepline.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]

TEMPORARY_PREFIX = ".stepline-unfinished-"

_MAX_TEXT_BYTES = 50_000_000
# Byte order marks, zero-width spaces and terminal colour codes.
_INVISIBLE = re.compile(r"[\ufeff\u200b]|\x1b\[[\d;]*m")


def require_file(path: Path) -> None:
    """Raise `InputError` unless `path` is a readable file with something in it."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(path, "this is a folder, but a file is needed")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(path, "this is not a regular file")
        if status.st_size == 0:
            raise InputError(path, "the file is empty")
        path.open("rb").close()
    except FileNotFoundError:
        raise InputError(path, "the file does not exist") from None
    except OSError as error:
        raise InputError(path, f"the file cannot be read ({error.strerror})") from error


def require_output_folder(folder: Path, outside: Path | None = None) -> None:
    """Raise `InputError` unless results could be written into `folder`. Creates nothing.

    `outside` is a data set's folder, in which results would later be taken for data.
    """
    if outside is not None and folder.resolve().is_relative_to(outside.resolve()):
        raise InputError(folder, f"this is inside the data set {outside}; choose another with -o")
    existing = next(part for part in (folder, *folder.parents) if part.exists())
    if not existing.is_dir():
        raise InputError(existing, "this is a file, but the output needs a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(existing, "this folder cannot be written to; choose another with -o")


def read_text(path: Path, max_bytes: int = _MAX_TEXT_BYTES) -> str:
    """The text of a file in any common encoding, with `\\n` line ends."""
    import chardet

    require_file(path)
    if path.stat().st_size > max_bytes:
        raise InputError(path, f"such a file may hold {max_bytes / 10**6:g} MB at most")
    data = path.read_bytes()
    detected = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True
    )
    try:
        # chardet finds no encoding for a text that is full of terminal colour codes.
        text = data.decode(detected["encoding"] or "utf-8")
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(path, "this is not a text file in a known encoding; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


def read_prose(path: Path, max_bytes: int = _MAX_TEXT_BYTES) -> str:
    """`read_text`, without the invisible things that come along when text is pasted."""
    return without_invisibles(read_text(path, max_bytes))


def without_invisibles(text: str) -> str:
    """Remove zero-width characters and colour codes, and make non-breaking spaces plain."""
    return _INVISIBLE.sub("", text).replace("\u00a0", " ").replace("\u202f", " ")


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Staged(NamedTuple):
    """Files written under temporary names. The last is an index that describes the others."""

    paths: Sequence[Path]
    temporaries: list[Path]

    def flush(self) -> None:
        """Sync the files to disk, with the permissions of the files that they will replace."""
        for temporary, path in zip(self.temporaries, self.paths, strict=True):
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            # There may be no such file, and some file systems have no permissions.
            with suppress(OSError):
                shutil.copymode(path, temporary)
                if os.name == "posix":
                    os.chown(temporary, -1, path.stat().st_gid)

    def put_in_place(self) -> None:
        """Rename the files. The old index goes first, so it never describes the wrong files."""
        if len(self.paths) > 1:
            self.paths[-1].unlink(missing_ok=True)
        for temporary, path in zip(self.temporaries, self.paths, strict=True):
            temporary.replace(path)


@contextmanager
def staging(paths: Sequence[Path]) -> Iterator[Staged]:
    """Yield temporary names for `paths`. Files not put in place are deleted afterwards."""
    temporaries = [
        path.with_name(f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}{path.suffix}") for path in paths
    ]
    for folder in {path.parent for path in paths}:
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield Staged(paths, temporaries)
    finally:
        for temporary in temporaries:
            temporary.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds.

    This is for internal files, such as the cache. Results for the user go through `outputs`.
    """
    with staging([path]) as staged:
        yield staged.temporaries[0]
        staged.flush()
        staged.put_in_place()


def write_bytes(path: Path, data: bytes) -> None:
    """Write `path` whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Write `path` as UTF-8, whole or not at all."""
    write_bytes(path, text.encode("utf-8"))


def files_below(root: Path) -> list[Path]:
    """All files below `root`, sorted by name within each folder, without hidden ones."""
    files, seen = [], set()
    # Large features are often linked in from another disk; `seen` stops a link's loop.
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith((".", "__MACOSX"))
        )
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    return files


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key that sorts `step9` before `step10`, whatever the case and the separators."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part.strip(" _-") for index, part in enumerate(parts)], name
