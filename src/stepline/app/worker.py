"""The process that does one job. It reads an `Order`, and writes a line for each `Report`."""

import logging
import os
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

from stepline._support.process import speed_up
from stepline._support.progress import send_progress_to
from stepline.app.forecast import Forecast, Workload
from stepline.app.jobs import Job, Order, Report
from stepline.app.messages import plain_error, plain_message
from stepline.app.tasks import Task
from stepline.errors import SteplineError
from stepline.timeline import Timeline

_REPORT_INTERVAL_SECONDS = 0.5
# It only says that the timeline which is being replaced has been kept.
_UNSHOWN_LOGGER = "stepline.export.results"


class _Reporter(logging.Handler):
    """Gathers progress and warnings, from any thread."""

    def __init__(self, stream: TextIO, folder: Path) -> None:
        super().__init__(logging.WARNING)
        self._stream, self._folder, self._lock = stream, folder, threading.RLock()
        self._report, self._forecast = Report(), Forecast()

    def emit(self, record: logging.LogRecord) -> None:
        note = plain_message(record.getMessage(), self._folder)
        with self._lock:
            if record.name != _UNSHOWN_LOGGER and note not in self._report.notes:
                self._report.notes.append(note)

    def expect(self, workload: Workload) -> None:
        with self._lock:
            self._forecast.expect(workload, time.monotonic())

    def show(self, timeline: Timeline) -> None:
        shown: dict[str, Any] = {
            "number": True,
            "text": True,
            "status": True,
            "spans": {0: {"start", "end"}},
        }
        steps = [step.model_dump(mode="json", include=shown) for step in timeline]
        with self._lock:
            self._report.preview = {"duration": timeline.video.duration, "steps": steps}

    def note(self, description: str, done_share: float) -> None:
        with self._lock:
            self._forecast.note(description, done_share, time.monotonic())

    def send(self, error: str | None = None) -> None:
        with self._lock:
            report, forecast, now = self._report, self._forecast, time.monotonic()
            report.error = error or report.error
            report.activity, report.done_share = forecast.activity, forecast.done_share(now)
            report.left_seconds = forecast.left_seconds(now)
            print(report.model_dump_json(), file=self._stream, flush=True)

    def keep_sending(self) -> None:
        while True:
            time.sleep(_REPORT_INTERVAL_SECONDS)
            self.send()


def _end_with_the_app() -> None:
    """The app holds the other end of standard input, which closes even if it is killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    """Exits with 0 if the job is done."""
    speed_up()
    order = Order.model_validate_json(sys.stdin.buffer.readline())
    # What a library prints must not get among the reports.
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    reporter = _Reporter(reports, order.folder)
    logging.getLogger("stepline").handlers = [reporter]
    send_progress_to(reporter.note)
    for watch in (_end_with_the_app, reporter.keep_sending):
        threading.Thread(target=watch, daemon=True).start()
    try:
        Task(Job.load(order.folder), order, reporter.expect, reporter.show).run()
    except Exception as error:
        if not isinstance(error, SteplineError | OSError):
            traceback.print_exc()
        reporter.send(plain_error(error, order.folder))
        sys.exit(1)
    reporter.send()


if __name__ == "__main__":
    main()
