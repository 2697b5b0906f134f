"""The app's jobs, which run one after another, each in a process of its own."""

import logging
import shutil
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from starlette.exceptions import HTTPException

from stepline.app.jobs import (
    JOB_FILE_NAME,
    JOB_FOLDER_PREFIX,
    Job,
    ModelChoice,
    Options,
    Order,
    Report,
)
from stepline.app.names import free_place
from stepline.errors import InputError

_logger = logging.getLogger(__name__)

_LOCK_FILE_NAME = ".stepline-app.lock"
_KILLED = "The work ended without a result. The computer may have run out of memory."


@dataclass
class QueuedJob:
    """A job with what is known of it only while the app runs.

    Attributes:
        folder: Its hidden one, or the result's once that has its name.
        lock: Held by whoever uses the folder, since it may be renamed or deleted.
    """

    id: str
    job: Job
    folder: Path
    report: Report = field(default_factory=Report)
    process: "subprocess.Popen[str] | None" = None
    lock: threading.RLock = field(default_factory=threading.RLock)

    def change(self, **fields: object) -> None:
        """The job counts as changed even if the disk is too full to store that."""
        self.job = self.job.model_copy(update=fields)
        self.job.save(self.folder)


class JobQueue:
    """A process for each job makes cancelling immediate, and gives its memory back.

    Attributes:
        indexed_count: How many jobs have added to a library since the app started.
    """

    def __init__(self, folder: Path, models: ModelChoice) -> None:
        self.folder, self.models, self.indexed_count = folder, models, 0
        self._jobs: dict[str, QueuedJob] = {}
        self._changed = threading.Condition()
        self._is_closed = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """Work through the stored jobs and the new ones. The one under way at the end stays."""
        try:
            lock = FileLock(self.folder / _LOCK_FILE_NAME).acquire(blocking=False)
        except Timeout:
            cause = "`stepline app` is open on this folder already; use its page, or stop it"
            raise InputError(self.folder, cause) from None
        with lock:
            self._load()
            (runner := threading.Thread(target=self._run_all, daemon=True)).start()
            try:
                yield
            finally:
                with self._changed:
                    self._is_closed = True
                    self._changed.notify()
                    for queued in self._jobs.values():
                        _stop(queued)
                runner.join()

    def jobs(self) -> list[QueuedJob]:
        """The oldest first."""
        with self._changed:
            return sorted(self._jobs.values(), key=lambda queued: queued.job.created)

    def find(self, name: str) -> QueuedJob:
        if (queued := self._jobs.get(name)) is None:
            raise HTTPException(404, "That job has been removed.")
        return queued

    def add(self, job: Job) -> QueuedJob:
        name = uuid.uuid4().hex[:12]
        job.save(folder := self.folder / f"{JOB_FOLDER_PREFIX}{name}")
        with self._changed:
            self._jobs[name] = queued = QueuedJob(name, job, folder)
            self._changed.notify()
        return queued

    def start(self, queued: QueuedJob, options: Options | None = None) -> None:
        """Let a job wait for its turn, after its upload or after it has stopped."""
        with self._changed:
            if queued.job.state != "done" and queued.id in self._jobs:
                queued.change(state="waiting", error=None, options=options or queued.job.options)
                self._changed.notify()

    def cancel(self, queued: QueuedJob) -> None:
        """Its files stay, so that it can be started again."""
        with self._changed:
            if queued.job.state == "waiting":
                _stop(queued)
                queued.change(state="cancelled")

    def remove(self, queued: QueuedJob) -> None:
        """Forget a job. Its uploaded copies are deleted unless they are part of a result."""
        with self._changed:
            _stop(queued)
            if self._jobs.pop(queued.id, None) and queued.job.state != "done":
                with queued.lock:
                    shutil.rmtree(queued.folder)

    def _load(self) -> None:
        for folder in self.folder.glob(f"{JOB_FOLDER_PREFIX}*/"):
            try:
                job = Job.load(folder)
            except InputError as error:
                _logger.warning("%s; this job is passed over", error)
                continue
            if job.state == "uploading":
                shutil.rmtree(folder)
            else:
                name = folder.name.removeprefix(JOB_FOLDER_PREFIX)
                self._jobs[name] = QueuedJob(name, job, folder)

    def _run_all(self) -> None:
        while started := self._start_next():
            queued, process = started
            with process:
                for line in process.stdout or ():
                    # A kill may cut the last line short.
                    if line.endswith("\n"):
                        queued.report = Report.model_validate_json(line)
                process.wait()
            with self._changed:
                # Otherwise it was stopped on purpose.
                if queued.process is process:
                    queued.process = None
                    self._settle(queued, process.returncode)

    def _start_next(self) -> "tuple[QueuedJob, subprocess.Popen[str]] | None":
        """Waits for a job. None when the app closes."""
        with self._changed:
            while not self._is_closed:
                queued = next((one for one in self.jobs() if one.job.state == "waiting"), None)
                if queued is None:
                    self._changed.wait()
                    continue
                password = queued.job.options.password
                order = Order(folder=queued.folder, models=self.models, password=password)
                try:
                    queued.report, queued.process = Report(), _start_worker(order)
                    return queued, queued.process
                except OSError as error:
                    _fail(queued, f"The work could not be started ({error.strerror}).")
        return None

    def _settle(self, queued: QueuedJob, exit_status: int) -> None:
        if exit_status:
            return _fail(queued, queued.report.error or _KILLED)
        self.indexed_count += queued.job.task == "index"
        try:
            with queued.lock:
                if queued.job.video:
                    place = free_place(self.folder, Path(queued.job.video).stem)
                    queued.folder = queued.folder.rename(place)
                    queued.change(state="done")
                else:
                    (queued.folder / JOB_FILE_NAME).unlink()
                    queued.folder.rmdir()
                    queued.job = queued.job.model_copy(update={"state": "done"})
        except OSError as error:
            if queued.job.state != "done":
                _fail(queued, f"The result could not be put in its place ({error.strerror}).")


def _start_worker(order: Order) -> "subprocess.Popen[str]":
    # -P keeps the files of the current folder from being imported. In a session of its own, the
    # worker gets no Ctrl-C, which would look like a failure.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "stepline.app.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )
    print(order.model_dump_json(), file=process.stdin, flush=True)
    return process


def _stop(queued: QueuedJob) -> None:
    if process := queued.process:
        queued.process = None
        process.kill()
        process.wait()


def _fail(queued: QueuedJob, message: str) -> None:
    with suppress(OSError):
        queued.change(state="failed", error=message)
