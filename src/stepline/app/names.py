"""Names from the page, made safe to use inside the app's folder."""

from itertools import count
from pathlib import Path, PurePosixPath

from pathvalidate import sanitize_filename

# File systems allow 255 bytes, and exports add endings to a video's name.
_MAX_STEM_BYTES, _MAX_SUFFIX_BYTES = 160, 12


def safe_name(name: str) -> str:
    """One visible file name that any system accepts, with the same suffix."""
    name = name.encode(errors="replace").decode()
    path = PurePosixPath(sanitize_filename(name, "_", max_len=len(name.encode()) + 1) or "_")
    stem = sanitize_filename(path.stem.lstrip(". "), max_len=_MAX_STEM_BYTES) or "unnamed"
    return stem + sanitize_filename(path.suffix, max_len=_MAX_SUFFIX_BYTES)


def safe_path(name: str) -> PurePosixPath:
    """For a file in a dropped folder, whose name has slashes. It can only lead down."""
    parts = [part for part in name.replace("\\", "/").split("/") if part.strip(". ")]
    return PurePosixPath(*map(safe_name, parts or [""]))


def free_place(folder: Path, name: str) -> Path:
    """`name` in `folder`, or else `name-2` and so on."""
    places = (folder / (f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(place for place in places if not place.exists() and not place.is_symlink())
