"""Mending a manual's steps while its video is being read, and just after.

The edits are the viewer's, made to the timeline in the job's folder. Aligning carries them over.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from stepline.app.job_queue import JobQueue, QueuedJob
from stepline.errors import InputError
from stepline.timeline import TIMELINE_FILE_NAME
from stepline.viewer.document import Document, Edit
from stepline.viewer.serving import StaleError, get, post
from stepline.viewer.step_pictures import step_picture

_EDITS: TypeAdapter[Edit] = TypeAdapter(Edit)


class _Mend(BaseModel):
    """A step is named by its `key`, since the worker may have saved since the page looked."""

    do: Literal["rename", "merge", "drop", "cut", "undo"]
    key: str | None = None
    text: str | None = None
    rest: str | None = None


def has_steps(queued: QueuedJob) -> bool:
    """Whether the job has read a manual that was uploaded with it."""
    return bool(queued.job.manual) and (queued.folder / TIMELINE_FILE_NAME).is_file()


class MendingRoutes:
    """They follow a job's folder when it gets its visible name."""

    def __init__(self, queue: JobQueue) -> None:
        self._queue = queue
        self._documents: dict[str, Document] = {}

    def routes(self) -> list[Route]:
        steps = "/api/jobs/{name}/steps"
        return [
            get(steps, self._steps),
            post(steps, self._mend),
            get(steps + "/{number:int}", self._picture),
        ]

    @contextmanager
    def _opened(self, name: str) -> Iterator[Document]:
        with (queued := self._queue.find(name)).lock:
            if not has_steps(queued):
                raise HTTPException(404, "This job has no steps to mend.")
            file = queued.folder / TIMELINE_FILE_NAME
            if name not in self._documents or self._documents[name].path != file:
                present = {one.id for one in self._queue.jobs()}
                kept = {key: one for key, one in self._documents.items() if key in present}
                self._documents = kept | {name: Document(file)}
            self._documents[name].refresh()
            yield self._documents[name]

    def _steps(self, name: str) -> dict[str, Any]:
        with self._opened(name) as document:
            steps = [
                step.model_dump(include={"number", "text", "label", "section"})
                | {"key": key, "picture": step.image and step.image.name}
                for step, key in zip(document.timeline, document.keys, strict=True)
            ]
            return {"steps": steps, "canUndo": bool(document.undos)}

    def _mend(self, body: object, name: str) -> dict[str, Any]:
        mend = _Mend.model_validate(body)
        with self._opened(name) as document:
            # The worker saves once or twice, and may do so just now.
            while True:
                with suppress(StaleError):
                    document.edit(_edit_for(mend, document), document.revision)
                    break
        return self._steps(name)

    def _picture(self, name: str, number: int) -> Response:
        with self._opened(name) as document:
            return step_picture(document.timeline, number, "large")


def _edit_for(mend: _Mend, document: Document) -> Edit:
    fields = mend.model_dump(exclude={"key"}, exclude_none=True)
    if mend.do != "undo":
        if mend.key not in document.keys:
            raise InputError("That step", "it has been merged or dropped meanwhile")
        fields["step"] = document.keys.index(mend.key) + 1
    return _EDITS.validate_python(fields)
