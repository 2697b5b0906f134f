"""From subtitles and sound, as they come in real life, to the right steps and times."""

import shutil
import subprocess

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

import stepline
from stepline import Cue, Timeline
from stepline._support.cache import Cache
from stepline.alignment.cues import words
from stepline.features.speech.transcription import DEFAULT_RECOGNISER, Transcriber
from stepline.media.captions import Passage
from stepline.media.scan import scan_video
from stepline.media.subtitles import read_subtitles
from tests.media.films import RATE, film, subrip, syllables
from tests.support.making import ColourEncoder, colour_pictures

# Far from an even split, which is what a video without words gets.
STARTS, SECONDS = [0, 6, 24], 30
SAID = [Passage(at, at + 2, f"Step {number}.") for number, at in enumerate(STARTS, 1)]
READINGS = [(at, at + 1, f"ISO 200, GPS (8.5{at}, 47.3, 410)") for at in range(SECONDS)]
ROLLING = "WEBVTT\n\n" + subrip(
    [
        (0, 2, " \nstep<00:00:00.500><c> one</c>"),
        (2, 2.01, "step one\n "),
        (6, 7, "step one\nstep<00:00:06.500><c> two</c>"),
        (7, 8, "step two\nof<00:00:07.500><c> it</c>"),
        (24, 26, "of it\nstep<00:00:24.500><c> three</c>"),
    ]
).replace(",", ".")


@pytest.fixture
def pictures(tmp_path):
    return colour_pictures(tmp_path / "pictures", ["red", "lime", "blue"])


def require_right_times(timeline):
    assert [Cue.SPEECH in step.cues for step in timeline.steps] == [True] * 3
    assert [step.spans[0].start for step in timeline.steps] == pytest.approx(STARTS, abs=2)


def aligned(folder, pictures, text, place):
    video = film(folder / "a.mkv", SECONDS, subtitles=[text] * (place == "inside"))
    file = folder / ("a.srt" if place == "beside" else "other.srt")
    file.write_text(text, encoding="utf-8")
    given = file if place == "given" else None
    return stepline.align(video, pictures, encoders=[ColourEncoder()], subtitles=given)


@pytest.mark.parametrize(("place", "hour"), [("given", 1), ("beside", 10), ("inside", 1)])
def test_broadcast_time_codes_are_shifted(tmp_path, pictures, caplog, place, hour):
    require_right_times(aligned(tmp_path, pictures, subrip(SAID, 3600 * hour), place))
    assert f"count from the time code {hour}:00:00.0, and were shifted" in caplog.text


@pytest.mark.parametrize("place", ["given", "beside", "inside"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [(subrip(SAID, 600), "from 10:00.0 to 10:26.0, outside the video"), (subrip(READINGS), None)],
    ids=["outside the video", "telemetry"],
)
def test_useless_subtitles_give_way_to_the_sound(tmp_path, monkeypatch, caplog, place, text, cause):
    monkeypatch.setattr(Transcriber, "transcribe", lambda *arguments: SAID)
    video = film(tmp_path / "a.mkv", SECONDS, subtitles=[text] * (place == "inside"))
    file = tmp_path / ("a.SRT" if place == "beside" else "other.srt")
    file.write_text(text, encoding="utf-8")
    given = read_subtitles(file) if place == "given" else None
    assert words.Words("cpu", Cache(None)).spoken(scan_video(video, Cache(None)), given) == SAID
    assert cause is None or cause in caplog.text


def test_a_drones_file_gives_way_to_subtitles_beside_it(tmp_path, pictures, caplog):
    (tmp_path / "a.en.vtt").write_text(ROLLING, encoding="utf-8")
    require_right_times(aligned(tmp_path, pictures, subrip(READINGS), "beside"))
    assert "a.srt: a camera's readings, not speech" in caplog.text


def test_a_number_that_runs_on_into_the_next_caption(tmp_path, pictures):
    lines = [(0, 2, "step one"), (5, 6, "and now we come to step"), (6, 8, "two of them")]
    text = subrip([*lines, (24, 26, "step three")])
    require_right_times(aligned(tmp_path, pictures, text, "beside"))


def test_the_command(tmp_path, pictures, run, tiny_dinov2):
    film(tmp_path / "a.mkv", SECONDS, subtitles=[subrip(READINGS)])
    (tmp_path / "a.srt").write_text(subrip(SAID, 3600).replace(",000", ""), encoding="utf-8")
    status, _, errors = run("align", "a.mkv", pictures, "--encoder", tiny_dinov2, "-o", "out")
    assert status == 0
    assert "1:00:00.0" in errors
    require_right_times(Timeline.load(tmp_path / "out" / "timeline.json"))


@pytest.mark.pretrained
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_whisper_hears_a_breathless_voice_to_its_end_after_a_track_of_music(tmp_path):
    text = (
        "first wash the potatoes in cold water and cut them into small pieces then put a large pot "
        "on the fire and wait until the water is hot while you wait take two onions and a carrot "
        "and cut them as well now put everything into the pot and add a little salt and pepper "
        "after twenty minutes take the pot off the fire and let it stand for a moment then pour "
        "the soup into a bowl and bring it to the table with some bread and a glass of milk"
    )
    subprocess.run(["espeak-ng", "-s", "175", "-w", tmp_path / "talk.wav", text], check=True)
    rate, samples = wavfile.read(tmp_path / "talk.wav")
    talk = resample_poly(samples / 2**15, RATE, rate)
    seconds = len(talk) / RATE
    sounds = [[syllables(5, [(0, 5)], 330)], [talk, -talk]]
    video = scan_video(film(tmp_path / "a.mkv", round(seconds), sounds), Cache(None))
    passages = Transcriber(DEFAULT_RECOGNISER, "cpu", Cache(None)).transcribe(video)
    heard = " ".join(passage.text for passage in passages).lower()
    assert np.mean([word in heard for word in set(text.split())]) > 0.8
    assert "milk" in passages[-1].text
    assert passages[-1].end == pytest.approx(seconds, abs=1)
