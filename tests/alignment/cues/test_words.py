import shutil
import subprocess
from unittest.mock import Mock

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.io import wavfile

import stepline
from stepline import Cue, Manual, Step
from stepline._support.cache import Cache
from stepline.alignment.cues import words
from stepline.features import screen_text
from stepline.features.extraction import even_bins
from stepline.features.speech import transcription
from stepline.media.captions import Passage
from stepline.media.scan import scan_video
from tests.support.making import (
    ColourEncoder,
    SharpColours,
    colour_pictures,
    colour_video,
    flat,
    write_video,
)

STARTS = [0, 6, 24]
RATE = 22_050


@pytest.fixture
def pictures(tmp_path):
    return colour_pictures(tmp_path / "pictures", ["red", "lime", "blue"])


def starts(video, manual, cue, **options):
    timeline = stepline.align(video, manual, encoders=[ColourEncoder()], **options)
    assert all(cue in step.cues for step in timeline.steps)
    return [step.spans[0].start for step in timeline.steps]


def subtitles(path, texts):
    cues = [
        f"00:00:{at:02d},000 --> 00:00:{at + 2:02d},000\n{text}\n\n"
        for at, text in zip(STARTS, texts, strict=True)
    ]
    path.write_text("".join(cues), encoding="utf-8")
    return path


def with_sound(path, samples):
    with av.open(path, "w") as file:
        video, sound = file.add_stream("libx264", 1), file.add_stream("flac", RATE, layout="mono")
        video.width, video.height = 64, 48
        for _ in range(len(samples) // RATE):
            file.mux(video.encode(av.VideoFrame.from_ndarray(flat("grey"), "rgb24")))
        frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], "s16", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux([*sound.encode(frame), *sound.encode(), *video.encode()])
    return path


def test_subtitles_beside_the_video_or_given(tmp_path, pictures):
    video = colour_video(tmp_path / "a.mp4", [("grey", 30)])
    file = subtitles(tmp_path / "a.de.srt", ["Schritt eins", "Nun der zweite Schritt", "Schritt 3"])
    beside = starts(video, pictures, Cue.SPEECH)
    assert beside == pytest.approx(STARTS, abs=2)
    assert starts(video, pictures, Cue.SPEECH, subtitles=file.rename(tmp_path / "b.srt")) == beside


@pytest.mark.parametrize("labels", [["0", "1", "2"], ["30", "20", "1.5"], ["1", "2", "1"]])
def test_subtitles_name_the_printed_labels(tmp_path, pictures, labels):
    video = colour_video(tmp_path / "a.mp4", [("grey", 30)])
    subtitles(tmp_path / "a.srt", [f"Step {label}" for label in labels])
    steps = [
        Step(number=at, image=pictures / f"{at}.png", label=label)
        for at, label in enumerate(labels, 1)
    ]
    assert starts(video, steps, Cue.SPEECH) == pytest.approx(STARTS, abs=2)


def test_a_label_that_many_steps_share_is_no_list_of_contents():
    steps = [Step(number=at, label=label) for at, label in enumerate("123121", 1)]
    shown = [Passage(0, 1, "Step 1"), Passage(1, 2, "Step 1, step 2, step 3")]
    [mentions] = words.Words("cpu", Cache(None)).mentions(Cue.SCREEN_TEXT, shown, steps)
    assert mentions.numbers.tolist() == [[1, 0, 0, 1, 0, 1], [0] * 6]


@pytest.mark.parametrize("cards", [["black", "teal", "purple"], ["black"] * 3])
def test_titles_on_the_screen(tmp_path, pictures, cards):
    frames = []
    for second in range(30):
        frame = Image.new("RGB", (320, 180), "grey")
        if (at := second - second % 2) in STARTS:
            frame = Image.new("RGB", (320, 180), cards[STARTS.index(at)])
            ImageDraw.Draw(frame).text(
                (70, 60), f"Step {STARTS.index(at) + 1}", "white", font_size=48
            )
        frames.append(np.asarray(frame))
    video = write_video(tmp_path / "a.mp4", frames, np.arange(30))
    assert starts(video, pictures, Cue.SCREEN_TEXT) == pytest.approx(STARTS, abs=2)


def lettered_video(path, text_at):
    """Thirty seconds in which no two frames look alike."""
    frames = []
    for second in range(30):
        frame = Image.new("RGB", (480, 180), (8 * second, 120 - 4 * second, 90 * (second % 2)))
        ImageDraw.Draw(frame).text((20, 70), text_at(second), "white", font_size=36)
        frames.append(np.asarray(frame))
    return write_video(path, frames, np.arange(30))


@pytest.fixture
def reads(monkeypatch):
    monkeypatch.setattr(screen_text, "read_frame", read := Mock(wraps=screen_text.read_frame))
    return read


def test_a_logo_is_read_in_few_frames_and_loads_no_model(tmp_path, reads, monkeypatch):
    monkeypatch.delattr(words, "PretrainedEncoder")
    steps = [f"Carefully paint all of the door {colour}" for colour in ("red", "lime", "blue")]
    video = lettered_video(tmp_path / "a.mp4", lambda second: "ACME Tools")
    stepline.align(video, steps, encoders=[SharpColours()])
    assert 2 <= reads.call_count <= 12


