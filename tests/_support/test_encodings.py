import pytest

from stepline import InputError
from stepline._support.files import read_prose, read_text

TEXTS = {
    "cp1250": "1. Odkręć pokrywę.\n2. Wyjmij żarówkę.",
    "cp1251": "1\n00:00:01,000 --> 00:00:04,000\nСнимите крышку.\n",
    "cp1252": "1. Heat to 180°C\n2. Don’t stir the crème",
    "cp1253": "Βιδώστε το ράφι\nΆνοιξε την πόρτα",
    "cp1254": "Rafı vidalayın\nKapağı açın",
    "cp932": "1\n00:00:01,000 --> 00:00:04,000\nふたを外してください\n電球を交換します\n",
    "gbk": "拧紧螺丝\n安装门板",
    "big5": "鎖緊螺絲\n安裝門板",
    "cp949": "선반을 조립합니다\n문을 답니다",
}


@pytest.mark.parametrize("code_page", TEXTS)
@pytest.mark.parametrize("unicode", [None, "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_short_text_reads_the_same_however_it_was_saved(tmp_path, code_page, unicode):
    path = tmp_path / "a.txt"
    path.write_text(TEXTS[code_page], encoding=unicode or code_page, newline="\r\n")
    assert read_text(path) == TEXTS[code_page]


def test_the_first_accent_may_come_late(tmp_path):
    text = "Stir well\n" * 30_000 + "Sauté"
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert read_text(tmp_path / "a.txt") == text


def test_text_copied_from_a_terminal_is_text(tmp_path):
    (tmp_path / "a.txt").write_text("\x1b[1mSand\x1b[0m\n\x1b[1mGlue\x1b[0m")
    assert read_prose(tmp_path / "a.txt") == "Sand\nGlue"


def test_other_bytes_are_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(bytes(range(256)) * 4)
    with pytest.raises(InputError, match=r"a\.txt: this is not a text file"):
        read_text(tmp_path / "a.txt")
