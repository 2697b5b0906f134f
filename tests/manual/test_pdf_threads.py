from concurrent.futures import ThreadPoolExecutor

import pytest

import stepline
from stepline.manual.readers.pdf import pages
from tests.manual.pdfs import Sheet


def is_free_for_other_threads():
    def try_lock():
        if is_free := pages._PDFIUM_LOCK.acquire(blocking=False):
            pages._PDFIUM_LOCK.release()
        return is_free

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(try_lock).result()


@pytest.fixture
def manual(tmp_path):
    sheet = Sheet(tmp_path / "a.pdf")
    for index, text in enumerate(["1. Unfold the legs.", "2. Lock the hinge."]):
        sheet.text(50, 100 + 300 * index, text)
        sheet.photo(50, 120 + 300 * index, 200, 200, "red")
    return sheet.save()


def test_reading_a_manual_keeps_other_threads_out_of_pdfium(manual, monkeypatch):
    states = []

    def watch(name):
        method = getattr(pages.pdfium.PdfDocument, name)

        def watched(*arguments, **options):
            states.append((name, is_free_for_other_threads()))
            return method(*arguments, **options)

        monkeypatch.setattr(pages.pdfium.PdfDocument, name, watched)

    for name in ("__init__", "get_page", "close"):
        watch(name)
    assert len(stepline.read_manual(manual).steps) == 2
    assert set(states) == {("__init__", False), ("get_page", False), ("close", False)}
    assert is_free_for_other_threads()


def test_one_thread_may_open_pages_twice(manual):
    with pages.open_pages(manual) as outer, pages.open_pages(manual) as inner:
        assert outer[0].lines == inner[0].lines


def test_a_damaged_pdf_gives_the_lock_back(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4 and no more")
    with pytest.raises(stepline.InputError, match="damaged"):
        stepline.read_manual(tmp_path / "a.pdf")
    assert is_free_for_other_threads()
