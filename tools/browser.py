"""The browser that tests and benchmarks drive."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_PR_CAPBSET_DROP, _CAP_SYS_NICE = 24, 23


@contextmanager
def open_chromium() -> Iterator[Browser]:
    """The one that `CHROMIUM` names, or else the system's, or else Playwright's."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if sys.platform == "linux" and os.geteuid() == 0:
        # As root, Chromium raises some of its threads' priority, which can starve the others and
        # the server on a busy machine. Programs that this one starts now lack that right.
        ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_SYS_NICE, 0, 0, 0)
    with sync_playwright() as playwright:
        # Where there is no GPU, Chromium would spend the cores on emulating one.
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
