"""What the page of one timeline can ask for."""

import base64
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from starlette.responses import Response
from starlette.routing import Route

from stepline._support.cache import Cache
from stepline.alignment.inference import decode
from stepline.alignment.spoken import known_sentences
from stepline.export.formats import FORMATS
from stepline.manual.core import front_matter
from stepline.media.pictures import jpeg_bytes
from stepline.timeline import AlignedStep, Status, Timeline
from stepline.timeline.cycles import is_in_doubt, split_cycles, surroundings
from stepline.timeline.edits import has_unconfirmed_edges, is_unchecked
from stepline.timeline.steps import open_ends
from stepline.viewer.document import Document, Edit
from stepline.viewer.export_routes import ExportRoutes
from stepline.viewer.manual_edits import boxes_of, page_count, render_page
from stepline.viewer.marking import Marking
from stepline.viewer.playback import Playback
from stepline.viewer.serving import get, jpeg, post
from stepline.viewer.step_pictures import step_picture

_HEAT_BINS = 1200


class _Change(BaseModel):
    revision: str
    tab: str = Field(default="", max_length=100)
    cycle: int = 1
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
            get("/api/timeline/{cycle:int}", self._state),
            get("/api/evidence", self._evidence),
            get("/api/evidence/{cycle:int}", self._evidence),
            get("/api/transcript", self._transcript),
            get("/steps/{number:int}/{size}", self._picture),
            get("/pages/{number:int}", self._page),
            *ExportRoutes(self._document).routes(),
            *playback.routes(),
        ]

    def _state(self, cycle: int = 1) -> dict[str, Any]:
        with self._document.lock:
            return self._described(self._document.refresh(), cycle)

    def _edit(self, body: object) -> dict[str, Any]:
        change = _Change.model_validate(body)
        with self._document.lock:
            self._document.edit(change.edit, change.revision, change.tab, change.cycle)
            # The file is not read again: the page expects the result of its edit and no other.
            return self._described(self._document.timeline, change.cycle)

    def _described(self, whole: Timeline, cycle: int) -> dict[str, Any]:
        """The page shows one cycle at a time. The one that it asks for may have gone."""
        document, parts = self._document, split_cycles(whole)
        timeline = parts[(cycle := min(max(cycle, 1), len(parts))) - 1]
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
            "frontMatter": front_matter(whole),
            "duration": timeline.video.duration,
            "steps": steps,
            "cycle": cycle,
            "cycles": [
                dict(part.cycles[0]) | {"isUnsure": any(map(_is_unsure, part))} for part in parts
            ],
            "marking": document.marking and _described_marking(document.marking, document.keys),
            "shown": surroundings(whole, cycle),
            "suggestedPin": timeline.suggested_pin,
            "mismatch": timeline.mismatch,
            "isDraft": whole.drafted,
            "videoStamp": _stamp(timeline.video.path),
            "manualStamp": manual_stamp,
            "hasEvidence": document.evidence(timeline) is not None,
            "undoTab": document.undos[-1].tab if document.undos else None,
            "redoTab": document.redos[-1].tab if document.redos else None,
            "pageCount": self._page_counts[manual_stamp],
            "formats": {name: kind.description for name, kind in FORMATS.items() if name != "json"},
        }

    def _evidence(self, cycle: int = 1) -> list[str]:
        """Each step's probability at evenly spaced times, as bytes in Base64. Pins are ignored."""
        timeline = self._document.timeline
        if (evidence := self._document.evidence(timeline)) is None or not 1 <= cycle <= len(
            timeline.cycles
        ):
            return []
        times = np.linspace(*surroundings(timeline, cycle), 2 * _HEAT_BINS + 1)[1::2]
        bins = np.searchsorted(evidence.bins.edges[1:-1], times)
        decoding = decode(evidence, {}, cycles=[timeline.cycles[cycle - 1]])
        heat = (255 * np.sqrt(decoding.probabilities[:, bins])).astype(np.uint8)
        return [base64.b64encode(row.tobytes()).decode() for row in heat]

    def _transcript(self) -> list[dict[str, Any]]:
        sentences = known_sentences(self._document.timeline.video, Cache.open())
        return [sentence._asdict() for sentence in sentences]

    def _picture(self, number: int, size: str) -> Response:
        return step_picture(self._document.timeline, number, size)

    def _page(self, number: int) -> Response:
        return jpeg(jpeg_bytes(render_page(self._document.timeline, number)))


def _described_step(step: AlignedStep) -> dict[str, Any]:
    return step.model_dump(
        mode="json", exclude={"image", "more_images", "box", "further_boxes"}
    ) | {
        "picture": step.image and _checksum(b"\0".join(map(bytes, step.images))),
        "boxes": boxes_of(step),
        "status": Status.UNCERTAIN if step.spans and is_in_doubt(step) else step.status,
        "isUnchecked": is_unchecked(step),
        "openEnds": open_ends(step),
    }


def _is_unsure(step: AlignedStep) -> bool:
    return is_in_doubt(step) or has_unconfirmed_edges(step)


def _described_marking(marking: Marking, keys: list[str]) -> dict[str, Any]:
    """Without the steps that were dropped or merged since the last mark."""
    return {
        "name": marking.name,
        "cycle": marking.cycle,
        "waiting": [key for key in marking.waiting if key in keys],
        "running": marking.running if marking.running in keys else None,
        "since": marking.since_seconds,
    }


def _stamp(path: Path | None) -> str:
    """A checksum of a file's path and modification time. Empty if there is no file."""
    if path is None or not path.is_file():
        return ""
    return _checksum(b"%s %d" % (bytes(path), path.stat().st_mtime_ns))


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):x}"
