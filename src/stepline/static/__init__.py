"""The pages, scripts and styles of the viewer and of the files that open from disk."""

from pathlib import Path

STATIC_FOLDER = Path(__file__).parent


def inline_text(name: str) -> str:
    """A file's content without its imports, to stand in one page after the files that it needs."""
    lines = (STATIC_FOLDER / name).read_text(encoding="utf-8").splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("import "))
