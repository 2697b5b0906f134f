"""The browser that tests and benchmarks drive."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@contextmanager
def open_chromium() -> Iterator[Browser]:
    """The one that `CHROMIUM` names, or else the system's, or else Playwright's."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    with sync_playwright() as playwright:
        # Where there is no GPU, Chromium would spend the cores on emulating one.
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
