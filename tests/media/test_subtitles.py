import pytest

from stepline import InputError
from stepline.media.subtitles import (
    Passage,
    as_sentences,
    embedded_subtitles,
    read_subtitles,
    subtitles_beside,
)
from tests.making import colour_video, with_tracks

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


def test_only_a_videos_own_file_is_taken(tmp_path):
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
