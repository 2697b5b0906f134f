import pytest
from reportlab.lib.pdfencrypt import StandardEncryption

import stepline
from tests.manual.pdfs import Sheet, box_error, scanned, stored_sideways

ROWS = [(50, 70), (320, 70), (50, 430), (320, 430)]
COLUMNS = [(50, 70), (50, 430), (320, 70), (320, 430)]
WINDING = [(50, 70), (320, 70), (320, 430), (50, 430)]
LABELS = {
    "bold": lambda sheet, x, y, number: sheet.text(x, y, str(number), 30, "Helvetica-Bold"),
    "serif": lambda sheet, x, y, number: sheet.text(x, y, f"{number}.", 24, "Times-Roman"),
    "right": lambda sheet, x, y, number: sheet.text(x + 188, y, str(number), 28),
    "badge": Sheet.badge,
}


def booklet(path, numbers, places=ROWS, label="bold"):
    """A cover, numbered warnings, numbered bags of parts, and from page 4 four steps to a page."""
    sheet = Sheet(path)
    sheet.text(50, 70, "SHELF 2", 60, "Helvetica-Bold")
    sheet.drawing(50, 200, 480, 500)
    sheet.turn()
    sheet.text(50, 70, "1. Never climb on the shelf.\n2. Fix it to the wall.\n3. Keep it dry.")
    sheet.turn()
    for bag in range(2):
        LABELS[label](sheet, 50, 70 + 300 * bag, bag + 1)
        for part in range(3):
            sheet.drawing(100 + 140 * part, 120 + 300 * bag, 100, 100)
            sheet.text(130 + 140 * part, 235 + 300 * bag, f"{part + 2}x", 18)
    for index, number in enumerate(numbers):
        if index % 4 == 0:
            sheet.turn()
        x, y = places[index % 4]
        if number:
            LABELS[label](sheet, x, y, number)
        sheet.drawing(x, y + 50, 220, 250)
        sheet.text(x + 170, y + 65, "4x", 18)
    return sheet.save()


def assert_cut_into(path, count, places=ROWS):
    steps = stepline.read_manual(path).steps
    assert [step.page for step in steps] == [4 + index // 4 for index in range(count)]
    for index, step in enumerate(steps):
        assert box_error(step, *places[index % 4], 220, 300) < 25
        assert step.image.is_file()


@pytest.mark.parametrize("label", LABELS)
def test_steps_are_told_from_cover_warnings_and_parts(tmp_path, label):
    assert_cut_into(booklet(tmp_path / "a.pdf", range(1, 13), label=label), 12)


@pytest.mark.parametrize("places", [COLUMNS, WINDING])
def test_steps_may_run_down_columns_or_wind(tmp_path, places):
    assert_cut_into(booklet(tmp_path / "a.pdf", range(1, 5), places), 4, places)


@pytest.mark.parametrize("resave", [scanned, stored_sideways])
def test_only_the_look_of_a_page_matters(tmp_path, resave):
    assert_cut_into(resave(booklet(tmp_path / "a.pdf", range(1, 7))), 6)


def test_the_largest_words_on_a_cover_are_the_title(tmp_path):
    path = booklet(tmp_path / "a.pdf", range(1, 5))
    assert stepline.read_manual(path).title == "SHELF 2"
    assert stepline.read_manual(path, pages="4").title is None


def test_numbering_may_start_again(tmp_path):
    assert_cut_into(booklet(tmp_path / "a.pdf", [1, 2, 3, 4, 1, 2, 3]), 7)


def test_a_missing_number_is_reported_also_from_the_cache(tmp_path, caplog):
    path = booklet(tmp_path / "a.pdf", [1, 2, None, 4, 5, 6])
    assert stepline.read_manual(path) == stepline.read_manual(path)
    assert caplog.text.count("a.pdf: found no step numbered 3") == 2


def test_numbers_may_stand_below_their_drawings(tmp_path):
    sheet = Sheet(tmp_path / "a.pdf")
    for number, (x, y) in enumerate(ROWS, 1):
        sheet.drawing(x, y, 220, 250)
        sheet.text(x, y + 265, str(number), 30)
    steps = stepline.read_manual(sheet.save()).steps
    assert max(box_error(s, *place, 220, 290) for s, place in zip(steps, ROWS, strict=True)) < 25


def test_without_numbers_each_pictured_page_is_a_step(tmp_path, caplog):
    sheet = Sheet(tmp_path / "slides.pdf")
    for caption in ("Open the lid", "Pour the water"):
        sheet.text(50, 70, caption, 20)
        sheet.photo(50, 120, 400, 300, "teal")
        sheet.turn()
    steps = stepline.read_manual(sheet.save()).steps
    assert [(step.page, step.text) for step in steps] == [
        (1, "Open the lid"),
        (2, "Pour the water"),
    ]
    assert "found no step numbers" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "found no numbered steps"), ({"encrypt": StandardEncryption("secret")}, "password")],
)
def test_prose_and_locked_files_are_refused(tmp_path, options, message):
    sheet = Sheet(tmp_path / "letter.pdf", **options)
    sheet.text(50, 70, "Dear customer,\nthank you for your order of 3 shelves.")
    with pytest.raises(stepline.InputError, match=f"letter.pdf: .*{message}"):
        stepline.read_manual(sheet.save())
