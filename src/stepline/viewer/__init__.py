"""The pages that `stepline view` serves."""

from pathlib import Path

from stepline._support.files import require_file
from stepline.errors import InputError
from stepline.timeline import TIMELINE_FILE_NAME
from stepline.timeline.finding import is_folder_of_results
from stepline.viewer.serving import Server

__all__ = ["open_viewer"]


def open_viewer(path: Path, port: int = 0, device: str = "auto", review: bool = False) -> Server:
    """A server for a timeline's file, a folder that `align` wrote, or a library.

    For a folder of results, or with `review`, its page goes through the unsure steps.
    """
    if (path / "library.json").is_file():
        from stepline.library.library import Library
        from stepline.viewer.library_routes import LibraryRoutes

        library = Library(path, device=device, progress=False)
        return Server("library.html", LibraryRoutes(library).routes(), port)
    from stepline.timeline.formats import is_exchange_file
    from stepline.viewer.review_routes import ReviewRoutes
    from stepline.viewer.timeline_routes import TimelineRoutes

    if not is_folder_of_results(path):
        require_file(file := path / TIMELINE_FILE_NAME if path.is_dir() else path)
        if is_exchange_file(file):
            raise InputError(
                file, "the viewer saves timelines; make one with `stepline export FILE --to json`"
            )
        if not review:
            return Server("editor.html", TimelineRoutes(file.resolve()).routes(), port)
    return Server("review.html", ReviewRoutes([path], path.resolve().name).routes(), port)