def test_a_label_in_every_frame_has_more_of_them_read(tmp_path, pictures, reads):
    video = lettered_video(tmp_path / "a.mp4", lambda at: f"Step {sum(at >= s for s in STARTS)}")
    assert starts(video, pictures, Cue.SCREEN_TEXT) == pytest.approx(STARTS, abs=2)
    assert reads.call_count > 12


@pytest.mark.parametrize(
    ("shown", "may_place"),
    [("Paint the door rcd, twice", True), ("ドアを赤く塗る", True), ("File Edit View Help", False)],
)
def test_a_caption_in_the_manuals_words_needs_no_model(monkeypatch, shown, may_place):
    monkeypatch.delattr(words, "PretrainedEncoder")
    texts = ["Now paint the door red, twice.", "ドアを赤く塗る。"]
    steps = [Step(number=at, text=text) for at, text in enumerate(texts, 1)]
    assert words.Words("cpu", Cache(None)).may_place([[shown], [], []], steps) == may_place


def test_nothing_is_read_where_no_step_is_in_doubt(tmp_path, reads):
    video = scan_video(lettered_video(tmp_path / "a.mp4", lambda second: "Step 1"), Cache(None))
    bins, rows = even_bins(30, 1), np.eye(30)
    assert screen_text.read_screen(video, bins, rows, 9, Cache(None), any, np.zeros(30)) == []
    assert not reads.called


def test_sentences_that_whisper_runs_together_are_heard_apart():
    def first_only(sounds):
        return [[Passage(0, len(samples), f"Step {samples[0]:.0f}")] for samples in sounds]

    stretches = np.array([[0, 2], [10, 12], [20, 22], [30, 32]])
    parts = [np.full(2, number) for number in (1, 2, 3, 4)]
    heard = sorted(
        transcription._transcribe_windows(first_only, [transcription._Window(stretches, parts)], 2)
    )
    assert heard == [Passage(10 * at, 10 * at + 1.5, f"Step {at + 1}") for at in range(4)]


@pytest.mark.parametrize("loudness", [0, 5000])
def test_silence_and_steady_sound_load_no_model(tmp_path, pictures, monkeypatch, loudness):
    monkeypatch.delattr(transcription, "PretrainedEncoder")
    hum = np.sin(np.arange(30 * RATE) / 8) + 0.2 * np.random.default_rng(0).normal(size=30 * RATE)
    timeline = stepline.align(
        with_sound(tmp_path / "a.mkv", loudness * hum), pictures, encoders=[ColourEncoder()]
    )
    assert all(Cue.SPEECH not in step.cues for step in timeline.steps)


def test_a_missing_sentence_model_costs_only_its_cue(tmp_path, pictures, monkeypatch, caplog):
    def unreachable(*arguments, **options):
        raise stepline.ModelError("no connection")

    monkeypatch.setattr(words, "PretrainedEncoder", unreachable)
    video = colour_video(tmp_path / "a.mp4", [("grey", 30)])
    subtitles(tmp_path / "a.srt", ["Step 1", "Step 2", "Step 3"])
    manual = Manual(
        steps=[Step(number=at, text=text) for at, text in enumerate(["red", "lime", "blue"], 1)]
    )
    assert starts(video, manual, Cue.SPEECH) == pytest.approx(STARTS, abs=2)
    assert "by step number only. no connection" in caplog.text


def test_an_aligner_loads_its_sentence_model_once(tmp_path, tiny_bert, monkeypatch):
    from stepline.features.encoders import sentences

    monkeypatch.setenv("STEPLINE_SENTENCE_MODEL", str(tiny_bert))
    monkeypatch.setattr(sentences, "SentenceTower", tower := Mock(wraps=sentences.SentenceTower))
    aligner = stepline.Aligner(["red", "lime", "blue"], encoders=[ColourEncoder()])
    video = colour_video(tmp_path / "a.mp4", [("grey", 30)])
    for verb in ("Take", "Paint"):
        said = [f"{verb} {colour}" for colour in ("red", "lime", "blue")]
        aligner.align(video, subtitles=subtitles(tmp_path / f"{verb}.srt", said))
    assert tower.call_count == 1


@pytest.mark.pretrained
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_speech_is_matched_by_meaning_in_another_language(tmp_path, pictures):
    samples = np.zeros(30 * RATE)
    for at, text in zip(
        STARTS,
        ["First we boil the water.", "Now cut the onion.", "Finally wash the plates."],
        strict=True,
    ):
        subprocess.run(["espeak-ng", "-s", "140", "-w", tmp_path / "line.wav", text], check=True)
        voice = wavfile.read(tmp_path / "line.wav")[1]
        samples[at * RATE : at * RATE + len(voice)] = voice
    texts = ["Wasser zum Kochen bringen", "Das Geschirr waschen", "Zwiebel schneiden"]
    steps = [
        Step(number=at, text=text, image=pictures / f"{at}.png") for at, text in enumerate(texts, 1)
    ]
    encoder = ColourEncoder()
    encoder.reads_text = False
    timeline = stepline.align(
        with_sound(tmp_path / "a.mkv", samples), Manual(steps=steps), encoders=[encoder]
    )
    for step, said_at in zip(timeline.steps, [0, 24, 6], strict=True):
        assert step.spans[0].start < said_at + 2 < step.spans[0].end
