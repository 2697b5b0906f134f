import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import serious_findings
from tests.support.guides import bench_timeline
from tests.support.making import HOSTILE
from tests.support.shifts import with_fields

pytestmark = pytest.mark.browser


@pytest.fixture
def timeline(tmp_path):
    timeline = with_fields(bench_timeline(tmp_path), 3, text=HOSTILE)
    timeline.save(tmp_path / "out/timeline.json")
    return timeline


@pytest.fixture
def page(timeline, editor, tmp_path):
    page = editor(tmp_path / "out/timeline.json")
    page.keyboard.press("e")
    return page


def download(page, label):
    page.get_by_role("button", name=label).click()
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").click()
    return started.value


def test_unchecked_steps_are_named_before_exporting(page, timeline, tmp_path):
    warning = page.locator("#export-unchecked")
    expect(warning).to_contain_text("2 of 4 steps are not checked.")
    expect(warning.locator("li")).to_contain_text(["Step 2 Fit the rail", "Step 3 </script><img"])
    assert serious_findings(page) == []

    timeline.with_spans(2, [(2, 4)]).with_absent(3).save(tmp_path / "out/timeline.json")
    download(page, "WebVTT chapters")
    expect(warning).to_be_empty()


def test_the_pdf_comes_as_it_is_and_the_site_as_a_zip(page):
    assert download(page, "Guide as a PDF").path().read_bytes().startswith(b"%PDF")
    site = download(page, "Website with clips")
    with zipfile.ZipFile(site.path()) as archive:
        names = archive.namelist()
    assert (site.suggested_filename, names[0]) == ("video-site.zip", "video-site/index.html")
    assert sum(name.endswith(".mp4") for name in names) == 4
