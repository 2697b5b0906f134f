"""`stepline app` as a process of its own, and using its home page as a person does."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from tests.support.making import SHOTS
from tests.viewer.test_server import ask

STEPS = [f"Paint it {colour}" for colour, _ in SHOTS]
JOB_MILLISECONDS = 120_000

_ROOT = Path(__file__).parents[2]


def wait_for(condition):
    """Returns its first true value."""
    deadline = time.monotonic() + JOB_MILLISECONDS / 1000
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


class App:
    """Unless it `is_real`, its encoders know only colours, and `hold` can stop its worker."""

    def __init__(self, folder, is_real=False):
        self.folder, self._hold = folder, folder.with_name("hold")
        hooks = os.pathsep.join(map(str, [_ROOT / "tests/app/hooks", _ROOT]))
        hooked = {"PYTHONPATH": hooks, "STEPLINE_TEST_HOLD": str(self._hold)}
        self._environment = os.environ | ({} if is_real else hooked)
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "stepline", "app", self.folder, "--no-browser"],
            stdout=subprocess.PIPE,
            env=self._environment,
            text=True,
        )
        with self.process.stdout as printed:
            self.url = printed.readline().strip()
        self.port, self.token = urlsplit(self.url).port, urlsplit(self.url).path.strip("/")
        # A shell's background job ignores SIGINT, so `stop` works only once the server handles it.
        ask(self, "/")

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return self.process.wait(JOB_MILLISECONDS / 1000)

    def hold(self):
        """The next job stops when it has read its manual."""
        self._hold.write_text("")

    def held_worker(self):
        return psutil.Process(int(wait_for(self._hold.read_text)))

    def release(self):
        self._hold.unlink()

    def call(self, path, body=None):
        status, content = ask(self, path, body)
        assert status == 200, content
        return json.loads(content)

    def visible_names(self):
        return sorted(path.name for path in self.folder.glob("[!.]*"))

    def job_folders(self):
        return list(self.folder.glob(".stepline-job-*"))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def align(page, video, manual=None, pasted=None):
    page.get_by_label("Video").set_input_files(video)
    if manual:
        page.get_by_label("Manual").set_input_files(manual)
    if pasted:
        page.get_by_label("Or paste the steps").fill(pasted)
    page.get_by_role("button", name="Align").click()


def drop(page, selector, *names):
    transfer = page.evaluate_handle("new DataTransfer()")
    for name in names:
        add = "(to, [name, type]) => to.items.add(new File(['x'], name, { type: type ?? '' }))"
        transfer.evaluate(add, [name, "image/png" if name.endswith(".png") else None])
    page.dispatch_event(selector, "drop", {"dataTransfer": transfer})


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_jobs(page, *badges):
    """Waits until as many have stopped, and none is under way."""
    expect(page.locator(".job")).to_have_count(len(badges))
    expect(page.locator(".job .badge")).to_have_count(len(badges), timeout=JOB_MILLISECONDS)
    expect(page.locator(".job .badge")).to_have_text(list(badges))
