import pytest

from stepline import Aligner
from tests.app.running import STEPS, App
from tests.support.making import SHOTS, SharpColours, colour_video
from tests.viewer.conftest import serve, visit

__all__ = ["serve", "visit"]


@pytest.fixture
def expected_logs():
    """What the browser logs when a file is refused, or when a test has stopped the app."""
    return "400", "ERR_CONNECTION", "ERR_EMPTY_RESPONSE"


@pytest.fixture
def app(tmp_path):
    yield (app := App(tmp_path / "work"))
    app.stop()


@pytest.fixture
def video(tmp_path):
    return colour_video(tmp_path / "colours.webm", SHOTS, codec="libvpx-vp9")


@pytest.fixture
def manual(tmp_path):
    (path := tmp_path / "Painting.txt").write_text("\n".join(STEPS))
    return path


@pytest.fixture
def take(app, manual, tmp_path):
    """Films some shots, and aligns them into the app's folder as the command does."""

    def take(name, shots=SHOTS, manual=manual):
        video = colour_video(tmp_path / f"{name}.webm", shots, codec="libvpx-vp9")
        Aligner(manual, encoders=[SharpColours()]).align(video, output=app.folder / name)
        return app.folder / name

    return take
