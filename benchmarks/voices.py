"""What music costs the speech cue, and how much speech is transcribed with music behind it.

python -m benchmarks.voices ROOT

ROOT is `/` if Debian's asterisk-core-sounds-en, asterisk-core-sounds-en-wav and
asterisk-moh-opsound-wav are installed, or else the folder into which `dpkg -x` unpacked them.
They hold one speaker's telephone prompts with their text, and instrumental music, all at 8 kHz.
"""

import argparse
import gzip
import re
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.io import wavfile
from scipy.signal import resample_poly

from benchmarks.added_cues import RATE, write_sound
from benchmarks.tables import print_table
from stepline._support.cache import Cache
from stepline._support.progress import showing_progress
from stepline.features.speech.transcription import DEFAULT_RECOGNISER, Transcriber
from stepline.media.captions import Passage

TEN_MINUTES = 600 * RATE
SENTENCE_COUNT, WORDS_PER_SENTENCE = 30, range(5, 25)
SPEECH_RMS = 0.03


def read_sound(path: Path) -> np.ndarray:
    rate, samples = wavfile.read(path)
    return resample_poly(samples / 2**15, RATE, rate)


def at_level(sound: np.ndarray, decibels: float = 0) -> np.ndarray:
    """Relative to the level of the speech."""
    return sound * SPEECH_RMS * 10 ** (decibels / 20) / np.sqrt(np.mean(sound**2))


def tune(seconds: float) -> np.ndarray:
    """Plucked chords, two a second, over a drum."""
    random, clock = np.random.default_rng(0), np.arange(RATE // 2) / RATE
    beats = []
    for root in 220 * 2 ** (random.choice([0, 3, 5, 7, 10], int(2 * seconds)) / 12):
        chord = sum(np.sin(2 * np.pi * root * ratio * clock) for ratio in (1, 1.26, 1.5, 2, 3))
        beats.append(
            0.05 * chord * np.exp(-4 * clock)
            + 0.1 * random.normal(size=len(clock)) * np.exp(-40 * clock)
        )
    return np.concatenate(beats)


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[a-z']+", text.lower()))


def _sentences(root: Path) -> list[tuple[Path, str]]:
    listing = root / "usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz"
    folder = root / "usr/share/asterisk/sounds/en_US_f_Allison"
    # Without digits, which can be written in two ways, or remarks in brackets.
    prompts = re.findall(
        r"(?m)^([\w-]+): ([A-Za-z ,.'?]+)$", gzip.decompress(listing.read_bytes()).decode()
    )
    return [
        (folder / f"{name}.wav", text)
        for name, text in prompts
        if words(text).total() in WORDS_PER_SENTENCE and (folder / f"{name}.wav").exists()
    ]


def continuous_speech(
    root: Path, lines: Sequence[tuple[float, np.ndarray, str]] = ()
) -> tuple[np.ndarray, list[Passage]]:
    """Ten minutes with no more than a breath between sentences, and what is said when.

    Further `lines`, each with its time, its sound and its text, are put in as soon as they are due.
    """
    sentences, sound, said, first = _sentences(root), np.zeros(TEN_MINUTES), [], 0
    order, due = cycle(np.random.default_rng(0).permutation(len(sentences))), list(lines)
    while True:
        if due and due[0][0] * RATE <= first:
            _, voice, text = due.pop(0)
        else:
            path, text = sentences[next(order)]
            voice = read_sound(path)
        if (end := first + len(voice)) > TEN_MINUTES:
            return sound, said
        sound[first:end] = at_level(voice)
        said.append(Passage(first / RATE, end / RATE, text))
        first = end + RATE // 5


def narration(root: Path) -> tuple[np.ndarray, list[Passage]]:
    """Ten minutes with a sentence every twenty seconds, and what is said when."""
    sentences, sound, said = _sentences(root), np.zeros(TEN_MINUTES), []
    chosen = np.random.default_rng(0).choice(len(sentences), SENTENCE_COUNT, replace=False)
    for first, index in zip(
        range(RATE, TEN_MINUTES, TEN_MINUTES // SENTENCE_COUNT), chosen, strict=True
    ):
        path, text = sentences[index]
        voice = at_level(read_sound(path))
        sound[first : first + len(voice)] = voice
        said.append(Passage(first / RATE, (first + len(voice)) / RATE, text))
    return sound, said


def measure(sound: np.ndarray, said: list[Passage]) -> list[object]:
    """A word counts if it is in a passage that overlaps its sentence in time."""
    with tempfile.TemporaryDirectory() as folder, showing_progress(False):
        write_sound(path := Path(folder) / "sound.wav", sound.clip(-1, 1))
        changes = SimpleNamespace(duration_seconds=len(sound) / RATE)
        video = SimpleNamespace(path=path, digest="", changes=changes)
        wall, cpu = time.perf_counter(), time.process_time()
        heard = Transcriber(DEFAULT_RECOGNISER, "cpu", Cache(None)).transcribe(video)
        seconds = [time.perf_counter() - wall, time.process_time() - cpu]
    if not said:
        return [len(heard), "", "", *seconds]
    texts = [
        " ".join(
            text for start, end, text in heard if start < sentence.end and end > sentence.start
        )
        for sentence in said
    ]
    spoken = [words(sentence.text) for sentence in said]
    right = sum((true & words(text)).total() for true, text in zip(spoken, texts, strict=True))
    word_share = 100 * right / sum(true.total() for true in spoken)
    return [len(heard), f"{sum(map(bool, texts))} of {len(said)}", word_share, *seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    root = parser.parse_args().root
    pieces = sorted(root.glob("usr/share/asterisk/moh/macroform-*.wav"))
    music = np.concatenate([at_level(read_sound(piece)) for piece in pieces])[:TEN_MINUTES]
    speech, said = narration(root)
    # So that no row pays for importing PyTorch.
    measure(speech[: 20 * RATE], [])
    cases = [
        ("silence", np.zeros(TEN_MINUTES), []),
        ("generated music with a beat", tune(600), []),
        ("recorded music", music, []),
        ("speech", speech, said),
        ("speech without a pause", *continuous_speech(root)),
        ("speech, music 10 dB softer", speech + at_level(music, -10), said),
        ("speech, music as loud", speech + at_level(music), said),
        ("speech, music 5 dB louder", speech + at_level(music, 5), said),
    ]
    print_table(
        [
            "ten minutes of",
            "passages",
            "sentences heard",
            "words right, %",
            "seconds",
            "CPU seconds",
        ],
        ([name, *measure(sound, sentences)] for name, sound, sentences in cases),
    )


if __name__ == "__main__":
    main()
