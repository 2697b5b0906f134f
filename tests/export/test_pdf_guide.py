"""The PDF guide's fonts, outline and pages."""

from functools import partial
from pathlib import Path

import matplotlib
import pypdfium2
import pytest
import typst
from PIL import Image

import stepline
from tests.support.guides import bench_timeline
from tests.support.shifts import with_fields


@pytest.fixture
def export(tmp_path):
    """Exports the bench with these fields in its first step. Returns the PDF and the notes."""

    def export(**fields):
        timeline = with_fields(bench_timeline(tmp_path), 1, **fields)
        [path], notes = stepline.export_timeline(timeline, "pdf", tmp_path / "a.pdf")
        return pypdfium2.PdfDocument(path), notes

    return export


@pytest.fixture
def bare_computer(monkeypatch, tmp_path):
    """It has Typst's own fonts and, like macOS, one that draws every character as a box."""
    [boxes] = Path(matplotlib.get_data_path()).glob("fonts/ttf/LastResort*")
    (fonts := tmp_path / "fonts").mkdir()
    (fonts / boxes.name).write_bytes(boxes.read_bytes())
    bare = partial(typst.Fonts, include_system_fonts=False, font_paths=[fonts])
    monkeypatch.setattr(typst, "Fonts", bare)


def text_of(pdf):
    return " ".join(" ".join(page.get_textpage().get_text_bounded() for page in pdf).split())


def test_russian_and_greek_need_no_installed_font(export, bare_computer):
    pdf, notes = export(text=(text := "Закруглите конец ремня, λάδι, Łódź"))
    assert (text in text_of(pdf), len(notes)) == (True, 1)


@pytest.mark.skipif("Noto Sans CJK JP" not in typst.Fonts().families(), reason="no Noto Sans CJK")
@pytest.mark.parametrize(
    ("text", "font"),
    [
        ("加水直至没过鸡蛋", "sc"),
        ("將雞蛋下鍋", "tc"),
        ("スイッチを取り付ける", "jp"),
        ("나사", "kr"),
    ],
)
def test_chinese_japanese_and_korean_get_their_own_letter_forms(export, tmp_path, text, font):
    assert text in text_of(export(text=text)[0])
    assert f"NotoSansCJK{font}-Regular".encode() in (tmp_path / "a.pdf").read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("加水", "has 加 水; install a font for Chinese, Japanese and Korean"),
        ("ไทย", "has ไ ท ย; install a font for Thai letters"),
    ],
)
def test_letters_that_no_font_has_are_refused(export, bare_computer, tmp_path, text, message):
    with pytest.raises(stepline.InputError, match=f"a.pdf: no font on this computer {message}"):
        export(text=text)
    assert not (tmp_path / "a.pdf").exists()


def test_symbols_that_no_font_has_are_named(export, bare_computer):
    pdf, notes = export(text="Use a \U0001fa9b \uf0b7 twice")
    assert "Use a [screwdriver] [U+F0B7] twice" in text_of(pdf)
    assert notes[-1].endswith("The PDF says [U+F0B7], [screwdriver].")


def test_the_outline_has_sections_and_short_titles(export):
    pdf, _ = export()
    assert pdf.get_metadata_value("Title") == "Garden bench"
    assert [(mark.level, mark.get_title()) for mark in pdf.get_toc()][2:6] == [
        (0, "Frame"),
        (1, "Step 1: Join the legs"),
        (1, "Step 2: Fit the rail"),
        (0, "Seat"),
    ]


def test_nothing_of_a_huge_step_runs_off_the_page(export, tmp_path):
    Image.new("RGB", (3000, 1)).save(thin := tmp_path / "thin.png")
    Image.new("RGB", (900, 2000)).save(tall := tmp_path / "tall.png")
    pdf, _ = export(text=f"{'Z' * 400} {'Sand it. ' * 1500}", more_images=(thin, *[tall] * 12))
    assert (text_of(pdf).count("Z"), text_of(pdf).count("Sand")) == (400, 1500)
    images = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
    bottoms = [image.get_bounds()[1] for page in pdf for image in page.get_objects(images)]
    assert (len(bottoms), min(bottoms) > 60) == (17, True)
