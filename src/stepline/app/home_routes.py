"""What the home page can ask for, and the pages that it leads to."""

from pathlib import Path
from typing import Any, NamedTuple

from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route

import stepline
from stepline.app.audit_routes import AuditRoutes
from stepline.app.contents import Catalogue, Result, thumbnail, title_of
from stepline.app.inner_pages import InnerPages
from stepline.app.job_queue import JobQueue
from stepline.app.job_routes import JobRoutes
from stepline.app.messages import plain_error
from stepline.media.finding import VIDEO_SUFFIXES
from stepline.media.subtitles import SUBTITLE_SUFFIXES
from stepline.timeline import TIMELINE_FILE_NAME
from stepline.viewer.review_routes import ReviewRoutes
from stepline.viewer.serving import get, jpeg, page_routes
from stepline.viewer.timeline_routes import TimelineRoutes


class _Procedure(NamedTuple):
    """The results of one manual. Its pages are made anew when they are others."""

    id: str
    title: str
    folders: tuple[Path, ...]


class _LibraryState(NamedTuple):
    """Its page is made anew after each video that a job has added."""

    folder: Path
    added_count: int


class HomeRoutes:
    """Results, libraries and jobs are asked for by their ids, and never by a path."""

    def __init__(self, queue: JobQueue) -> None:
        self._queue, self._root, self._catalogue = queue, queue.folder, Catalogue(queue.folder)

    def routes(self) -> list[BaseRoute]:
        return [
            get("/api/contents", self._contents),
            get("/thumbnails/{name}", self._thumbnail),
            *JobRoutes(self._queue, self._catalogue).routes(),
            Mount("/results/{id}", InnerPages(self._timeline_file, _editor)),
            Mount("/reviews/{id}", InnerPages(self._procedure, _review)),
            Mount("/audits/{id}", InnerPages(self._procedure, self._audit)),
            Mount("/libraries/{id}", InnerPages(self._library_state, self._library)),
        ]

    def _contents(self) -> dict[str, Any]:
        contents = self._catalogue.read()
        procedures = [
            {
                "id": name,
                "title": title_of(results.values()),
                "results": [self._described(*pair) for pair in results.items()],
            }
            for name, results in contents.procedures().items()
        ]
        libraries = [
            {"id": name, "name": self._place(folder)} for name, folder in contents.libraries.items()
        ]
        return {
            "title": self._root.name or str(self._root),
            "path": str(self._root),
            "procedures": procedures,
            "libraries": libraries,
            "unreadable": [plain_error(error, self._root / "-") for error in contents.unreadable],
            "isComplete": contents.is_complete,
            "videoSuffixes": sorted(VIDEO_SUFFIXES),
            "subtitleSuffixes": SUBTITLE_SUFFIXES,
        }

    def _described(self, name: str, result: Result) -> dict[str, Any]:
        has_video = result.video is not None and result.video.is_file()
        return result.facts | {
            "id": name,
            "place": self._place(result.folder),
            "hasVideo": has_video,
        }

    def _place(self, folder: Path) -> str:
        return folder.relative_to(self._root).as_posix()

    def _thumbnail(self, name: str) -> Response:
        return jpeg(thumbnail(self._catalogue.result(name).folder))

    def _timeline_file(self, name: str) -> Path:
        return self._catalogue.result(name).folder / TIMELINE_FILE_NAME

    def _procedure(self, name: str) -> _Procedure:
        results = sorted(self._catalogue.procedure(name), key=lambda result: result.folder)
        return _Procedure(name, title_of(results), tuple(result.folder for result in results))

    def _audit(self, procedure: _Procedure) -> list[Route]:
        output = self._root / f"{procedure.folders[0].name}-audit"
        return AuditRoutes(procedure.folders, output, f"../../reviews/{procedure.id}/").routes()

    def _library_state(self, name: str) -> _LibraryState:
        return _LibraryState(self._catalogue.library(name), self._queue.indexed_count)

    def _library(self, state: _LibraryState) -> list[Route]:
        # LanceDB takes a while to import, and the home page does not need it.
        from stepline.viewer.library_routes import LibraryRoutes

        library = stepline.Library(state.folder, progress=False, **self._queue.models.model_dump())
        return [*page_routes("library.html"), *LibraryRoutes(library).routes()]


def _editor(file: Path) -> list[Route]:
    return [*page_routes("editor.html"), *TimelineRoutes(file).routes()]


def _review(procedure: _Procedure) -> list[Route]:
    review = ReviewRoutes(procedure.folders, procedure.title)
    return [*page_routes("review.html"), *review.routes()]
