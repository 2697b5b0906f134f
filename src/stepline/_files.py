"""Reading users' files as they were saved, and writing without ever leaving half a file."""

import codecs
import hashlib
import logging
import os
import re
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TypeAlias

from stepline.errors import InputError

_logger = logging.getLogger(__name__)

StrPath: TypeAlias = str | os.PathLike[str]

_MAX_TEXT_BYTES = 50_000_000
# UTF-32 comes before UTF-16, because its little-endian mark starts with the same two bytes.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Byte order marks, zero-width spaces and terminal colour codes.
_INVISIBLE = re.compile(r"[\ufeff\u200b]|\x1b\[[\d;]*m")
_LEGACY_ENCODINGS = ["cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gbk", "cp949"]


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
    require_file(path)
    if path.stat().st_size > max_bytes:
        raise InputError(path, f"such a file may hold {max_bytes / 10**6:g} MB at most")
    try:
        text = _decode(path.read_bytes())
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(path, "this is not a text file in a known encoding; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


def read_prose(path: Path, max_bytes: int = _MAX_TEXT_BYTES) -> str:
    """`read_text`, without the invisible things that come along when text is pasted."""
    return without_invisibles(read_text(path, max_bytes))


def without_invisibles(text: str) -> str:
    """No zero-width characters or colour codes, and only plain spaces."""
    return _INVISIBLE.sub("", text).replace("\u00a0", " ").replace("\u202f", " ")


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    # UTF-16 without a mark: digits, spaces and line ends have a zero on one side.
    zeros_before, zeros_after = data[0::2].count(0), data[1::2].count(0)
    if abs(zeros_before - zeros_after) > len(data) / 20:
        return data.decode("utf-16-be" if zeros_before > zeros_after else "utf-16-le")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return _decode_legacy(data)


def _decode_legacy(data: bytes) -> str:
    # Detectors mistake short Western texts, which their few accents give away, for other pages.
    if sum(byte > 127 for byte in data) < len(data) / 5:
        return data.decode("cp1252")
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_LEGACY_ENCODINGS).best()
    return data.decode("cp1252") if match is None else str(match)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    with replacing_together([path]) as [temporary]:
        yield temporary


@contextmanager
def replacing_together(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """`replacing` for files of which the last describes the others. All are whole first."""
    temporaries = [path.with_name(f".{uuid.uuid4().hex}{path.suffix}") for path in paths]
    for folder in {path.parent for path in paths}:
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield temporaries
        for temporary in temporaries:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        if len(paths) > 1:
            paths[-1].unlink(missing_ok=True)
        for temporary, path in zip(temporaries, paths, strict=True):
            temporary.replace(path)
    finally:
        for temporary in temporaries:
            temporary.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    """Write `path` whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Write `path` as UTF-8, whole or not at all."""
    write_bytes(path, text.encode("utf-8"))


def is_kept_earlier(path: Path) -> bool:
    """Whether `write_keeping_earlier` made this file."""
    return re.search(r"-earlier-\d+$", path.stem) is not None


def write_keeping_earlier(path: Path, text: str) -> None:
    """Write a file that people edit. An earlier one with other content is kept beside it."""
    if path.exists() and (earlier := path.read_bytes()) != text.encode("utf-8"):
        names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
        backup = next(name for name in names if not name.exists())
        write_bytes(backup, earlier)
        _logger.warning("%s: kept the earlier, different file as %s", path, backup.name)
    write_text(path, text)


def files_below(root: Path) -> list[Path]:
    """In the order of their names, without hidden ones."""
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
