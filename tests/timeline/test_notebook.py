import base64
import io
import math
import re

import pytest
from PIL import Image, ImageColor

from stepline import Video
from stepline.media.video import VideoReader
from stepline.timeline.display import thumbnails
from tests.support.making import HOSTILE, SHOT_TIMES, SHOTS, colour_video
from tests.support.planted import true_timeline

COLOURS = [name for name, _ in SHOTS]
OPEN_GROUPS = {"x264-params": "open-gop=1:keyint=20:scenecut=0:b-adapt=0:bframes=5"}


@pytest.fixture(autouse=True)
def no_time_limit(monkeypatch):
    monkeypatch.setattr(thumbnails, "_TIME_LIMIT_SECONDS", math.inf)


@pytest.fixture
def illustrated(colours):
    video, pictures = colours
    spans = [[times] for times in SHOT_TIMES]
    return true_timeline(spans, 11, video, images=sorted(pictures.iterdir()))


def colour_of(jpeg):
    pixel = Image.open(io.BytesIO(jpeg)).getpixel((0, 0))
    return min(COLOURS, key=lambda name: math.dist(ImageColor.getrgb(name), pixel))


def colours_in(html, source):
    found = re.findall(rf'base64,([^"]+)" alt="Step \d+ in the {source}"', html)
    return [colour_of(base64.b64decode(jpeg)) for jpeg in found]


def test_each_step_shows_its_picture_and_its_still(illustrated, tmp_path):
    html = illustrated.with_still(1, 7).with_absent(2)._repr_html_()
    assert colours_in(html, "manual") == COLOURS
    assert colours_in(html, "video") == ["blue", "blue", "yellow"]
    assert not any(part in html for part in (str(tmp_path), "<style", "<script", "left out"))


@pytest.mark.parametrize("damage", ["deleted", "damaged", "replaced"])
def test_what_cannot_be_read_is_left_out(illustrated, damage):
    video, picture = illustrated.video.path, illustrated[0].image
    for file in (video, picture):
        file.unlink() if damage == "deleted" else file.write_text("Not what it was")
    if damage == "replaced":
        colour_video(video, SHOTS[:2])
    html = illustrated._repr_html_()
    assert (colours_in(html, "manual"), colours_in(html, "video")) == (COLOURS[1:], [])
    assert "Pictures are left out" in html and "Stills are left out" in html


def test_reading_stops_at_the_time_limit(illustrated, monkeypatch):
    monkeypatch.setattr(thumbnails, "_TIME_LIMIT_SECONDS", -1)
    html = illustrated._repr_html_()
    assert colours_in(html, "manual") == colours_in(html, "video") == ["red"]


@pytest.mark.parametrize("name", ["open.mp4", "open.mkv"])
def test_a_still_is_decoded_from_the_key_frame_before_it(tmp_path, monkeypatch, name):
    path = colour_video(tmp_path / name, [("red", 56), ("blue", 4)], **OPEN_GROUPS)
    decoded, frames = [], VideoReader.frames
    monkeypatch.setattr(
        VideoReader, "frames", lambda reader: (decoded.append(1) or f for f in frames(reader))
    )
    # This frame is stored after the key frame at 56 s, although it is shown before it.
    stills = thumbnails.still_thumbnails(Video(path=path, duration=60), [55.95, 59])
    assert [colour_of(jpeg) for jpeg in stills.values()] == ["red", "blue"]
    assert len(decoded) < 60


def test_a_video_without_reliable_seeking_is_read_only_if_it_is_small(tmp_path, monkeypatch):
    video = Video(path=colour_video(tmp_path / "tape.ts", SHOTS), duration=11)
    assert colour_of(thumbnails.still_thumbnails(video, [7])[7]) == "blue"
    monkeypatch.setattr(thumbnails, "_MAX_DECODED_PIXELS", 1000)
    assert thumbnails.still_thumbnails(video, [7]) == {}


def test_the_size_is_bounded(illustrated):
    spans = [[(index / 10, index / 10 + 0.05) for index in range(100)]] * 500
    pictures, texts = [illustrated[0].image] * 500, ["Turn the screw. " * 500] * 500
    html = true_timeline(spans, 11, illustrated.video.path, texts, pictures)._repr_html_()
    assert html.count("<img") == 100 and "Only the first 50 steps" in html
    assert "<b>500</b>" in html and len(html) < 1_200_000


def test_a_timeline_of_arrays_has_lanes_only(timeline):
    html = timeline.model_copy(update={"video": Video(duration=100)})._repr_html_()
    assert "3 steps: 1 found, 1 uncertain, 1 absent" in html
    assert "<img" not in html and "left out" not in html


@pytest.mark.browser
def test_bars_line_up_with_the_ruler_and_text_stays_text(timeline, browser):
    page = browser.new_page()
    page.set_content(f'<body style="color:white">{timeline.with_text(3, HOSTILE)._repr_html_()}')
    zero, minute = (page.get_by_text(time, exact=True).bounding_box() for time in ("0:00", "1:00"))
    px_per_second = (minute["x"] - zero["x"]) / 60
    bar = page.get_by_title("0:30.0 – 0:50.0").bounding_box()
    seconds = [(bar["x"] - zero["x"]) / px_per_second, bar["width"] / px_per_second]
    assert seconds == pytest.approx([30, 20], abs=0.2)
    text = page.get_by_text(HOSTILE, exact=True)
    assert text.evaluate("text => getComputedStyle(text).color") == "rgb(255, 255, 255)"
    assert page.locator("img").count() == 0
