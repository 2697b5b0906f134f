"""Exporting from the page, and downloading what was exported."""

import threading
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from stepline._support.files import replacing
from stepline.errors import InputError
from stepline.export.chapters import unchecked_numbers
from stepline.export.formats import FORMATS, default_name, export_timeline
from stepline.timeline.step_words import short_title
from stepline.viewer.document import Document
from stepline.viewer.serving import get, post

EXPORTS_FOLDER_NAME = "exports"


class _Export(NamedTuple):
    """`path` is the file or folder that was asked for, and `files` are all that were written."""

    revision: str
    path: Path
    files: list[Path]
    notes: list[str]


class ExportRoutes:
    """A download is always of the timeline as it is now."""

    def __init__(self, document: Document) -> None:
        self._document, self._folder = document, document.folder / EXPORTS_FOLDER_NAME
        self._lock = threading.Lock()
        self._exports: dict[str, _Export] = {}

    def routes(self) -> list[Route]:
        return [
            get("/api/unchecked", self._unchecked),
            post("/api/exports/{to}", self._export),
            get("/exports/{to}", self._download),
        ]

    def _unchecked(self) -> list[dict[str, Any]]:
        """The steps that are left to check in any cycle, since an export holds every cycle."""
        with self._document.lock:
            timeline = self._document.refresh()
        return [
            {"number": number, "title": short_title(timeline.steps[number - 1])}
            for number in unchecked_numbers(timeline)
        ]

    def _export(self, _: object, to: str) -> dict[str, Any]:
        if to not in FORMATS:
            raise HTTPException(404)
        export = self._current(to, reuses=False)
        return {"revision": export.revision, "path": str(export.path), "notes": export.notes}

    def _download(self, to: str) -> Response:
        if to not in self._exports or not (export := self._current(to, reuses=True)).files:
            raise HTTPException(404)
        if len(export.files) == 1:
            [file] = export.files
            return FileResponse(file, filename=file.name, media_type="application/octet-stream")
        with (
            replacing(archive := self._folder / f".{to}.zip") as temporary,
            zipfile.ZipFile(temporary, "w") as zipped,
        ):
            for file in export.files:
                zipped.write(file, file.relative_to(self._folder))
        return FileResponse(
            archive, filename=f"{export.path.stem}.zip", background=BackgroundTask(archive.unlink)
        )

    def _current(self, to: str, reuses: bool) -> _Export:
        with self._lock:
            with self._document.lock:
                timeline, revision = self._document.refresh(), self._document.revision
            if not (reuses and self._exports[to].revision == revision):
                path = self._folder / default_name(timeline, to)
                try:
                    exported = export_timeline(timeline, to, path)
                except InputError as error:
                    # A timeline that is not given by its path has no name of its own.
                    source = FORMATS[to].description if error.source == "timeline" else error.source
                    raise InputError(source, error.cause) from error
                self._exports[to] = _Export(revision, path, *exported)
            return self._exports[to]
