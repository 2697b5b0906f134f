"""The one rule for outputs: replace only what stepline wrote and nobody has changed.

Any other file in an output's place is kept as `NAME-earlier-N`. To tell the two apart, each folder
of outputs has a hidden record of their hashes. Without the record, everything is kept.
"""

import json
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from stepline._support.files import file_digest, staging, write_text

_logger = logging.getLogger(__name__)

RECORD_FILE_NAME = ".stepline-written.json"

_FORMAT = "stepline.written/1"


@contextmanager
def writing(path: Path, tell: Callable[[str], None] = _logger.warning) -> Iterator[Path]:
    """Yield a temporary path that becomes the output `path` if the block succeeds.

    `tell` is called with a message if an existing file had to be renamed.
    """
    with writing_together([path], tell) as [temporary]:
        yield temporary


@contextmanager
def writing_together(
    paths: Sequence[Path], tell: Callable[[str], None] = _logger.warning
) -> Iterator[list[Path]]:
    """`writing` for files of one folder, of which the last describes the others."""
    with staging(paths) as staged:
        yield staged.temporaries
        staged.flush()
        folder = paths[0].parent
        record, in_the_way = _read_record(folder), []
        for path, temporary in zip(paths, staged.temporaries, strict=True):
            digests = [file_digest(temporary)]
            if path.is_file() and (present := file_digest(path)) not in digests:
                if present in record.get(path.name, ()):
                    # Keep the old hash too, in case the run stops before the new file is in place.
                    digests.append(present)
                else:
                    in_the_way.append(path)
            record[path.name] = digests
        write_text(folder / RECORD_FILE_NAME, json.dumps({"format": _FORMAT, "sha256": record}))
        for path in in_the_way:
            kept = path.rename(earlier_path(path))
            tell(f"{path} was changed or is not stepline's, so it is kept as {kept.name}.")
        staged.put_in_place()


def write_output(path: Path, content: str | bytes) -> None:
    """`writing` for bytes, or for a text as UTF-8."""
    with writing(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def is_as_written(path: Path) -> bool:
    """Whether stepline wrote this file, and nobody has changed it."""
    digests = _read_record(path.parent).get(path.name)
    return digests is not None and path.is_file() and file_digest(path) in digests


def recorded_files(folder: Path) -> list[Path]:
    """Where stepline has written in this folder. The files may have changed or gone since."""
    return [folder / name for name in _read_record(folder)]


def earlier_path(path: Path) -> Path:
    """The first unused `NAME-earlier-N` for a file that must be moved aside."""
    names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
    return next(name for name in names if not name.exists() and not name.is_symlink())


def is_kept_earlier(path: Path) -> bool:
    """Whether `earlier_path` gave this file its name."""
    return re.search(r"-earlier-\d+$", path.stem) is not None


def _read_record(folder: Path) -> dict[str, list[str]]:
    """The hashes that each file may have, by its name."""
    try:
        document = json.loads((folder / RECORD_FILE_NAME).read_bytes())
        digests = document["sha256"] if document["format"] == _FORMAT else {}
        return {name: list(known) for name, known in digests.items() if Path(name).name == name}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
