"""Using the editor's page as a person does."""

import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from stepline import Timeline

expect.set_options(timeout=20_000)

VIDEO = "document.querySelector('#video')"
TIMELINE_API = "**/api/timeline"


def near(*times):
    return pytest.approx(times, abs=0.05)


def until(page, condition):
    page.wait_for_function(f"() => {condition}")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, path, *keys):
    press(page, *keys)
    expect(page.locator("#saved")).to_have_text("Saved")
    return Timeline.load(path)


def refused(page, *keys, because):
    press(page, *keys)
    expect(page.locator("#notices")).to_contain_text(because)
    expect(page.locator("#saved")).to_have_text("Not saved")


def point(page, seconds, selector, duration=11):
    # An element has no box if it is drawn anew while it is being measured.
    while not (box := page.locator(selector).bounding_box()):
        expect(page.locator(selector)).to_be_visible()
    return box["x"] + box["width"] * seconds / duration, box["y"] + box["height"] / 2


def in_lane(page, number, seconds):
    return point(page, seconds, f".lane .lane-track >> nth={number - 1}")


def seek(page, seconds):
    page.mouse.click(*point(page, seconds, ".ruler .lane-track"))


def choose(page, number):
    page.click(f"#all-steps .item >> nth={number - 1}")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def type_over(page, label, text):
    """The cursor stays in the field."""
    page.get_by_label(label).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def come_back(page):
    """Without a screen every tab has the focus, so none is told that it has it again."""
    with page.expect_response(TIMELINE_API):
        page.evaluate("dispatchEvent(new Event('focus'))")


@contextmanager
def slow_server(page, pattern=TIMELINE_API):
    """No such request reaches the server until the block ends."""
    held, is_slow = [], True
    page.route(pattern, lambda route: held.append(route) if is_slow else route.continue_())
    yield
    is_slow = False
    for route in held:
        route.continue_()


@contextmanager
def no_server(page):
    page.route(TIMELINE_API, lambda route: route.abort("connectionrefused"))
    # The browser may still let the next request through.
    deadline = time.monotonic() + 20
    while page.evaluate("fetch('api/timeline').then(() => true, () => false)"):
        assert time.monotonic() < deadline
    yield
    page.unroute(TIMELINE_API)
