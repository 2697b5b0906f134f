"""What the page of one timeline can ask for."""

import base64
import threading
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from stepline._files import replacing
from stepline.export.formats import FORMATS, default_name, export_timeline
from stepline.grounding.decoder import decode
from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.viewer.document import Document, Edit
from stepline.viewer.manual_edits import page_count, render_page
from stepline.viewer.playback import Playback
from stepline.viewer.serving import get, jpeg, post

EXPORTS_FOLDER_NAME = "exports"

_HEAT_BINS = 1200
_PICTURE_PX, _THUMBNAIL_PX = 1100, 160


class _Change(BaseModel):
    revision: str
    edit: Edit


class TimelineRoutes:
    """Files are asked for by step or by format, and never by a path."""

    def __init__(self, path: Path) -> None:
        self._document, self._exporting = Document(path), threading.Lock()
        self._exported: dict[str, list[Path]] = {}
        self._page_count = page_count(self._document.timeline)

    def routes(self) -> list[Route]:
        playback = Playback(
            lambda name: self._document.timeline.video.path if name == "own" else None
        )
        return [
            get("/api/timeline", self._state),
            post("/api/timeline", self._edit),
            get("/api/evidence", self._evidence),
            post("/api/exports/{to}", self._export),
            get("/exports/{to}", self._download),
            get("/steps/{number:int}/{size}", self._picture),
            get("/pages/{number:int}", self._page),
            *playback.routes(),
        ]

    def _state(self) -> dict[str, Any]:
        document = self._document
        with document.lock:
            timeline = document.refresh()
            steps = [
                own.model_dump(mode="json", exclude={"image"})
                | {"number": number, "picture": own.image and f"{zlib.crc32(bytes(own.image)):x}"}
                for number, own in enumerate(timeline.steps, 1)
            ]
            return {
                "revision": document.revision,
                "title": (timeline.video.path or document.path).name,
                "duration": timeline.video.duration,
                "steps": steps,
                "suggestedPin": timeline.suggested_pin,
                "mismatch": timeline.mismatch,
                "hasVideo": bool(timeline.video.path and timeline.video.path.is_file()),
                "hasEvidence": document.sights(timeline) is not None,
                "canUndo": bool(document.undos),
                "canRedo": bool(document.redos),
                "pageCount": self._page_count,
                "formats": {
                    name: own.description for name, own in FORMATS.items() if name != "json"
                },
            }

    def _edit(self, body: object) -> dict[str, Any]:
        change = _Change.model_validate(body)
        with self._document.lock:
            self._document.edit(change.edit, change.revision)
            return self._state()

    def _evidence(self) -> list[str]:
        """For each step, a byte for each of evenly spaced moments. Pins have no say in it."""
        if (sights := self._document.sights(self._document.timeline)) is None:
            return []
        edges = sights.cells.edges
        cells = np.searchsorted(edges, (np.arange(_HEAT_BINS) + 0.5) / _HEAT_BINS * edges[-1]) - 1
        heat = (255 * np.sqrt(decode(sights, {}).chances[:, cells])).astype(np.uint8)
        return [base64.b64encode(row.tobytes()).decode() for row in heat]

    def _picture(self, number: int, size: str) -> Response:
        steps = self._document.timeline.steps
        image = steps[number - 1].image if 1 <= number <= len(steps) else None
        if image is None:
            raise HTTPException(404)
        # Decoded and encoded again, so that only what is a picture can leave.
        return jpeg(
            jpeg_bytes(load_picture(image, _THUMBNAIL_PX if size == "small" else _PICTURE_PX))
        )

    def _page(self, number: int) -> Response:
        return jpeg(jpeg_bytes(render_page(self._document.timeline, number)))

    def _export(self, _: object, to: str) -> dict[str, Any]:
        if to not in FORMATS:
            raise HTTPException(404)
        timeline = self._document.refresh()
        path = self._document.folder / EXPORTS_FOLDER_NAME / default_name(timeline, to)
        with self._exporting:
            self._exported[to], notes = export_timeline(timeline, to, path)
        return {"path": str(path), "notes": notes}

    def _download(self, to: str) -> Response:
        if not (paths := self._exported.get(to)):
            raise HTTPException(404)
        if len(paths) == 1:
            return FileResponse(
                paths[0], filename=paths[0].name, media_type="application/octet-stream"
            )
        folder = self._document.folder / EXPORTS_FOLDER_NAME
        with (
            replacing(archive := folder / f".{to}.zip") as temporary,
            zipfile.ZipFile(temporary, "w") as file,
        ):
            for path in paths:
                file.write(path, path.relative_to(folder))
        name = Path(default_name(self._document.timeline, to)).stem
        return FileResponse(
            archive, filename=f"{name}.zip", background=BackgroundTask(archive.unlink)
        )
