"""The memory that `stepline app` needs to take in a large video from its page.

python -m benchmarks.uploading

It writes an uncompressed video of each size, and chooses it in Chromium. The temporary folder needs
room for two copies. The app's memory is its peak as Linux reports it, without the job's process.
"""

import argparse
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from playwright.sync_api import Browser

from benchmarks.tables import print_table
from stepline._support.files import file_digest
from tools.browser import open_chromium

_WIDTH, _HEIGHT = 1920, 1080
_FRAME_BYTES = 3 * _WIDTH * _HEIGHT


def write_noise(path: Path, size_bytes: float) -> None:
    """A video of at least this size."""
    random = np.random.default_rng(0)
    with av.open(path, "w") as file:
        stream = file.add_stream("rawvideo", 30, width=_WIDTH, height=_HEIGHT, pix_fmt="rgb24")
        for _ in range(int(size_bytes // _FRAME_BYTES) + 1):
            picture = np.frombuffer(random.bytes(_FRAME_BYTES), np.uint8).reshape(_HEIGHT, -1, 3)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))


def peak_megabytes(pid: int) -> float:
    """The most that a process has had in memory since it started."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def upload(browser: Browser, video: Path, folder: Path) -> tuple[float, float, float]:
    """The app's peak memory before the upload and after it, and the upload's seconds."""
    command = [sys.executable, "-m", "stepline", "app", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            page = browser.new_page()
            page.goto(next(app.stdout or iter(())).strip())
            page.locator("#no-results").wait_for()
            page.get_by_label("Video").set_input_files(video)
            before, began = peak_megabytes(app.pid), time.monotonic()
            with page.expect_response(lambda sent: sent.request.method == "PUT", timeout=0):
                page.get_by_role("button", name="Align").click()
            return before, peak_megabytes(app.pid), time.monotonic() - began
        finally:
            app.send_signal(signal.SIGINT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[0.2, 2.2])
    rows = []
    with open_chromium() as browser:
        for gigabytes in parser.parse_args().gigabytes:
            with TemporaryDirectory() as work:
                write_noise(video := Path(work, "noise.mov"), gigabytes * 1e9)
                figures = upload(browser, video, folder := Path(work, "app"))
                copies = list(map(file_digest, folder.glob("*/video/noise.mov")))
                rows.append([video.stat().st_size / 1e9, *figures, copies == [file_digest(video)]])
    header = ["video (GB)", "peak before (MB)", "peak after (MB)", "seconds", "the copy is exact"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
