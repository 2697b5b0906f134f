import pytest
from PIL import Image
from playwright.sync_api import expect

import stepline
from tests.support import making
from tests.viewer.driving import choose, press, refused, saved, seek

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("expected_logs", [["400"]])
def test_splitting_joining_and_renaming_reach_the_manual(editor, tmp_path):
    video = making.colour_video(tmp_path / "a.webm", making.SHOTS, codec="libvpx-vp9")
    stepline.draft(video, chapters="0:00 Red and lime\n0:06.4 Blue\n0:07.6 Yellow", output=tmp_path)
    page = editor(path := tmp_path / "timeline.json")
    refused(page, "s", because="move the playhead inside")
    seek(page, 2.3)
    press(page, "s")
    expect(page.locator("#all-steps .item")).to_have_count(4)
    choose(page, 3)
    page.get_by_text("Join with next", exact=True).click()
    expect(page.locator("#all-steps .item")).to_have_count(3)
    choose(page, 2)
    page.fill("#step-text", "Lime")
    timeline = saved(page, path, "Enter")
    expect(page.locator("#all-steps .name")).to_have_text(["Red and lime", "Lime", "Blue. Yellow"])
    ends = [step.end for step in timeline]
    assert ends == pytest.approx([2.3, 6.4, 11], abs=0.05)

    manual = stepline.read_manual(tmp_path / "manual.json")
    assert [step.text for step in manual] == ["Red and lime", "Lime", "Blue. Yellow"]
    colours = [Image.open(step.image).getpixel((9, 9)) for step in manual]
    assert [colour.index(max(colour)) for colour in colours] == [0, 1, 2]
    encoder = making.ColourEncoder()
    encoder.reads_text = False
    again = stepline.align(video, tmp_path / "manual.json", encoders=[encoder], output=tmp_path)
    assert [step.end for step in again] == ends
