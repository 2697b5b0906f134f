"""Which channel is heard, and when. Stand-ins for both models know each voice by its pitch."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline.features.speech import transcription, voices, whisper, whisper_tokens
from stepline.media.captions import Passage
from stepline.media.sound import has_sound
from tests.media.films import RATE, film, hiss, syllables

SECONDS = 12
SPEAKERS = {200: "Ann speaks for a while", 260: "Bob speaks for a while"}
ANN, BOB = syllables(SECONDS, [(2, 5)], 200), syllables(SECONDS, [(8, 11)], 260)
DUBBED = syllables(SECONDS, [(2, 5)], 260)
MUSIC, NOISE = 3 * syllables(SECONDS, [(0, SECONDS)], 330), hiss(SECONDS)
SILENCE = 0 * NOISE


def speaker(samples):
    pitch_hz = round(abs(np.fft.rfft(samples)).argmax() * RATE / len(samples), -1)
    return SPEAKERS.get(pitch_hz)


def pitch_detector(samples):
    """Sure of a voice with silent pauses, and less so of one with sound behind it."""
    probability = 0.95 if (samples == 0).mean() > 0.5 else 0.8
    quarters = np.split(samples, range(4096, len(samples), 4096))
    return np.repeat([probability * bool(speaker(quarter)) for quarter in quarters], 8)


class PitchWhisper:
    def __init__(self, network=None):
        pass

    def __call__(self, sounds, report):
        texts = map(speaker, sounds)
        return [
            [Passage(0, len(sound) / RATE, text)] * bool(text)
            for sound, text in zip(sounds, texts, strict=True)
        ]


@pytest.fixture
def hear(monkeypatch):
    model = SimpleNamespace(folder=None, identity="pitch")
    monkeypatch.setattr(transcription, "PretrainedEncoder", lambda *arguments, **options: model)
    monkeypatch.setattr(voices, "VoiceDetector", lambda: pitch_detector)
    monkeypatch.setattr(whisper, "Whisper", PitchWhisper)
    monkeypatch.setattr(whisper_tokens, "WhisperNetwork", lambda *arguments: None)

    def hear(path):
        changes = SimpleNamespace(duration_seconds=SECONDS)
        video = SimpleNamespace(path=path, digest=path.name, changes=changes)
        passages = transcription.Transcriber("pitch", "cpu", Cache.open()).transcribe(video)
        assert transcription.Transcriber("pitch", "cpu", Cache.open()).transcribe(video) == passages
        return [(round(start), round(end), text[:3]) for start, end, text in passages]

    return hear


ONE_VOICE = {
    "mono": [[ANN]],
    "stereo": [[ANN, ANN]],
    "opposite phase": [[ANN, -ANN]],
    "on the right only": [[SILENCE, ANN]],
    "beside noise": [[NOISE, ANN]],
    "beside music": [[MUSIC, ANN]],
    "the centre of 5.1": [[MUSIC, MUSIC, ANN, SILENCE, NOISE, NOISE]],
    "the rear of 5.1": [[SILENCE] * 5 + [ANN]],
    "channels without names": [[NOISE, SILENCE, SILENCE, ANN]],
    "after a silent track": [[SILENCE], [ANN]],
    "after noise and music": [[NOISE], [MUSIC, MUSIC], [ANN, -ANN]],
    "before music": [[ANN], [MUSIC]],
    "on two tracks": [[ANN], [ANN]],
    "before its translation": [[ANN], [DUBBED]],
    "after a voice that is less clear": [[DUBBED + NOISE / 20], [ANN]],
}


@pytest.mark.parametrize("place", ONE_VOICE)
def test_a_voice_is_heard_once_wherever_it_is(tmp_path, hear, place):
    assert hear(film(tmp_path / "a.mkv", SECONDS, ONE_VOICE[place])) == [(2, 5, "Ann")]


@pytest.mark.parametrize("sounds", [[[BOB, ANN]], [[BOB], [MUSIC], [ANN]]])
def test_speakers_with_a_microphone_each(tmp_path, hear, sounds):
    assert hear(film(tmp_path / "a.mkv", SECONDS, sounds)) == [(2, 5, "Ann"), (8, 11, "Bob")]


def test_a_track_without_a_decoder_is_passed_over(tmp_path, hear):
    video = film(tmp_path / "a.mkv", SECONDS, [[NOISE, NOISE], [ANN]])
    video.write_bytes(video.read_bytes().replace(b"A_PCM/INT/LIT", b"A_NEW/UNKNOWN", 1))
    assert has_sound(video)
    assert hear(video) == [(2, 5, "Ann")]


def test_the_windows_of_speech_without_a_pause_meet_where_it_was_cut():
    [[first], [second]] = transcription._windows(np.array([[0, 25.5], [25.5, 40]]))
    assert [*first, *second] == [0, 25.5, 25.5, 40.25]


def test_speech_is_heard_after_any_number_of_windows_without_words(tmp_path):
    sound = np.r_[np.zeros(60 * RATE), ANN]
    times = np.array([[0, 28], [30, 58], [62, 65]])
    voice = voices.Voice(voices.Channel(1, 0), times, 0.9)
    video = film(tmp_path / "a.mkv", 72, [[sound]])
    [passage] = transcription._transcribe_voices(video, [voice], PitchWhisper())
    assert passage[:2] == pytest.approx((62, 65), abs=0.25)


@pytest.mark.usefixtures("hear")
def test_whisper_is_loaded_once_for_many_videos(tmp_path, monkeypatch):
    monkeypatch.setattr(whisper, "Whisper", loader := Mock(wraps=PitchWhisper))
    transcriber = transcription.Transcriber("pitch", "cpu", Cache(None))
    changes = SimpleNamespace(duration_seconds=SECONDS)
    for name, sound in [("Ann", ANN), ("Bob", BOB)]:
        path = film(tmp_path / f"{name}.mkv", SECONDS, [[sound]])
        [passage] = transcriber.transcribe(SimpleNamespace(path=path, digest=name, changes=changes))
        assert passage.text.startswith(name)
    assert loader.call_count == 1
