"""What the page of a library can ask for."""

import base64
import threading
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import Base64Bytes, BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from stepline.errors import InputError
from stepline.library.answers import answer_of
from stepline.library.clues import Sentence
from stepline.library.library import Library
from stepline.library.results import Answer
from stepline.library.routes import routes_of
from stepline.library.storage.entry import Entry
from stepline.library.storage.store import Store
from stepline.library.windows import Leg
from stepline.viewer.playback import Playback
from stepline.viewer.serving import get, jpeg, post


class _StartOrGoal(BaseModel):
    text: str = ""
    picture: Base64Bytes | None = None


class _Question(BaseModel):
    start: _StartOrGoal
    goal: _StartOrGoal


class LibraryRoutes:
    """Videos are asked for by their id. Nothing here changes the library."""

    def __init__(self, library: Library) -> None:
        self._library, self._store, self._asking = library, Store(library.path), threading.Lock()

    def routes(self) -> list[Route]:
        return [
            get("/api/library", self._videos),
            get("/api/library/{name}", self._whole_video),
            post("/api/plan", self._plan),
            get("/covers/{name}", self._cover),
            *Playback(self._path).routes(),
        ]

    def _videos(self) -> dict[str, Any]:
        videos = [
            {"id": video.id, "title": _title(video.path), "duration": video.duration}
            | {"stepCount": video.step_count, "missing": video.missing}
            for video in self._library.videos()
        ]
        return {"title": self._library.path.resolve().name, "videos": videos}

    def _whole_video(self, name: str) -> dict[str, Any]:
        entry = self._entry(name)
        if not entry.takes:
            raise InputError(entry.listing.path.name, "none of its steps was found")
        legs = [Leg(route, 0, len(route.stops)) for route in routes_of(entry)]
        answer = answer_of(legs, cache(self._store.pictures), 1.0)
        # A shift's cycles are no joined videos.
        whole = answer.model_copy(update={"parts": answer.parts[:1], "missing": []})
        return _described_answer(whole, {entry.listing.path: name})

    def _plan(self, body: object) -> list[dict[str, Any]]:
        question = _Question.model_validate(body)
        with self._asking, TemporaryDirectory(prefix="stepline-") as folder:
            start, goal = (_given(side, Path(folder, name)) for name, side in question)
            try:
                answers = self._library.plan(start, goal)
            except InputError as error:
                names = {"start": "From", "--from": "From", "goal": "To", "--to": "To"}
                raise InputError(
                    names.get(Path(error.source).name, error.source), error.cause
                ) from error
        ids = {listing.path: listing.id for listing in self._store.listings()}
        return [
            _described_answer(answer, ids)
            for answer in answers or answers.nearest
            if all(part.video in ids for part in answer.parts)
        ]

    def _cover(self, name: str) -> Response:
        frames = self._store.pictures(self._entry(name).listing.id).takes
        return jpeg(frames[len(frames) // 2] if frames else None)

    def _entry(self, name: str) -> Entry:
        if not (entries := self._store.entries([name] if _is_id(name) else [])):
            raise HTTPException(404)
        return entries[0]

    def _path(self, name: str) -> Path | None:
        return next(
            (listing.path for listing in self._store.listings([name] if _is_id(name) else [])), None
        )


def _title(video: Path) -> str:
    """The video's name with its folder's, because cameras give many files the same name."""
    # The app keeps each result's video in a folder of this name.
    folder = video.parent.parent if video.parent.name == "video" else video.parent
    return video.name if folder.name == video.stem else f"{folder.name}/{video.name}"


def _is_id(name: str) -> bool:
    return name.isascii() and name.isalnum()


def _given(side: _StartOrGoal, path: Path) -> Path | Sentence | None:
    if side.picture is None:
        return Sentence(side.text) if side.text.strip() else None
    path.write_bytes(side.picture)
    return path


def _described_answer(answer: Answer, ids: dict[Path, str]) -> dict[str, Any]:
    steps = [
        step.model_dump(exclude={"video"})
        | {"picture": base64.b64encode(step.manual_picture or step.picture or b"").decode()}
        | {"id": ids[video], "hasMoved": not video.is_file(), "file": video.name}
        for step in answer.steps
        for video in [step.video or answer.video]
    ]
    parts = [
        {"title": _title(part.video), "start": part.start, "end": part.end} for part in answer.parts
    ]
    described = {"steps": steps, "parts": parts, "remarks": answer.remarks}
    return described | {"confidence": answer.confidence, "isNearest": answer.lacks is not None}
