import base64

import numpy as np
import pytest
from playwright.sync_api import expect

from stepline import Timeline
from stepline.demo.booklet import write_booklet
from stepline.viewer.library_routes import LibraryRoutes
from stepline.viewer.serving import Server
from tests.support import libraries
from tests.support.making import HOSTILE, SHOTS, colour_pictures, colour_video, intervals
from tests.support.planted import true_timeline
from tests.viewer.driving import VIDEO, drag, point, saved, until

pytestmark = pytest.mark.browser


def test_seeking_following_waiting_and_looping(editor, aligned):
    page = editor(aligned)
    expect(page.locator("#all-steps .name")).to_have_text([f"{at} {HOSTILE}" for at in range(1, 6)])
    expect(page.locator("#check-steps .item b")).to_have_text(["4"])
    expect(page.locator(".heat")).to_have_count(5)
    page.click("#all-steps .item >> nth=2")
    assert page.evaluate(f"{VIDEO}.currentTime") == pytest.approx(6.4, abs=0.01)
    page.keyboard.press("w")
    page.keyboard.press("Space")
    until(page, f"{VIDEO}.paused && {VIDEO}.currentTime >= 7.6")
    expect(page.locator("#step-title")).to_contain_text("Step 3")
    page.keyboard.press("Space")
    expect(page.locator("#step-picture")).to_have_attribute("alt", "Step 5 in the manual")
    page.keyboard.press("l")
    page.click("#all-steps .item >> nth=2")
    for condition in ["> 7", "< 6.9"]:
        until(page, f"{VIDEO}.currentTime {condition}")
    page.mouse.move(*point(page, 9, ".ruler .lane-track"))
    until(page, "Math.abs(document.querySelector('#peek video').currentTime - 9) < 0.1")


def test_drag_undo_redo_and_reload(editor, aligned):
    page = editor(aligned)
    drag(page, *(point(page, at, ".lane .lane-track >> nth=1") for at in (6.4, 5)))
    dragged = saved(page, aligned)
    assert intervals(dragged)[1] == [(2.3, pytest.approx(5, abs=0.05))]
    assert dragged.steps[1].edited == ["times"]
    assert intervals(saved(page, aligned, "Control+z"))[1] == [(2.3, 6.4)]
    assert saved(page, aligned, "Control+Shift+z") == dragged
    page.reload()
    expect(page.locator(".lane.yours .lane-label")).to_have_text(["2", "3"])
    assert intervals(saved(page, aligned, "a"))[0] == []


def test_every_edit_by_keyboard(editor, aligned):
    page = editor(aligned)
    assert intervals(saved(page, aligned, "ArrowDown", "ArrowRight", "s"))[1] == [
        (2.3, 3.3),
        (3.3, 6.4),
    ]
    page.get_by_label("Start of span 2").fill("6s")
    page.keyboard.press("Tab")
    page.keyboard.type("0:06,2")
    assert intervals(saved(page, aligned, "Enter"))[1] == [(2.3, 3.3), (6, 6.2)]
    page.get_by_label("Delete span 2").click()
    assert intervals(saved(page, aligned))[1] == [(2.3, 3.3)]
    assert intervals(saved(page, aligned, "ArrowRight", "o"))[1] == [(2.3, 4.3)]
    step = saved(page, aligned, "ArrowRight", "n", "f").steps[1]
    assert (len(step.spans), step.still) == (2, 5.3)
    page.keyboard.press("r")
    page.keyboard.type("a <b>pin</b>")
    assert saved(page, aligned, "Enter").steps[1].text == "a <b>pin</b>"
    expect(page.locator("button:empty:not([aria-label])")).to_have_count(0)


def test_a_pin_moves_the_other_steps(editor, align, manual, tmp_path):
    path = align(colour_video(tmp_path / "a.webm", [("grey", 11)], codec="libvpx-vp9"), manual)
    assert intervals(Timeline.load(path))[2][0][0] < 6
    page = editor(path)
    page.mouse.click(*point(page, 7.5, ".lane .lane-track >> nth=1"))
    page.get_by_role("button", name="This step is here").click()
    _, [(start, end)], [(third, _)], *_ = intervals(saved(page, path))
    assert end > 7.5 and start < 7.5 and third > 7
    assert intervals(saved(page, path, "u"))[2][0][0] < 6


def test_a_second_tab_never_overwrites_the_first(editor, visit, aligned):
    first = editor(aligned)
    second = visit(first.url)
    expect(second.locator(".bar")).to_have_count(4)
    saved(first, aligned, "a")
    second.keyboard.press("c")
    expect(second.get_by_role("alert")).to_contain_text("changed elsewhere")
    expect(second.locator(".bar")).to_have_count(3)
    assert Timeline.load(aligned).steps[0].status == "absent"


