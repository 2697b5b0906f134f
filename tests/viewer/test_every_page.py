"""What holds for the report, plan, library, review, audit and summary pages alike."""

import pytest
from playwright.sync_api import expect

import stepline
from stepline import Answer, PlannedStep
from stepline.viewer import open_viewer
from stepline.viewer.library_routes import LibraryRoutes
from stepline.viewer.serving import Server
from tests.support import libraries
from tests.support.accessibility import serious_findings
from tests.support.playback import settle
from tests.support.shifts import colour_shift, in_order, shift

pytestmark = pytest.mark.browser

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
# A small one, less the bars of its browser.
SMALL_PHONE = {"width": 360, "height": 440}
TEXTS = [
    f"Take the next part from its box, turn it to the light, and see that it is {colour}"
    for colour in ("red", "lime", "blue", "yellow", "magenta")
]
# One cycle passes, one has a step that is skipped and one that is slow, and one is unsure.
CYCLES = [
    in_order(1, 1, 1, 1, 1),
    in_order(1, 0, 1, 4, 1),
    [(1, 1), (2, 1), (3, 1, 0.3), (4, 1), (5, 1)],
]
FILES = {
    "report": "report.html",
    "plan": "plan.html",
    "audit": "audit.html",
    "summary": "results/summary.html",
}
# What a person taps to see a step, as far from the video as the page has one.
STEPS = {
    "report": ".step >> nth=-1",
    "plan": ".step >> nth=-1",
    "library": "#plan-steps .item >> nth=-1",
    "review": ".bar >> nth=-1",
    "audit": ".part >> nth=0",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    films = {
        "morning shift/station_4_GX010047_2026_03_14.webm": CYCLES,
        "night/b, by the second camera.webm": CYCLES[:1],
    }
    timelines = [
        shift(
            *cycles,
            steps=TEXTS,
            gap=1,
            video=colour_shift(folder / name, cycles, gap=1, codec="libvpx-vp9"),
        )
        for name, cycles in films.items()
    ]
    video = timelines[0].video.path
    steps = [
        PlannedStep(number=at, text=text, start=at, end=at + 1) for at, text in enumerate(TEXTS, 1)
    ]
    answer = Answer(video=video, start=1, end=6, confidence=0.5, steps=steps, lacks="goal")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPLINE_CACHE", str(folder / "cache"))
        stepline.write_report(timelines[0], folder)
        stepline.write_plan([answer], TEXTS[0], None, folder)
        stepline.write_audit(stepline.audit(timelines), folder)
        stepline.write_summary(timelines, folder / "results")
        libraries.library(folder / "library").add(video, timeline=timelines[0])
    return folder


@pytest.fixture
def page(name, folder, browser, serve):
    """The page of that `name`, ready to play."""
    if name == "library":
        routes = LibraryRoutes(libraries.library(folder / "library")).routes()
        url = serve(Server("library.html", routes)).url
    elif name == "review":
        url = serve(open_viewer(folder / "results")).url
    else:
        url = (folder / FILES[name]).as_uri()
    with browser.new_page(viewport=DESKTOP) as page:
        page.goto(url)
        if name == "library":
            page.click(".cover")
        if name not in ("audit", "summary"):
            settle(page)
        yield page


@pytest.mark.parametrize("name", [*STEPS, "summary"])
def test_it_is_accessible_and_fits_its_screen(page, name):
    if name in STEPS:
        page.click(STEPS[name])
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


@pytest.mark.parametrize("name", STEPS)
def test_on_a_phone_a_tapped_step_and_the_video_are_both_in_view(page, name):
    page.set_viewport_size(SMALL_PHONE)
    step = page.locator(STEPS[name])
    page.wait_for_function("() => new Promise(requestAnimationFrame)")
    step.evaluate("step => step.scrollIntoView({ block: 'end' })")
    step.click()
    expect(page.locator("video").first).to_be_in_viewport(ratio=0.99)
    assert step.evaluate(
        """step => {
          const { x, y, width, height } = step.getBoundingClientRect();
          return step.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


@pytest.mark.parametrize("name", ["audit"])
def test_the_audit_shows_the_whole_name_of_a_video(page):
    assert page.locator(".cycle .name:has(bdi)").evaluate(
        "name => name.scrollWidth <= name.clientWidth"
    )
