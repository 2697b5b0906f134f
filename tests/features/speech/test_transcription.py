"""Which channel is heard, and when. A stand-in for Whisper knows each voice by its pitch."""

from types import SimpleNamespace

import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline.features.speech import transcription, whisper
from stepline.features.speech.voices import find_voices
from stepline.media.captions import Passage
from stepline.media.sound import has_sound
from tests.media.films import RATE, film, hiss, syllables

SECONDS = 12
SPEAKERS = {200: "Ann speaks for a while", 260: "Bob speaks for a while"}
ANN, BOB = syllables(SECONDS, [(2, 5)], 200), syllables(SECONDS, [(8, 11)], 260)
DUBBED = syllables(SECONDS, [(2, 5)], 260)
MUSIC, NOISE = 3 * syllables(SECONDS, [(0, SECONDS)], 330), hiss(SECONDS)
SILENCE = 0 * NOISE


class PitchWhisper:
    def __init__(self, folder, device):
        pass

    def __call__(self, samples):
        pitch_hz = round(abs(np.fft.rfft(samples)).argmax() * RATE / len(samples), -1)
        return [Passage(0, len(samples) / RATE, SPEAKERS[pitch_hz])] if pitch_hz in SPEAKERS else []

    def confidence(self, samples):
        return 0.8 if self(samples) else 0.1


@pytest.fixture
def hear(monkeypatch):
    model = SimpleNamespace(folder=None, identity="pitch")
    monkeypatch.setattr(transcription, "PretrainedEncoder", lambda *arguments: model)
    monkeypatch.setattr(whisper, "Whisper", PitchWhisper)

    def hear(path):
        video = SimpleNamespace(path=path, digest=path.name)
        passages = transcription.transcribe(video, "pitch", "cpu", Cache.open())
        assert transcription.transcribe(video, "pitch", "cpu", Cache.open()) == passages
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


def test_speech_without_a_pause_is_cut_where_it_is_quietest(tmp_path):
    talk = syllables(40, [(0, 40)], 200) + hiss(40) / 100
    talk[round(25.4 * RATE) : round(25.6 * RATE)] = 0
    [voice] = find_voices(film(tmp_path / "a.mkv", 40, [[talk]]))
    [[first], [second]] = transcription._windows(voice.times)
    assert [*first, *second] == pytest.approx([0, 25.5, 25.5, 40], abs=0.25)
    assert first[1] == second[0]
