"""What is made to be passed on finds its video by a relative path, and tells nothing more."""

import base64
import json
import re
import shutil
import zipfile
from xml.etree import ElementTree

import pytest
from PIL import Image

import stepline
from stepline import Aligner, Answer, PlannedStep, Step
from stepline.export.formats import FORMATS
from stepline.library.plan_page import write_plan
from tests.support.making import ColourEncoder, colour_video, flat

SHOTS = [("red", 11), ("lime", 11), ("blue", 11)]
OWNER = b"Alice Example"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """Videos in `private`, and the results of their folder in `results/week`."""
    desk = tmp_path_factory.mktemp("desk")
    (desk / "private").mkdir()
    video = colour_video(desk / "private/my #1 é%20.mkv", SHOTS, codec="libvpx-vp9")
    exif, steps = Image.Exif(), []
    exif[315] = OWNER.decode()
    for number, (colour, _) in enumerate(SHOTS, 1):
        photo = desk / f"private/{number}.jpg"
        Image.fromarray(flat(colour)).save(photo, exif=exif, comment=OWNER, xmp=OWNER)
        steps.append(Step(number=number, text=colour, image=photo))
    aligner = Aligner(steps, encoders=[ColourEncoder()], cache=False)
    timeline = aligner.align_folder(video.parent, output=desk / "results/week").timelines[video]
    step = PlannedStep(number=1, text="red", start=0, end=11)
    answer = Answer(video=timeline.video.path, start=0, end=11, confidence=1, steps=[step])
    write_plan([answer], "a", "b", desk / "results/answer")
    return desk


@pytest.fixture
def result(desk):
    return desk / "results/week/my #1 é%20"


def content(path):
    """With what is packed inside it."""
    data = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    embedded = re.findall(rb"base64,([^\"]+)", data)
    return b"".join([data, *map(base64.b64decode, embedded)])


@pytest.mark.parametrize("to", FORMATS)
def test_no_export_holds_a_full_path_or_a_photos_owner(desk, result, to):
    for path in stepline.export_timeline(result, to, desk / "site" / to / f"a.{to}").paths:
        assert desk.name.encode() not in content(path)
        assert OWNER not in content(path)


def test_no_page_does(desk):
    pages = sorted((desk / "results").rglob("*.html"))
    assert [page.name for page in pages] == ["plan.html", "report.html", "summary.html"]
    for page in pages:
        assert desk.name.encode() not in content(page)
        assert OWNER not in content(page)


def test_chapters_for_the_web_name_no_folder_and_still_read_back(desk, result):
    [path], notes = stepline.export_timeline(result, "vtt", desk / "site/far/a.vtt")
    assert not re.search("private|results", path.read_text(encoding="utf-8"))
    assert "The video's folder is left out" in notes[-1]
    video = stepline.read_timeline(result).video
    for folder in (result, video.path.parent):
        assert stepline.read_timeline(shutil.copy(path, folder)).video == video


@pytest.mark.browser
def test_results_copied_with_their_videos_play_the_copy(desk, result, tmp_path, browser):
    copy, page = shutil.copytree(desk, tmp_path / "copy"), browser.new_page()
    video = copy / "private/my #1 é%20.mkv"
    assert stepline.read_timeline(copy / result.relative_to(desk)).video.path == video
    for name in (result.relative_to(desk) / "report.html", "results/answer/plan.html"):
        page.goto((copy / name).as_uri())
        page.wait_for_function("document.querySelector('video').duration > 30")
        assert page.evaluate("document.querySelector('video').currentSrc") == video.as_uri()


def test_elan_gets_its_paths_unescaped(desk, result):
    [path] = stepline.export_timeline(result, "elan", desk / "site/a.eaf").paths
    tree = ElementTree.parse(path)
    media = tree.find("HEADER/MEDIA_DESCRIPTOR")
    assert media.get("RELATIVE_MEDIA_URL") == "../private/my #1 é%20.mkv"
    assert media.get("MEDIA_URL") == "file:///my #1 é%20.mkv"

    # As ELAN itself saves it.
    video = desk / "private/my #1 é%20.mkv"
    tree.find("HEADER").remove(tree.find("HEADER/PROPERTY"))
    media.attrib = {"MEDIA_URL": f"file://{video}"}
    tree.write(path)
    assert stepline.read_timeline(path).video.path == video


def test_label_studio_gets_its_video_from_a_subfolder(desk, result):
    (path, _), notes = stepline.export_timeline(result, "label-studio", desk / "site/a.json")
    [task] = json.loads(path.read_bytes())
    assert task["data"]["video"] == "/data/local-files/?d=private/my%20%231%20%C3%A9%2520.mkv"
    assert f"LOCAL_FILES_DOCUMENT_ROOT to {desk} and add {desk / 'private'}" in notes[-1]
