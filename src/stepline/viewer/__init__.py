"""The scripts and styles that draw a timeline in a browser."""

from importlib.resources import files


def static_text(name: str) -> str:
    """The content of one of the files in `static/`."""
    return (files(__name__) / "static" / name).read_text(encoding="utf-8")
