import pytest

from stepline import InputError
from stepline.media.captions import Passage, as_sentences
from stepline.media.subtitles import embedded_subtitles, read_subtitles, subtitles_beside
from tests.media.films import film, subrip
from tests.support.making import colour_video, with_tracks

SRT = "1\n00:00:01,000 --> 00:00:02,500\nFit the <i>café</i>\nshelf\n\n2\n00:01:03,000 --> 00:01:04,000\nR & D\n"  # noqa: E501
VTT = "WEBVTT\n\nNOTE a remark\n\nfirst\n00:01.000 --> 00:02.500 align:start\n<v Ann>Fit the café shelf\n\n00:30.000 --> 00:31.000\n[Music] ♪\n\n01:03.000 --> 01:04.000\nR &amp; D\n"  # noqa: E501
ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\\b1}Fit the café\\Nshelf\n"
    "Dialogue: 0,0:01:03.00,0:01:04.00,Default,,0,0,0,,R & D\n"
)
SBV = "0:00:01.000,0:00:02.500\nFit the café shelf\n\n0:01:03.000,0:01:04.000\nR & D\n"
EXPECTED = [Passage(1, 2.5, "Fit the café shelf"), Passage(63, 64, "R & D")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", [SRT, VTT, ASS, SBV, SRT[2:], SRT.replace(",", ".").replace("\n\n", "\n \n\n")]
)
def test_every_form_reads_the_same(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(f"\n{text}".replace("\n", "\r\n").encode(encoding, "ignore"))
    assert read_subtitles(tmp_path / "a.txt") == EXPECTED


@pytest.mark.parametrize("text", ["Just some words", "WEBVTT\n", "#EXTM3U\nother.srt\n"])
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "a.srt").write_text(text)
    with pytest.raises(InputError, match=r"a\.srt: .*no subtitle"):
        read_subtitles(tmp_path / "a.srt")


def test_a_track_inside_the_video(tmp_path):
    plain = colour_video(tmp_path / "plain.mkv", [("red", 2)])
    (tmp_path / "a.srt").write_text(SRT, encoding="utf-8")
    with_tracks(tmp_path / "both.mkv", plain, "flac", tmp_path / "a.srt")
    assert embedded_subtitles(tmp_path / "both.mkv") == EXPECTED
    assert embedded_subtitles(plain) == []


def test_only_the_file_named_after_the_video_is_taken(tmp_path):
    for name in ["a.mp4", "a-top.mp4", "a-top.srt", "ab.srt", "b.mp4", "B.en-GB.VTT"]:
        (tmp_path / name).touch()
    assert subtitles_beside(tmp_path / "a.mp4") is None
    assert subtitles_beside(tmp_path / "b.mp4").name == "B.en-GB.VTT"


def test_captions_become_sentences():
    captions = [
        Passage(0, 2, "Now fit the"),
        Passage(2, 6, "long legs. Then rest."),
        Passage(9, 10, "ok"),
    ]
    assert as_sentences(captions) == [
        (0, 4, "Now fit the long legs."),
        (4, 6, "Then rest."),
        (9, 10, "ok"),
    ]


def read(tmp_path, text):
    (tmp_path / "a.srt").write_text(text, encoding="utf-8")
    return read_subtitles(tmp_path / "a.srt")


def ass(*events):
    lines = [
        f"Dialogue: {layer},0:00:{start:05.2f},0:00:{end:05.2f},Default,,0,0,0,,{text}\n"
        for layer, (start, end, text) in enumerate(events)
    ]
    return ASS[: ASS.index("Dialogue")] + "".join(lines)


AUTOMATIC = "WEBVTT\nKind: captions\n\n" + "".join(
    f"00:00:{start:06.3f} --> 00:00:{end:06.3f} align:start position:0%\n{upper}\n{lower}\n\n"
    for start, end, upper, lower in [
        (1, 2.99, " ", "peel<00:00:01.400><c> a</c><00:00:01.600><c> pear</c>"),
        (2.99, 3, "peel a pear", " "),
        (3, 4.99, "peel a pear", "slice<00:00:03.500><c> it</c>"),
        (4.99, 5, "slice it", " "),
        (5, 6.99, "slice it", "slice<00:00:05.500><c> it</c>"),
        (6.99, 7, "slice it", " "),
        (20, 22, "slice it", "serve"),
    ]
)
ROLLED = [(1, 2.99, "peel a pear"), (3, 4.99, "slice it"), (5, 6.99, "slice it"), (20, 22, "serve")]
SAID_ONCE_EACH = {
    "automatic captions": (AUTOMATIC, ROLLED),
    "three lines that roll up": (
        subrip([(0, 2, "wash"), (2, 4, "wash\ndry"), (4, 6, "wash\ndry\nfold")])
        + subrip([(6, 8, "dry\nfold\nwash")]),
        [(0, 2, "wash"), (2, 4, "dry"), (4, 6, "fold"), (6, 8, "wash")],
    ),
    "a word at a time": (
        subrip([(1, 1.5, "peel"), (1.5, 2, "peel a"), (2, 4, "peel a pear")]),
        [(1, 1.5, "peel"), (1.5, 2, "a"), (2, 4, "pear")],
    ),
    "each word lit in turn": (
        subrip([(1, 1.4, "<u>Peel</u> both pears"), (1.4, 1.7, "Peel <u>both</u> pears")])
        + subrip([(1.7, 3, "Peel both <u>pears</u>")]),
        [(1, 3, "Peel both pears")],
    ),
    "said again later": (
        subrip([(1, 2, "Stir well."), (40, 41, "Stir well."), (50, 52, "Stir well.\nServe.")]),
        [(1, 2, "Stir well."), (40, 41, "Stir well."), (50, 52, "Stir well. Serve.")],
    ),
    "said again at once": (
        subrip([(1, 3, "Stir well."), (3, 3.8, "Stir well.")]),
        [(1, 3, "Stir well."), (3, 3.8, "Stir well.")],
    ),
    "a line of spaces in a cue": (
        "WEBVTT\n\n00:01.000 --> 00:02.000\nPeel.\n \nSlice.\n\n00:05.000 --> 00:06.000\nServe.\n",
        [(1, 2, "Peel. Slice."), (5, 6, "Serve.")],
    ),
    "drawings": (
        ass(
            (1, 2, r"{\an7\p1}m 0 0 l 90 0 90 40 0 40"),
            (3, 4, r"{\p2\bord0}m 0 0 b 1 2 3 4 5 6{\p0}Peel,\hthen {\pos(1,2)\pbo2}slice"),
        ),
        [(3, 4, "Peel, then slice")],
    ),
    "a line and its shadow": (
        ass((1, 4, r"{\blur3}Peel"), (1, 4, "Pears"), (1, 4, "Peel")),
        [(1, 4, "Peel"), (1, 4, "Pears")],
    ),
}


