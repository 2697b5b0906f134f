"""The editor's transcript is what the alignment used, and needs no model."""

import stepline
from stepline._support.cache import Cache
from stepline.alignment.spoken import known_sentences
from stepline.media.captions import Passage
from tests.support.making import SHOTS, ColourEncoder, colour_pictures, colour_video


def test_given_subtitles_outlast_their_file_and_come_before_those_beside_the_video(tmp_path):
    video = colour_video(tmp_path / "a.mp4", SHOTS)
    pictures = colour_pictures(tmp_path / "pictures", ["red", "lime"])
    for name, words in {"a.srt": "Beside it.", "given.srt": "Step two, 橋."}.items():
        (tmp_path / name).write_text(f"00:00:03,000 --> 00:00:05,000\n{words}\n", encoding="utf-8")
    options = {"encoders": [ColourEncoder()], "subtitles": tmp_path / "given.srt"}
    timeline = stepline.align(video, pictures, **options)
    (tmp_path / "given.srt").unlink()
    assert known_sentences(timeline.video, Cache.open()) == [Passage(3, 5, "Step two, 橋.")]


def test_a_video_that_has_moved_has_no_sentences(tmp_path):
    video = stepline.Video(path=tmp_path / "gone.mp4", duration=11)
    assert known_sentences(video, Cache.open()) == []
