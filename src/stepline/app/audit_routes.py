"""The time study of one manual's results, as they are at the moment."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

import stepline
from stepline.app.contents import id_of
from stepline.app.inner_pages import problem_page
from stepline.errors import InputError
from stepline.export.time_study import audit_page
from stepline.viewer.playback import Playback
from stepline.viewer.serving import CONTENT_POLICY, get

_DOWNLOADS = {"audit.xlsx": "Download the workbook", "audit.csv": "Download as CSV"}


class AuditRoutes:
    """A download writes the audit's files into `output`, as `stepline audit` does."""

    def __init__(self, results: Sequence[Path], output: Path, review_url: str) -> None:
        self._results, self._output, self._review_url = results, output, review_url
        self._videos: dict[str, Path] = {}

    def routes(self) -> list[Route]:
        return [
            get("/", self._page),
            get("/files/{name}", self._download),
            *Playback(self._videos.get).routes(),
        ]

    def _page(self) -> Response:
        try:
            audit = stepline.audit(self._results)
        except InputError as error:
            return problem_page(error)
        links = [("All results", "../../")]
        if any(cycle.result is stepline.Result.REVIEW for cycle in audit.cycles):
            links.append(("Review the unsure steps", self._review_url))
        links += [(label, f"files/{name}") for name, label in _DOWNLOADS.items()]
        page = audit_page(audit, self._url_of, links).encode(errors="replace")
        return HTMLResponse(page, headers={"content-security-policy": _policy_for(page)})

    def _url_of(self, video: Path) -> str:
        self._videos[id_of(video)] = video
        return f"videos/{id_of(video)}"

    def _download(self, name: str) -> Response:
        if name not in _DOWNLOADS:
            raise HTTPException(404)
        stepline.write_audit(stepline.audit(self._results), self._output)
        return FileResponse(self._output / name, filename=name)


def _policy_for(page: bytes) -> str:
    """The page holds its styles and its script, since it is made to open from disk."""
    [script] = re.findall(rb'<script type="module">(.*?)</script>', page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script).digest()).decode()
    return f"{CONTENT_POLICY}; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
