"""Contact sheets, guides and reports show all of a step's pictures, and chapters its title."""

import base64
import io
import re

import docx
import pytest
from PIL import Image, ImageDraw

import stepline
from stepline import Manual, Step
from stepline.export.contact_sheet import draw_contact_sheet
from stepline.export.report import render_report
from stepline.media.grids import MAX_CELLS, load_grid
from tests.support.illustrated import COLOURS, colours_in, illustrated_manual, illustrated_timeline
from tests.support.making import colour_video


@pytest.fixture
def timeline(tmp_path):
    video = colour_video(tmp_path / "film.mp4", [("grey", 6)])
    return illustrated_timeline(tmp_path / "pictures", video)


@pytest.fixture
def drawn(monkeypatch):
    """Every text that is drawn into a picture."""
    texts, draw = [], ImageDraw.ImageDraw.text

    def record(self, corner, text, *arguments, **options):
        texts.append(text)
        draw(self, corner, text, *arguments, **options)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", record)
    return texts


def embedded(page):
    return list(map(base64.b64decode, re.findall(r'"data:image/jpeg;base64,([^"]+)"', page)))


def shown(files):
    return [name for file in files for name in colours_in(Image.open(io.BytesIO(file)))]


def test_a_tile_shows_all_its_pictures(tmp_path):
    sheet = draw_contact_sheet(illustrated_manual(tmp_path / "pictures"))
    width = sheet.width // 3
    tiles = [sheet.crop((at * width, 0, (at + 1) * width, sheet.height)) for at in range(3)]
    assert list(map(colours_in, tiles)) == [COLOURS[:3], ["yellow"], ["magenta"]]


def test_a_sheet_names_other_labels_and_new_sections(drawn):
    places = [("1", "Frame"), ("2", "Frame"), ("1", "Door"), (None, "Door"), ("0", "Long " * 50)]
    steps = [
        Step(number=number, text="x", label=label, section=section)
        for number, (label, section) in enumerate(places, 1)
    ]
    draw_contact_sheet(Manual(steps=steps))
    *texts, clipped, last = (text for text in drawn if text != "x")
    assert texts == ["Frame", "Step 1", "Step 2", "Door", "Step 3 (printed 1)", "Step 4"]
    assert (clipped.endswith("..."), len(clipped) < 60, last) == (True, True, "Step 5 (printed 0)")


@pytest.mark.parametrize("size", [(900, 600), (2000, 1), (1, 2000)])
@pytest.mark.parametrize("count", [1, 2, 7, MAX_CELLS, 200])
def test_a_grid_fits_its_room_and_counts_what_it_leaves_out(tmp_path, drawn, size, count):
    Image.new("RGB", size).save(path := tmp_path / "a.png")
    grid = load_grid([path] * count, (300, 180))
    assert grid.width <= 300 and grid.height <= 180
    assert drawn == (["+185"] if count == 200 else [])


def test_wide_pictures_are_stacked(tmp_path):
    Image.new("RGB", (900, 100)).save(path := tmp_path / "a.png")
    assert load_grid([path] * 3, (300, 200)).size == (300, 111)


def test_html_guides_and_reports_have_all_pictures(timeline, tmp_path):
    [guide] = stepline.export_timeline(timeline, "html", tmp_path / "a.html").paths
    assert shown(embedded(guide.read_text())) == COLOURS
    assert sorted(shown(embedded(render_report(timeline, {}, tmp_path)))) == sorted(COLOURS)


def test_a_markdown_guide_has_all_pictures(timeline, tmp_path):
    guide = stepline.export_timeline(timeline, "markdown", tmp_path / "a.md").paths[0]
    names = re.findall(r"\]\((.*)\)", guide.read_text())
    assert names[:4] == [
        f"a-pictures/{name}.jpg" for name in ("01-manual", "01-2-manual", "01-3-manual", "01-video")
    ]
    assert shown((tmp_path / name).read_bytes() for name in names) == COLOURS


def test_a_word_guide_goes_on_without_a_lost_picture(timeline, tmp_path):
    timeline[0].more_images[0].unlink()
    [path], notes = stepline.export_timeline(timeline, "docx", tmp_path / "a.docx")
    parts = docx.Document(path).part.package.image_parts
    assert shown(part.blob for part in parts) == ["red", "blue", "yellow", "magenta"]
    assert notes[-1].startswith("Picture 2 of step 1 is left out")


def test_a_guide_says_each_title_and_caution_once(timeline, tmp_path):
    timeline.steps[2] = timeline[2].model_copy(update={"title": "Rest", "cautions": ("No heat.",)})
    guide = stepline.export_timeline(timeline, "markdown", tmp_path / "a.md").paths[0].read_text()
    assert (guide.count("Prime"), guide.count("it drips")) == (1, 1)
    assert ": Rest\n\nLet it dry\n\n> No heat." in guide


def test_chapters_and_file_names_prefer_the_title(timeline, tmp_path):
    [chapters] = stepline.export_timeline(timeline, "ffmetadata", tmp_path / "a.txt").paths
    titles = re.findall("title=(.*)", chapters.read_text())
    assert titles == ["1. Prime", "2. Varnish", "3. Let it dry"]
    stills = stepline.export_timeline(timeline, "stills", tmp_path / "stills").paths
    assert [still.stem for still in stills] == ["01-prime", "02-varnish", "03-let-it-dry"]
