import threading

import pytest

from stepline import Manual, Step
from stepline._pipeline import Job, Settings
from stepline.export.folders import write_alignment
from tests.making import HOSTILE, SHOTS, ColourEncoder, colour_pictures, colour_video


@pytest.fixture
def align(tmp_path):
    """Aligns into `out` as the command does. Returns the timeline's file."""

    def align(video, manual, pins=None):
        encoder, path = ColourEncoder(), tmp_path / "out/timeline.json"
        encoder.reads_text = False
        write_alignment(
            Job(manual, Settings(encoders=[encoder])).run_again(video, path, pins or {}),
            path.parent,
        )
        return path

    return align


@pytest.fixture
def manual(tmp_path):
    folder = colour_pictures(tmp_path / "pictures", ["red", "lime", "blue", "magenta", "yellow"])
    return Manual(
        steps=[
            Step(number=at, text=f"{at} {HOSTILE}", image=folder / f"{at}.png")
            for at in range(1, 6)
        ]
    )


@pytest.fixture
def aligned(align, manual, tmp_path):
    return align(colour_video(tmp_path / "my #1 <b>é.webm", SHOTS, codec="libvpx-vp9"), manual)


@pytest.fixture
def serve():
    running = []

    def serve(server):
        running.append((server, threading.Thread(target=server.run)))
        running[-1][1].start()
        return server

    yield serve
    for server, thread in running:
        server.stop()
        thread.join()


@pytest.fixture
def visit(browser, serve):
    """Opens an address. Afterwards no page may have logged anything, or asked another host."""
    context, complaints = browser.new_context(viewport={"width": 1400, "height": 900}), []
    context.set_default_timeout(20_000)
    context.on("console", lambda own: "409" in own.text or complaints.append(own.text))
    context.on("weberror", lambda own: complaints.append(own.error))
    context.on(
        "request",
        lambda own: (
            own.url.startswith(("http://127.0.0.1:", "data:")) or complaints.append(own.url)
        ),
    )

    def visit(url):
        page = context.new_page()
        page.goto(url)
        return page

    yield visit
    complaints += filter(None, (page.evaluate("window.attacked") for page in context.pages))
    context.close()
    assert complaints == []
