"""The real Whisper, in batches, against what transformers makes of each piece alone."""

import shutil

import pytest
import torch
import transformers
from scipy.signal import resample_poly

from benchmarks.added_cues import RATE, synthetic_voice
from stepline._support.cache import Cache
from stepline.features.encoders.arithmetic import Arithmetic
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.speech.transcription import DEFAULT_RECOGNISER
from stepline.features.speech.whisper_tokens import Piece, WhisperNetwork
from stepline.media.sound import SAMPLES_PER_SECOND

pytestmark = [
    pytest.mark.pretrained,
    pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng"),
]

SENTENCES = ["First we boil the water.", "Now wash the plates and put them on the table."]


@pytest.fixture(scope="module")
def folder():
    return PretrainedEncoder(DEFAULT_RECOGNISER, "cpu", Cache(None), "speech").folder


@pytest.fixture(scope="module")
def pieces():
    voices = (synthetic_voice(text, "en") for text in SENTENCES)
    return [Piece(resample_poly(voice, SAMPLES_PER_SECOND, RATE), None) for voice in voices]


def decoded(network, pieces, is_stuck=lambda tokens: False):
    decodings = network.decode(pieces, is_stuck, (counts := []).append)
    assert sum(counts) == len(pieces)
    return decodings


def test_a_batch_gives_the_tokens_of_generate_and_a_stuck_piece_is_cut_off(folder, pieces):
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    hear = transformers.WhisperFeatureExtractor.from_pretrained(folder)
    short, long = (
        model.generate(
            hear(
                piece.samples, sampling_rate=SAMPLES_PER_SECOND, return_tensors="pt"
            ).input_features,
            task="transcribe",
            return_timestamps=True,
        )[0].tolist()
        for piece in pieces
    )
    network, limit = WhisperNetwork(folder, "cpu", is_reduced=False), len(long) - 1
    found = decoded(network, pieces, lambda tokens: len(tokens) == limit)
    assert [decoding[1:] for decoding in found] == [(short, False), (long[:limit], True)]


@pytest.mark.parametrize("settings", [{"weight_levels": 63}, {"uses_bfloat16": True}], ids=str)
def test_reduced_precision_hears_the_words(folder, pieces, settings, monkeypatch):
    monkeypatch.setattr(
        Arithmetic, "fastest", lambda device: Arithmetic(torch.device("cpu"), **settings)
    )
    network = WhisperNetwork(folder, "cpu", is_reduced=True)
    [decoding] = decoded(network, pieces[:1])
    assert "water" in network.text(decoding.tokens)
