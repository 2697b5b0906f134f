import threading

import pytest

from stepline import Aligner, Manual, Step
from stepline.viewer import open_viewer
from tests.support.making import HOSTILE, SHOTS, ColourEncoder, colour_pictures, colour_video
from tests.viewer.driving import VIDEO, until


@pytest.fixture
def expected_logs():
    """What the browser logs when an edit is refused, or when a test has taken the server away."""
    return "409", "ERR_CONNECTION_REFUSED"


@pytest.fixture
def align(tmp_path):
    """Aligns into `out` as the command does. Returns the timeline's file."""

    def align(video, manual, pins=None):
        encoder, path = ColourEncoder(), tmp_path / "out/timeline.json"
        encoder.reads_text = False
        Aligner(manual, encoders=[encoder]).align(video, pins=pins, output=path.parent)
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
def guessed(align, manual, tmp_path):
    """The video shows nothing, so every step is uncertain."""
    return align(colour_video(tmp_path / "a.webm", [("grey", 11)], codec="libvpx-vp9"), manual)


@pytest.fixture
def serve():
    """Runs a server until the test ends, or until `serve.stop(server)`."""
    threads = {}

    def serve(server):
        threads[server] = threading.Thread(target=server.run)
        threads[server].start()
        return server

    def stop(server):
        server.stop()
        threads.pop(server).join()

    serve.stop = stop
    yield serve
    for server in list(threads):
        stop(server)


@pytest.fixture
def visit(browser, serve, expected_logs):
    """Opens an address. Afterwards no page may have logged anything, or asked another host."""
    context, complaints = browser.new_context(viewport={"width": 1400, "height": 900}), []
    context.set_default_timeout(20_000)
    context.on(
        "console",
        lambda log: any(part in log.text for part in expected_logs) or complaints.append(log.text),
    )
    context.on("weberror", lambda event: complaints.append(event.error))
    context.on(
        "request",
        lambda request: (
            request.url.startswith(("http://127.0.0.1:", "data:")) or complaints.append(request.url)
        ),
    )

    def visit(url):
        page = context.new_page()
        page.on("dialog", lambda question: question.accept())
        page.goto(url)
        return page

    yield visit
    complaints += filter(None, (page.evaluate("window.attacked") for page in context.pages))
    context.close()
    assert complaints == []


@pytest.fixture
def editor(serve, visit):
    def editor(path):
        page = visit(serve(open_viewer(path)).url)
        until(page, f"{VIDEO}.readyState >= 2")
        return page

    return editor
