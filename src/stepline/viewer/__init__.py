"""The pages that `stepline view` serves."""

from pathlib import Path

from stepline._support.files import require_file
from stepline.errors import InputError
from stepline.timeline import TIMELINE_FILE_NAME
from stepline.viewer.serving import Server

__all__ = ["open_viewer"]


def open_viewer(path: Path, port: int = 0, device: str = "auto") -> Server:
    """A server for a timeline's file, a folder that `align` wrote, or a library."""
    if (path / "library.json").is_file():
        from stepline.library.library import Library
        from stepline.viewer.library_routes import LibraryRoutes

        library = Library(path, device=device, progress=False)
        return Server("library.html", LibraryRoutes(library).routes(), port)
    from stepline.timeline.formats import is_exchange_file
    from stepline.viewer.timeline_routes import TimelineRoutes

    if path.is_dir() and not (path := path / TIMELINE_FILE_NAME).exists():
        raise InputError(path.parent, "this folder is no library, and holds no timeline.json")
    require_file(path)
    if is_exchange_file(path):
        raise InputError(
            path, "the viewer saves timelines; make one with `stepline export FILE --to json`"
        )
    return Server("editor.html", TimelineRoutes(path.resolve()).routes(), port)
