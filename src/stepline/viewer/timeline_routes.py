"""What the page of one timeline can ask for."""

import base64
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from stepline.alignment.inference import decode
from stepline.export.formats import FORMATS
from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.timeline import AlignedStep, Timeline
from stepline.viewer.document import Document, Edit
from stepline.viewer.export_routes import ExportRoutes
from stepline.viewer.manual_edits import boxes_of, page_count, render_page
from stepline.viewer.playback import Playback
from stepline.viewer.serving import get, jpeg, post

_HEAT_BINS = 1200
_PICTURE_PX, _THUMBNAIL_PX = 1100, 160


class _Change(BaseModel):
    revision: str
    tab: str = Field(default="", max_length=100)
    edit: Edit


class TimelineRoutes:
    """Files are asked for by step or by format, and never by a path."""

    def __init__(self, path: Path) -> None:
        self._document = Document(path)
        self._page_counts: dict[str, int] = {}

    def routes(self) -> list[Route]:
        playback = Playback(
            lambda name: self._document.timeline.video.path if name == "own" else None
        )
        return [
            get("/api/timeline", self._state),
            post("/api/timeline", self._edit),
            get("/api/evidence", self._evidence),
            get("/steps/{number:int}/{size}", self._picture),
            get("/pages/{number:int}", self._page),
            *ExportRoutes(self._document).routes(),
            *playback.routes(),
        ]

    def _state(self) -> dict[str, Any]:
        with self._document.lock:
            return self._described(self._document.refresh())

    def _edit(self, body: object) -> dict[str, Any]:
        change = _Change.model_validate(body)
        with self._document.lock:
            self._document.edit(change.edit, change.revision, change.tab)
            # The file is not read again: the page expects the result of its edit and no other.
            return self._described(self._document.timeline)

    def _described(self, timeline: Timeline) -> dict[str, Any]:
        document = self._document
        steps = [
            _described_step(step) | {"number": number, "key": key}
            for number, (step, key) in enumerate(zip(timeline.steps, document.keys, strict=True), 1)
        ]
        if (manual_stamp := _stamp(timeline.manual)) not in self._page_counts:
            self._page_counts[manual_stamp] = page_count(timeline)
        return {
            "id": _checksum(bytes(document.path)),
            "revision": document.revision,
            "title": (timeline.video.path or document.path).name,
            "duration": timeline.video.duration,
            "steps": steps,
            "suggestedPin": timeline.suggested_pin,
            "mismatch": timeline.mismatch,
            "videoStamp": _stamp(timeline.video.path),
            "manualStamp": manual_stamp,
            "hasEvidence": document.evidence(timeline) is not None,
            "undoTab": document.undos[-1].tab if document.undos else None,
            "redoTab": document.redos[-1].tab if document.redos else None,
            "pageCount": self._page_counts[manual_stamp],
            "formats": {name: kind.description for name, kind in FORMATS.items() if name != "json"},
        }

    def _evidence(self) -> list[str]:
        """Each step's probability at evenly spaced times, as bytes in Base64. Pins are ignored."""
        if (evidence := self._document.evidence(self._document.timeline)) is None:
            return []
        edges = evidence.bins.edges
        bins = np.searchsorted(edges, (np.arange(_HEAT_BINS) + 0.5) / _HEAT_BINS * edges[-1]) - 1
        heat = (255 * np.sqrt(decode(evidence, {}).probabilities[:, bins])).astype(np.uint8)
        return [base64.b64encode(row.tobytes()).decode() for row in heat]

    def _picture(self, number: int, size: str) -> Response:
        steps = self._document.timeline.steps
        image = steps[number - 1].image if 1 <= number <= len(steps) else None
        if image is None:
            raise HTTPException(404)
        # Decoded and encoded again, so that a file that is not a picture is never served.
        return jpeg(
            jpeg_bytes(load_picture(image, _THUMBNAIL_PX if size == "small" else _PICTURE_PX))
        )

    def _page(self, number: int) -> Response:
        return jpeg(jpeg_bytes(render_page(self._document.timeline, number)))


def _described_step(step: AlignedStep) -> dict[str, Any]:
    return step.model_dump(mode="json", exclude={"image", "box", "further_boxes"}) | {
        "picture": step.image and _checksum(bytes(step.image)),
        "boxes": boxes_of(step),
    }


def _stamp(path: Path | None) -> str:
    """A checksum of a file's path and modification time. Empty if there is no file."""
    if path is None or not path.is_file():
        return ""
    return _checksum(b"%s %d" % (bytes(path), path.stat().st_mtime_ns))


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):x}"