@pytest.mark.parametrize("form", SAID_ONCE_EACH)
def test_every_line_comes_once_at_its_time(tmp_path, form):
    text, expected = SAID_ONCE_EACH[form]
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize("form", SAID_ONCE_EACH)
def test_and_so_in_a_track(tmp_path, form):
    text, expected = SAID_ONCE_EACH[form]
    assert embedded_subtitles(film(tmp_path / "a.mkv", 60, subtitles=[text])) == expected


@pytest.mark.parametrize(
    ("timing", "start", "end"),
    [
        ("00:00:07 --> 00:00:09", 7, 9),
        ("0:07 --> 0:09,5", 7, 9.5),
        ("00:00:07:250 --> 00:00:09:050", 7.25, 9.05),
        ("00:00:07:15 --> 00:00:09;06", 7.5, 9.2),
        ("00: 00: 07,250 -> 00: 00: 09,000", 7.25, 9),
        ("00:00:07,250\u2014>00:00:09,000", 7.25, 9),
        ("00:00:07,250 --> 00:00:09,000  X1:40 X2:600 Y1:20 Y2:50", 7.25, 9),
        ("00:00:07,250 --> 00:00:60,000", 7.25, 60),
    ],
)
def test_times_as_people_and_programs_write_them(tmp_path, timing, start, end):
    text = f"1\n00:00:01,000 --> 00:00:02,000\nPeel\n\n2\n{timing}\nSlice\n"
    assert read(tmp_path, text) == [(1, 2, "Peel"), (start, end, "Slice")]


@pytest.mark.parametrize(
    "text",
    [
        "1\n0:01 --> 0:02\nStep\n4\n\n2\n0:05 --> 0:06\n5\n",
        "1\n0:01 --> 0:02\nStep\n4\n2\n0:05 --> 0:06\n5\n",
        "1\n\n0:01 --> 0:02\n\nStep\n\n4\n\n\n\n2\n\n0:05 --> 0:06\n\n5\n",
        "0:05 --> 0:06\n5\n\n0:01 --> 0:02\nStep\n4\n",
        "WEBVTT\n\na\n0:01 --> 0:02\nStep 4\n\nNOTE one\ntwo\n\nb\n0:05 --> 0:06\n5\n\nNOTE end",
        "0:00:01,0:00:02\nStep[br]4\n\n0:00:05,0:00:06\n5\n",
    ],
)
def test_a_cues_name_is_no_word_but_a_spoken_number_is(tmp_path, text):
    assert read(tmp_path, text) == [(1, 2, "Step 4"), (5, 6, "5")]


def test_a_cue_without_readable_times_is_named(tmp_path, caplog):
    text = SRT.replace("00:01:03,000", "00:01:O3,000")
    assert read(tmp_path, text) == EXPECTED[:1]
    assert "left out 1 of 2 subtitles, whose times cannot be read, as in '00:01:O3" in caplog.text


@pytest.mark.parametrize("text", [SRT, VTT, ASS, SBV])
def test_a_legacy_code_page(tmp_path, text):
    said = "Прикрутите полку к боковой стенке и проверьте, ровно ли она стоит"
    (tmp_path / "a.srt").write_bytes(text.replace("café", said).encode("cp1251", "ignore"))
    assert read_subtitles(tmp_path / "a.srt")[0].text == f"Fit the {said} shelf"


def test_a_track_of_readings_or_of_sounds_gives_way_to_the_next(tmp_path):
    readings = subrip(
        [(second, second + 1, f"ISO 200, GPS (8.5{second}, 47.3, 410)") for second in range(9)]
    )
    tracks = [readings, subrip([(1, 2, "[Music]")]), SRT]
    assert embedded_subtitles(film(tmp_path / "a.mkv", 2, subtitles=tracks)) == EXPECTED


def test_captions_without_full_stops_stay_apart_unless_they_are_mere_words():
    lines = ["peel both of the pears", "then slice them thinly", "and", "serve them cold"]
    captions = [Passage(3 * index, 3 * index + 3, line) for index, line in enumerate(lines)]
    assert as_sentences(captions) == [*captions[:2], (6, 12, "and serve them cold")]


def test_a_subrip_track_with_empty_lines_in_a_cue(tmp_path):
    video = film(tmp_path / "a.mkv", 60, subtitles=[subrip([(1, 2, "_Peel.__Slice.")])])
    video.write_bytes(video.read_bytes().replace(b"_Peel.__Slice.", b"\nPeel.\n\nSlice."))
    assert embedded_subtitles(video) == [(1, 2, "Peel. Slice.")]
