"""`stepline app`: from two dropped files to a published guide, without a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stepline._support.devices import require_device_name
from stepline._support.files import require_output_folder
from stepline.app.home_routes import HomeRoutes
from stepline.app.job_queue import JobQueue
from stepline.app.jobs import ModelChoice
from stepline.viewer.serving import Server

__all__ = ["ModelChoice", "open_app"]


@contextmanager
def open_app(folder: Path, port: int, models: ModelChoice) -> Iterator[Server]:
    """A server for the home page of `folder`, whose jobs run until the block ends."""
    require_device_name(models.device)
    require_output_folder(folder)
    queue = JobQueue(folder.resolve(), models)
    server = Server("home.html", HomeRoutes(queue).routes(), port)
    with queue.running():
        yield server
