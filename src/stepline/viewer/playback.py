"""Serving a video, or a cached copy of one that the browser cannot play."""

import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from stepline._support.cache import Cache
from stepline._support.outputs import writing
from stepline._support.progress import showing_progress
from stepline.errors import SteplineError
from stepline.media.containers import open_media, origin_seconds
from stepline.media.scan import scan_video
from stepline.media.transcoding import PREVIEWS, transcode
from stepline.media.video import check_video
from stepline.viewer.serving import get, post

# Part of a copy's name: raise it when copies are encoded differently.
_VERSION = 2
_MAX_ORIGIN_SECONDS = 0.05


@dataclass
class _Preview:
    path: Path
    done_share: float = 0.0
    error: str | None = None


class Playback:
    """The routes that serve videos. `find` gives the file for a name in a URL, or None."""

    def __init__(self, find: Callable[[str], Path | None]) -> None:
        self._find, self._cache, self._lock = find, Cache.open(), threading.Lock()
        self._previews: dict[tuple[Path, str], _Preview] = {}

    def routes(self) -> list[Route]:
        """A POST starts making a playable copy, and returns its progress."""
        copy = "/videos/{name}/{kind}"
        return [
            get("/videos/{name}", self._original),
            get(copy, self._copy),
            post(copy, self._progress),
        ]

    def _video(self, name: str) -> Path:
        if (path := self._find(name)) is None:
            raise HTTPException(404)
        # A timeline from elsewhere may name any file as its video.
        check_video(path)
        return path

    def _original(self, name: str) -> Response:
        path = self._video(name)
        with open_media(path) as media:
            # Browsers differ on where the clock of such a file begins.
            if abs(origin_seconds(media)) > _MAX_ORIGIN_SECONDS:
                return Response(b"This video plays through a copy.", media_type="text/plain")
        return FileResponse(
            path,
            media_type="video/webm" if path.suffix.lower() in (".webm", ".mkv") else "video/mp4",
        )

    def _copy(self, name: str, kind: str) -> Response:
        preview = self._previews.get((self._video(name), kind))
        if preview is None or not preview.path.exists():
            raise HTTPException(404)
        return FileResponse(preview.path, media_type=f"video/{kind}")

    def _progress(self, _: object, name: str, kind: str) -> dict[str, Any]:
        if kind not in PREVIEWS:
            raise HTTPException(404)
        video = self._video(name)
        with self._lock:
            if (preview := self._previews.get((video, kind))) is None:
                folder = self._cache.folder or Path(tempfile.gettempdir(), "stepline")
                path = folder / "previews" / f"{self._cache.digest(video)}-{_VERSION}.{kind}"
                preview = self._previews[video, kind] = _Preview(path)
                if not path.exists():
                    threading.Thread(
                        target=self._make, args=(video, kind, preview), daemon=True
                    ).start()
        if preview.error:
            del self._previews[video, kind]
            raise SteplineError(preview.error)
        return {"ready": preview.path.exists(), "share": preview.done_share}

    def _make(self, video: Path, kind: str, preview: _Preview) -> None:
        try:
            with showing_progress(False), writing(preview.path) as temporary:
                scanned = scan_video(video, self._cache)
                seconds = scanned.changes.duration_seconds

                def report(done: float) -> None:
                    preview.done_share = done / seconds

                transcode(scanned, temporary, (0, seconds), PREVIEWS[kind], report)
        except (SteplineError, OSError, av.FFmpegError) as error:
            preview.error = f"No copy could be made for this browser: {error}"
