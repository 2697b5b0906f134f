import pytest

from stepline import InputError
from stepline.drafting.chapters import embedded_steps, read_chapter_list
from stepline.media.remuxing import copy_with_chapters
from tests.support import making

CHAPTERS = [(0, "Parts"), (83, "Fit the back"), (3723, "2 doors")]


@pytest.mark.parametrize(
    "text",
    [
        "0:00 Parts\n1:23 Fit the back\n1:02:03 2 doors",
        "Thanks!\n\nChapters:\n00:00 - Parts\n01:23 – Fit the back\n1:02:03 | 2 doors\n#a",
        "Parts 0:00\nFit the back: 1:23\n2 doors (1:02:03)",
        "1. [0:00] Parts\n2. [1:23] Fit the back\n3. [1:02:03] 2 doors",
        "• 0:00-1:23\tParts\n• 1:23 - 1:02:03\tFit  the back\n▶ 1:02:03\t2 doors\t",
        "00:00:00.000 Parts\n00:01:23.000 Fit the back\n01:02:03.000 2 doors",
        "0:00\nParts\n1:23\nFit the back\n\n1:02:03\n2 doors",
    ],
)
def test_a_list_is_read_as_people_write_it(text, tmp_path):
    (file := tmp_path / "chapters.txt").write_text(text, encoding="utf-16", newline="\r\n")
    assert read_chapter_list(text) == read_chapter_list(file) == CHAPTERS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Just words", "found none"),
        ("0:00 a\n1:75 b", 'line 2: "1:75" is no time'),
        ("2:00 a\n1:00 b", "line 2: 1:00 is not after"),
        ("".join(f"{at}:00 a\n" for at in range(501)), "500 is the limit"),
    ],
)
def test_a_wrong_list_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_chapter_list(text)


@pytest.mark.parametrize(
    ("chapters", "expected"),
    [
        ([(0, 2000, "Red"), (2500, 11_000, "Chapter 2")], [(0, 2, "Red"), (2.5, 11, None)]),
        ([(at, at + 3000, f"Chapter {at}") for at in (0, 3000, 6000)], []),
        ([(0, 11_000, "The whole film")], []),
    ],
)
def test_a_files_chapters_count_unless_they_say_nothing(chapters, expected, tmp_path):
    video = making.colour_video(tmp_path / "a.mp4", making.SHOTS)
    copy_with_chapters(video, tmp_path / "b.mkv", "matroska", chapters)
    steps = embedded_steps(tmp_path / "b.mkv", 11)
    assert [(step.start, step.end, step.text) for step in steps] == expected
