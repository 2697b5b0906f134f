"""The real detector on a synthetic voice, and the stretches that are made of its probabilities."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from stepline.features.speech import voice_activity
from stepline.features.speech.voice_activity import BLOCK_SECONDS, VoiceDetector, speech_times
from stepline.features.speech.voices import Channel, find_voices
from tests.media.films import RATE, film, hiss, syllables

SECONDS, FRAME_SECONDS = 20, 0.032
# Across the end of the first block.
SAID_AT = BLOCK_SECONDS - 1
BEAT = syllables(SECONDS, [(0, SECONDS)], 330)


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    subprocess.run(["espeak-ng", "-w", path, "Now put the onions into a large pot"], check=True)
    rate, samples = wavfile.read(path)
    voice = resample_poly(np.trim_zeros(samples) / 2**15, RATE, rate)
    return np.pad(voice, (SAID_AT * RATE, (SECONDS - SAID_AT) * RATE - len(voice)))


@pytest.mark.parametrize(
    ("gain", "background"),
    [(1, 0), (0.03, 0), (1, BEAT / 2), (1, hiss(SECONDS) / 5)],
    ids=["alone", "faint", "over a beat", "over noise"],
)
def test_a_voice_is_found_on_its_channel_at_its_time(tmp_path, talk, gain, background):
    video = film(tmp_path / "a.mkv", SECONDS, [[3 * BEAT, gain * talk + background]])
    [voice] = find_voices(video, SECONDS)
    assert voice.channel == Channel(1, 1)
    said = np.flatnonzero(talk)[[0, -1]] / RATE
    assert voice.times.ravel()[[0, -1]] == pytest.approx(said, abs=0.25)


def test_noise_makes_a_voice_less_probable(tmp_path, talk):
    video = film(tmp_path / "a.mkv", SECONDS, [[talk + hiss(SECONDS) / 2], [talk]])
    noisy, clean = find_voices(video, SECONDS)
    assert noisy.probability < clean.probability


def test_blocks_give_what_the_whole_sound_gives(talk):
    sound, detector = talk[:-100] + hiss(SECONDS)[:-100] / 50, VoiceDetector()
    in_blocks = [detector(block) for block in np.split(sound, [BLOCK_SECONDS * RATE])]
    assert np.concatenate(in_blocks) == pytest.approx(VoiceDetector()(sound), abs=1e-5)


def test_a_beat_and_noise_are_no_voices(tmp_path):
    assert not find_voices(film(tmp_path / "a.mkv", SECONDS, [[BEAT, hiss(SECONDS)]]), SECONDS)


def test_silence_loads_no_model(tmp_path, monkeypatch):
    monkeypatch.delattr(voice_activity, "_session")
    assert not find_voices(film(tmp_path / "a.mkv", SECONDS, [[hiss(SECONDS) / 2000]]), SECONDS)


def test_the_detector_needs_no_pytorch_and_turns_telemetry_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = (
        "import os, sys, numpy\n"
        "from stepline.features.speech.voice_activity import VoiceDetector\n"
        "assert 'onnxruntime' not in sys.modules\n"
        "VoiceDetector()(numpy.ones(1000))\n"
        "assert 'torch' not in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        pytest.param([], [], id="no sound"),
        pytest.param([(0.4, 50)], [], id="never probable enough"),
        pytest.param([(0.4, 10), (0.9, 10), (0.4, 10), (0.1, 10)], [[10, 30]], id="it fades out"),
        pytest.param([(0.9, 5), (0.1, 3), (0.9, 5)], [[0, 13]], id="a gap within a word"),
        pytest.param([(0.9, 10), (0.1, 4), (0.9, 10)], [[0, 10], [14, 24]], id="a pause"),
        pytest.param([(0.1, 10), (0.9, 7), (0.1, 10)], [], id="a click"),
        pytest.param(
            [(0.9, 100), (0.5, 1), (0.9, 699), (0.6, 1), (0.9, 449)],
            [[0, 800], [800, 1250]],
            id="too long, so cut at a late dip",
        ),
    ],
)
def test_stretches(runs, expected):
    probabilities = np.array([probability for probability, count in runs for _ in range(count)])
    assert (speech_times(probabilities) / FRAME_SECONDS).round().tolist() == expected
