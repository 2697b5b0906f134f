import json

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption

import stepline
from tests.manual.pdfs import Sheet, imposed
from tests.manual.test_pdf_pictorial import booklet
from tests.manual.test_pdf_written import COLOURS, TEXTS, down_the_page, read

GERMAN = [
    "Packen Sie den Rahmen aus.",
    "Schieben Sie die Achse durch.",
    "Setzen Sie die Räder auf.",
    "Ziehen Sie die Muttern fest.",
]
MORE_ENGLISH = ["Turn the cart over.", "Fit the handle.", "Hang the basket.", "Oil the axle."]
SHEETS = pytest.mark.parametrize(("across", "down"), [(2, 1), (1, 9)], ids=["two up", "one long"])


def lists(path, *parts, **options):
    sheet = Sheet(path, **options)
    for texts in parts:
        for index, (text, colour) in enumerate(zip(texts, COLOURS, strict=True)):
            sheet.text(50, 100 + 155 * index, f"{index + 1}. {text}")
            sheet.photo(380, 100 + 155 * index, 160, 95, colour)
        sheet.turn()
    return sheet.save()


@SHEETS
def test_written_pages_may_share_a_sheet(tmp_path, across, down):
    path = imposed(down_the_page(tmp_path / "a.pdf", (50, 0), (380, 0)), across, down)
    assert read(path) == list(zip(TEXTS, COLOURS, strict=True))


@SHEETS
def test_drawn_pages_may_share_a_sheet(tmp_path, monkeypatch, across, down):
    if down > 1:  # One long page has no page numbers along it.
        monkeypatch.setattr(Sheet, "turn", lambda sheet: sheet.canvas.showPage())
    path = booklet(tmp_path / "a.pdf", range(1, 13))
    plain, shared = (
        stepline.read_manual(file).steps for file in (path, imposed(path, across, down))
    )
    assert len(shared) == len(plain) == 12
    for found, step in zip(shared, plain, strict=True):
        sheet, place = divmod(step.page - 1, across * down)
        left, top, right, bottom = (
            share * size for share, size in zip(found.box, (across, down) * 2, strict=True)
        )
        column, row = place % across, place // across
        assert found.page == sheet + 1
        assert (left - column, top - row, right - column, bottom - row) == pytest.approx(
            step.box, abs=0.03
        )


def test_a_translation_is_left_out_but_can_be_chosen(tmp_path, caplog, run):
    path = lists(tmp_path / "a.pdf", TEXTS, GERMAN)
    assert [text for text, _ in read(path)] == TEXTS
    assert "the steps from page 2, which seem to be a translation" in caplog.text
    steps = json.loads(run("steps", path, "--pages", "2-", "--json")[1])["steps"]
    assert [(step["text"], step["page"]) for step in steps] == [(text, 2) for text in GERMAN]


def test_a_second_part_of_the_same_length_is_kept(tmp_path):
    path = lists(tmp_path / "a.pdf", TEXTS, MORE_ENGLISH)
    assert [text for text, _ in read(path)] == TEXTS + MORE_ENGLISH
    assert [step.text for step in stepline.read_manual(path, pages=[1]).steps] == TEXTS


@pytest.mark.parametrize(
    ("pages", "message"),
    [("0-2", "pages from 1 on"), ("2-1", "such as"), ("one", "such as"), ("1,9", "no page 9")],
)
def test_wrong_pages_are_explained(tmp_path, pages, message):
    with pytest.raises(stepline.InputError, match=message):
        stepline.read_manual(lists(tmp_path / "a.pdf", TEXTS), pages=pages)


def test_an_owner_password_is_not_needed(tmp_path):
    path = lists(tmp_path / "a.pdf", TEXTS, encrypt=StandardEncryption("", "owner", canCopy=0))
    assert [text for text, _ in read(path)] == TEXTS


def test_a_password_opens_a_locked_pdf_each_time(tmp_path, run, private_cache):
    path = lists(tmp_path / "a.pdf", TEXTS, encrypt=StandardEncryption("sesame"))
    assert len(json.loads(run("steps", path, "--password", "sesame", "--json")[1])["steps"]) == 4
    assert not list(private_cache.rglob("*.npz"))
    assert "a.pdf: the PDF is locked; give --password" in run("steps", path)[2]
    assert "a.pdf: the password is wrong" in run("steps", path, "--password", "barley")[2]


def test_a_page_that_is_merely_wide_is_not_halved(tmp_path):
    sheet = Sheet(tmp_path / "a.pdf")
    for index, text in enumerate(TEXTS):
        sheet.text(50, 100 + 155 * index, f"{index + 1}. {text}")
    sheet.turn()
    for index, colour in enumerate(COLOURS):
        sheet.photo(50, 100 + 155 * index, 160, 95, colour)
    assert read(imposed(sheet.save(), 2, 1)) == list(zip(TEXTS, COLOURS, strict=True))
