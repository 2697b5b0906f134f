"""Generated narration, titles and manual pages over real videos. Needs `espeak-ng`.

python -m benchmarks.added_cues FOLDER SATSUMAS -o WORK

The folders are described in docs/benchmarks.md. A synthetic voice says four steps in five, half a
second to two seconds early, with chatter between. Titles and pages show for a step's first three
seconds. All of it is cleaner than life, so this shows that the cues work, and no more.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import av
import numpy as np
from PIL import Image, ImageDraw
from scipy.io import wavfile

from benchmarks.tables import print_table
from stepline import Timeline
from stepline._support.cache import Cache
from stepline.features.speech.transcription import DEFAULT_RECOGNISER, Transcriber
from stepline.media.captions import Passage
from stepline.media.pictures import load_picture
from stepline.media.scan import scan_video
from stepline.timeline.metrics import Interval, Score, best_intervals, span_ious
from stepline.timeline.scoring import read_true_spans
from tools.procedures import aligner_of, video_of

WRITTEN = json.loads(Path(__file__).with_name("narration.json").read_text(encoding="utf-8"))
RATE = 22_050
SHOWN_SECONDS = 3


def synthetic_voice(text: str, language: str) -> np.ndarray:
    with TemporaryDirectory() as folder:
        path = Path(folder, "line.wav")
        subprocess.run(["espeak-ng", "-v", language, "-s", "150", "-w", path, text], check=True)
        return wavfile.read(path)[1] / 2**16


def narrate(
    path: Path, texts: list[str], language: str, truth: list[list[Interval]], seconds: float
) -> None:
    random, sound, free_from = np.random.default_rng(0), np.zeros(int((seconds + 30) * RATE)), 0
    lines = []
    for at, (text, spans) in enumerate(zip(texts, truth, strict=True)):
        for start, end in spans:
            lines += [(start - random.uniform(0.5, 2), text)] * (at % 5 != 2)
            lines += [((start + end) / 2, random.choice(WRITTEN["chatter"][language]))] * (
                end - start > 12
            )
    for start, text in sorted(lines):
        voice, first = synthetic_voice(text, language), max(int(start * RATE), free_from)
        sound[first : first + len(voice)] = voice
        free_from = first + len(voice)
    write_sound(
        path, sound[: int(seconds * RATE)] + 0.003 * random.normal(size=int(seconds * RATE))
    )


def write_sound(path: Path, sound: np.ndarray) -> None:
    wavfile.write(path, RATE, (sound * 32767).astype(np.int16))


def heard(video: Path, sound: Path) -> list[Passage]:
    """As if the video had this sound, without encoding its frames again."""
    scanned = replace(scan_video(video, Cache.open()), path=sound)
    return Transcriber(DEFAULT_RECOGNISER, "auto", Cache(None)).transcribe(scanned)


def overlay(
    source: Path, path: Path, truth: list[list[Interval]], pictures: list[Path] | None
) -> None:
    """A copy with each step's title, or its picture, over its first seconds."""
    with av.open(source) as film, av.open(path, "w") as copy:
        stream = copy.add_stream(
            "libx264", film.streams.video[0].average_rate, {"preset": "veryfast"}
        )
        stream.width, stream.height = size = (640, 360)
        for frame in film.decode(video=0):
            picture = frame.to_image().resize(size)
            for at, spans in enumerate(truth):
                if not any(0 <= frame.time - start < SHOWN_SECONDS for start, _ in spans):
                    continue
                picture = Image.new("RGB", size, "white" if pictures else "navy")
                if pictures:
                    picture.paste(load_picture(pictures[at], 350), (160, 5))
                else:
                    ImageDraw.Draw(picture).text(
                        (220, 150), f"Step {at + 1}", "white", font_size=56
                    )
            copy.mux(stream.encode(av.VideoFrame.from_image(picture)))
        copy.mux(stream.encode())


def variants(
    video: Path, manual: Path, truth: list[list[Interval]], said: dict[str, list[str]], work: Path
) -> Iterator[tuple[str, Timeline]]:
    aligner, sound = aligner_of(manual), work / "sound.wav"
    yield "as it is", (plain := aligner.align(video).timeline)
    numbers = [f"This is step number {step.number}." for step in plain.steps]
    for name, language, texts in [
        ("numbers", "en", numbers),
        *((f"words, {key}", key, said[key]) for key in said),
    ]:
        narrate(sound, texts, language, truth, plain.video.duration)
        yield name, aligner.align(video, subtitles=heard(video, sound)).timeline
    if not said:
        for name, pictures in [("titles", None), ("pages", [step.image for step in plain.steps])]:
            overlay(video, work / f"{name}.mp4", truth, pictures)
            yield name, aligner.align(work / f"{name}.mp4").timeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("satsumas", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="where made files go")
    arguments = parser.parse_args()
    (work := arguments.output).mkdir(parents=True, exist_ok=True)
    cases = {
        name: (
            video_of(arguments.folder / name),
            *[arguments.folder / name / "truth.json"] * 2,
            said,
        )
        for name, said in WRITTEN["videos"].items()
    }
    ikea = (arguments.satsumas / "video.mp4", arguments.satsumas / "manual.pdf")
    cases["satsumas"] = (*ikea, Path(__file__).with_name("satsumas.json"), {})
    columns, rows = ["as it is", "numbers", "words, en", "words, de", "titles", "pages"], []
    for name, (video, manual, truth_file, said) in cases.items():
        truth = read_true_spans(truth_file)
        scores = {
            variant: Score.from_ious(span_ious(best_intervals(timeline), truth)).miou
            for variant, timeline in variants(video, manual, truth, said, work)
        }
        rows.append([name, *(scores.get(column, "") for column in columns)])
    rows.append(
        ["mean of the first three", *map(mean, list(zip(*rows[:3], strict=True))[1:5]), "", ""]
    )
    print_table(["mIoU", *columns], rows)


if __name__ == "__main__":
    main()
