"""Starting, following and stopping jobs from the home page."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from stepline.app.contents import Catalogue, id_of
from stepline.app.job_queue import JobQueue, QueuedJob
from stepline.app.jobs import Job, Options
from stepline.app.manual_files import check_manual
from stepline.app.mending import MendingRoutes, has_steps
from stepline.app.messages import plain_error
from stepline.app.names import safe_name
from stepline.app.uploads import Announcement, Expected, plan_upload, receive, write_pasted_steps
from stepline.errors import InputError
from stepline.media.video import check_video
from stepline.viewer.serving import get, post


class _WorkOnResults(BaseModel):
    """A library is given by its id, or by the name of a new one."""

    task: Literal["realign", "index"]
    results: list[str] = Field(min_length=1)
    example: str | None = None
    library: str | None = None
    new_library: str = Field(default="", max_length=1000)


class _Retry(BaseModel):
    """Without `options`, the job keeps its own."""

    options: Options | None = None


class JobRoutes:
    """An upload that breaks off, or that brings no video, leaves nothing behind."""

    def __init__(self, queue: JobQueue, catalogue: Catalogue) -> None:
        self._queue, self._catalogue, self._root = queue, catalogue, queue.folder
        # By job and by number, the files that are still to come.
        self._expected: dict[str, dict[int, Expected]] = {}

    def routes(self) -> list[Route]:
        actions = {"cancel": self._queue.cancel, "remove": self._remove}
        return [
            get("/api/jobs", self._jobs),
            post("/api/jobs", self._work_on_results),
            post("/api/uploads", self._announce),
            post("/api/jobs/{name}/retry", self._retry),
            Route("/api/uploads/{name}/{number:int}", self._receive, methods=["PUT"]),
            *(
                post(f"/api/jobs/{{name}}/{verb}", partial(self._act, action))
                for verb, action in actions.items()
            ),
            *MendingRoutes(self._queue).routes(),
        ]

    def _jobs(self) -> list[dict[str, Any]]:
        return [self._described(queued) for queued in self._queue.jobs()]

    def _described(self, queued: QueuedJob) -> dict[str, Any]:
        job, report = queued.job, queued.report
        result = self._root / job.result if job.result else queued.folder
        return {
            "id": queued.id,
            "name": job.name,
            "task": job.task,
            "state": "running" if queued.process else job.state,
            "activity": report.activity,
            "doneShare": report.done_share,
            "leftSeconds": report.left_seconds,
            "preview": report.preview if queued.process else None,
            "notes": report.notes,
            "error": job.error,
            "options": job.options.model_dump() if job.manual else None,
            "hasSteps": has_steps(queued),
            "example": job.example and (self._root / job.example).name,
            "libraryName": job.library,
            "library": job.library and id_of(self._root / job.library),
            "result": id_of(result),
        }

    def _act(
        self, action: Callable[[QueuedJob], None], _: object, name: str
    ) -> list[dict[str, Any]]:
        action(self._queue.find(name))
        return self._jobs()

    def _retry(self, body: object, name: str) -> list[dict[str, Any]]:
        queued, options = self._queue.find(name), _Retry.model_validate(body).options
        if queued.job.state in ("failed", "cancelled"):
            self._queue.start(queued, options)
        return self._jobs()

    def _remove(self, queued: QueuedJob) -> None:
        self._expected.pop(queued.id, None)
        self._queue.remove(queued)

    def _work_on_results(self, body: object) -> list[dict[str, Any]]:
        work = _WorkOnResults.model_validate(body)
        library = self._library(work) if work.task == "index" else None
        example = work.example and self._result_name(work.example)
        jobs = [
            Job(
                task=work.task,
                name=self._catalogue.result(name).facts["name"],
                created=time.time(),
                result=self._result_name(name),
                example=example,
                library=library,
            )
            for name in work.results
        ]
        for job in jobs:
            self._queue.add(job)
        return self._jobs()

    def _library(self, work: _WorkOnResults) -> str:
        if work.library:
            return self._relative(self._catalogue.library(work.library))
        if not work.new_library.strip():
            raise InputError("Library", "type a name for the new one")
        folder = self._root / safe_name(work.new_library)
        is_taken = folder.exists() or folder.is_symlink()
        if is_taken and folder not in self._catalogue.read().libraries.values():
            raise InputError(folder.name, "something else has this name; choose another")
        return folder.name

    def _result_name(self, name: str) -> str:
        return self._relative(self._catalogue.result(name).folder)

    def _relative(self, folder: Path) -> str:
        return folder.relative_to(self._root).as_posix()

    def _announce(self, body: object) -> dict[str, str]:
        told = Announcement.model_validate(body)
        job, expected = plan_upload(
            told, told.example and self._result_name(told.example), self._root
        )
        queued = self._queue.add(job)
        self._expected[queued.id] = dict(enumerate(expected))
        write_pasted_steps(told, job, queued.folder)
        return {"id": queued.id}

    async def _receive(self, request: Request) -> Response:
        """The files come in their order. After the last, the job starts."""
        queued, number = (
            self._queue.find(request.path_params["name"]),
            request.path_params["number"],
        )
        coming = self._expected.get(queued.id, {})
        if number != min(coming, default=None):
            raise HTTPException(409, "That file is not the next one of this upload.")
        try:
            await receive(request, coming[number], queued.folder)
            del coming[number]
            if not coming:
                await run_in_threadpool(self._start_uploaded, queued)
        except (ClientDisconnect, InputError, OSError) as error:
            await run_in_threadpool(self._remove, queued)
            return PlainTextResponse(plain_error(error, queued.folder), 400)
        return Response(status_code=204)

    def _start_uploaded(self, queued: QueuedJob) -> None:
        self._expected.pop(queued.id, None)
        check_video(queued.folder / str(queued.job.video))
        if queued.job.manual:
            check_manual(queued.folder / queued.job.manual)
        self._queue.start(queued)