def test_boxes_are_moved_and_drawn_on_the_page(editor, align, tmp_path):
    write_booklet(tmp_path / "house.pdf")
    path = align(
        colour_video(tmp_path / "a.webm", SHOTS, codec="libvpx-vp9"), tmp_path / "house.pdf"
    )
    page, before = editor(path), Timeline.load(path).steps[0]
    page.keyboard.press("m")
    until(page, "document.querySelector('#page-picture').naturalWidth")
    x, y = point(page, 5.5, ".box .last >> nth=0")
    drag(page, (x, y), (x - 100, y - 50))
    after = saved(page, path).steps[0]
    assert after.box[:2] == before.box[:2] and after.box[2] < before.box[2] - 0.1
    assert after.image.read_bytes() != before.image.read_bytes()
    drag(page, (x - 80, y - 150), (x, y - 60))
    assert [step.edited for step in saved(page, path).steps[:3]] == [["picture"], ["picture"], []]

    # The last step of this page, merged with the first of the next, has a box on both.
    last = max(step.number for step in Timeline.load(path).steps if step.page == before.page)
    page.select_option("#box-step", index=last - 1)
    page.get_by_text("Merge with the next step").click()
    merged = saved(page, path).steps[last - 1]
    page.get_by_label("Next page").click()
    x, y = point(page, 5.5, ".box.selected .last")
    drag(page, (x, y), (x - 100, y))
    moved = saved(page, path).steps[last - 1]
    assert (moved.page, moved.box) == (merged.page, merged.box)
    assert moved.further_boxes[before.page + 1][2] < merged.further_boxes[before.page + 1][2] - 0.1


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mpeg2video"), ("a.webm", "libvpx-vp9")])
def test_an_unplayable_video_or_one_that_starts_late_gets_a_copy(editor, tmp_path, name, codec):
    video = colour_video(tmp_path / name, SHOTS, times=3 + np.arange(110) / 10, codec=codec)
    true_timeline([[(0, 6.4)], [(6.45, 7.6)]], 11, video).save(tmp_path / "timeline.json")
    page = editor(tmp_path)
    page.keyboard.press("ArrowDown")
    is_blue = "pen.getImageData(0, 0, 1, 1).data[2] > 200"
    pen = "new OffscreenCanvas(1, 1).getContext('2d')"
    until(
        page,
        f"(pen => (pen.drawImage({VIDEO}, 0, 0), {is_blue}))({pen})",
    )
    assert page.evaluate(f"{VIDEO}.duration") == pytest.approx(11, abs=0.11)


def test_exporting(editor, aligned):
    page = editor(aligned)
    page.keyboard.press("e")
    page.get_by_text("A still for each step").click()
    expect(page.locator("#export-result")).to_contain_text("Step 4 is absent")
    with page.expect_download() as download:
        page.get_by_text("Download").click()
    assert download.value.path().read_bytes().count(b"\x89PNG") == 4


def test_asking_a_library(serve, visit, tmp_path):
    library = libraries.library(tmp_path / "library")
    for name, colours in {
        "<img src=x>": ["red", "lime", "blue", "yellow"],
        "b": ["cyan", "white"],
    }.items():
        timeline = libraries.film(tmp_path / f"{name}.mp4", colours)
        library.add(timeline.video.path, timeline=timeline)
    page = visit(serve(Server("library.html", LibraryRoutes(library).routes())).url)
    expect(page.locator(".cover .name")).to_contain_text(["/<img src=x>.mp4", "/b.mp4"])
    page.get_by_label("From", exact=True).fill("It is red")
    picture = base64.b64encode(
        (colour_pictures(tmp_path / "p", ["blue"]) / "1.png").read_bytes()
    ).decode()
    dropped = page.evaluate_handle(
        "text => { const held = new DataTransfer();"
        "const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));"
        "held.items.add(new File([bytes], 'a.png')); return held }",
        picture,
    )
    page.dispatch_event("#goal", "drop", {"dataTransfer": dropped})
    expect(page.locator("#goal img")).to_be_visible()
    page.get_by_text("Find the steps").click()
    expect(page.locator("#plan-steps .name")).to_have_text(["Paint it lime", "Paint it blue"])
    page.click("#plan-steps .item >> nth=1")
    until(page, f"{VIDEO}.paused && {VIDEO}.currentTime >= 6 && {VIDEO}.currentTime < 7.9")
    page.click(".cover >> nth=1")
    expect(page.locator("#plan-steps .name")).to_have_text(["Paint it cyan", "Paint it white"])


def test_joined_videos_play_as_one_and_what_is_nearest_is_marked(serve, visit, tmp_path):
    library = libraries.library(tmp_path / "library")
    for name, colours in {"a": ["red", "lime"], "b": ["lime", "blue"]}.items():
        library.add(
            tmp_path / f"{name}.mp4", timeline=libraries.film(tmp_path / f"{name}.mp4", colours)
        )
    page = visit(serve(Server("library.html", LibraryRoutes(library).routes())).url)
    page.get_by_label("From", exact=True).fill("It is red")
    page.get_by_label("To", exact=True).fill("It is blue")
    page.get_by_text("Find the steps").click()
    expect(page.locator("#remarks")).to_contain_text("of a.mp4, go on in b.mp4")
    page.get_by_label("Speed").select_option("2")
    page.click("#plan-steps .item >> nth=0")
    expect(page.locator("#plan-steps [aria-current] .name")).to_have_text("Paint it blue")
    until(page, f"{VIDEO}.src.includes('{library.videos()[1].id}') && {VIDEO}.currentTime > 3")
    page.get_by_label("To", exact=True).fill("It is black")
    page.get_by_text("Find the steps").click()
    expect(page.locator("#answers")).to_contain_text("Nothing in this library")
    expect(page.locator("#remarks")).to_contain_text("This is no answer")
