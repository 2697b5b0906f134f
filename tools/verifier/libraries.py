"""Libraries of YouCook2's narration, and questions to them with their right answers."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image

from stepline import Library, Span, Step, Timeline, Video
from stepline._support.arrays import Floats
from stepline._support.files import replacing
from stepline._support.progress import progress_bar
from stepline.library.windows import RIGHT_IOU
from stepline.research.cvspp.metrics import iou
from stepline.timeline import aligned_step
from stepline.timeline.metrics import Interval
from tools.default_model.narration import Narration, read_narration
from tools.verifier.procedures import read_labels

_MARGIN_SECONDS = 2.0


class Blind:
    """Stands in for the picture encoders, since the videos have no pictures."""

    name = identity = "blind"
    reads_text = False

    def encode_pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        return np.ones((len(pictures), 8))

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        raise TypeError("it reads no text")


class Window(NamedTuple):
    """Of the video whose file has this stem."""

    video: str
    times: Interval


class Question(NamedTuple):
    """`windows` are its answer, if it has one. `about` is the video that it was written from."""

    kind: str
    start: str | None
    goal: str | None
    windows: list[Window]
    about: str | None = None

    def is_answered_by(self, windows: Sequence[Window]) -> bool:
        """With the right videos, each at an IoU of 0.3."""
        return len(windows) == len(self.windows) and all(
            given.video == true.video and iou(given.times, true.times) >= RIGHT_IOU
            for given, true in zip(windows, self.windows, strict=True)
        )


class Quiz(NamedTuple):
    """The `videos` of a library, which `replaced` those of the whole one, and its questions."""

    name: str
    videos: dict[str, Narration]
    questions: list[Question]
    replaced: list[str]


def quizzes(videos: Sequence[Path], labels: Path) -> Iterator[Quiz]:
    """The whole library, and two in which pairs of videos are cut at a step that they share."""
    whole = {video.name: read_narration(video, {}) for video in videos}
    questions = [
        question(
            whole, line["kind"], line["from"], line["to"], line.get("video"), line.get("steps")
        )
        for line in read_labels(labels / "questions.jsonl")
    ]
    yield Quiz("whole", whole, questions, [])
    joins = read_labels(labels / "joins.jsonl")
    for number, is_in_order in enumerate((True, False), 1):
        parts: dict[str, Narration] = {}
        questions, replaced = [], []
        for join in (one for one in joins if (one["first"] < one["second"]) == is_in_order):
            (last, first), names = join["shared"], [join["first"], join["second"]]
            head, tail = _excerpt(whole[names[0]], 0, last), _excerpt(whole[names[1]], first - 1)
            parts |= {head.name: head, tail.name: tail}
            replaced += names
            for asked in join["questions"]:
                windows = [
                    true_window(head, asked["steps"][0], last),
                    true_window(tail, 2, asked["steps"][1] - first + 1),
                ]
                questions.append(Question("joined", asked["from"], asked["to"], windows))
        yield Quiz(f"split-{number}", parts, questions, replaced)


def question(
    videos: dict[str, Narration],
    kind: str,
    start: str | None,
    goal: str | None,
    about: str | None,
    steps: Sequence[int] | None,
) -> Question:
    """It is answered by the first to the last of the `steps`, if there are any."""
    windows = [true_window(videos[about], *steps)] if about and steps else []
    return Question(kind, start, goal, windows, about)


def true_window(video: Narration, first: int, last: int) -> Window:
    """Of the steps with these numbers, and those between."""
    times = [time for [span] in video.spans[first - 1 : last] for time in span]
    return Window(video.name, (min(times), max(times)))


def built(quiz: Quiz, work: Path, is_drafted: bool) -> Library:
    """Its library in `work`, which is kept. The whole one must be built first."""
    kind = "drafts" if is_drafted else "true-steps"
    folder, staged = work / f"{kind}-{quiz.name}", work / f"{kind}-{quiz.name}.unfinished"
    if not folder.exists():
        shutil.rmtree(staged, ignore_errors=True)
        library = Library(staged, encoders=[Blind()], progress=False)
        if quiz.replaced:
            shutil.copytree(work / f"{kind}-whole", staged)
            library.remove([f"{name}.mkv" for name in quiz.replaced])
        with progress_bar(f"Building {folder.name}", len(quiz.videos)) as report:
            for done, narration in enumerate(quiz.videos.values(), 1):
                timeline = blank_video(narration, work / "videos")
                assert timeline.video.path
                result = library.add(timeline.video.path, timeline=None if is_drafted else timeline)
                assert result.added, result
                report(done)
        staged.rename(folder)
    return Library(folder, encoders=[Blind()], progress=False)


def blank_video(narration: Narration, folder: Path) -> Timeline:
    """Write a black video with the narration as subtitles beside it. Returns its true timeline."""
    path, seconds = folder / f"{narration.name}.mkv", int(narration.seconds) + 1
    if not path.exists():
        cues = [
            f"{_clock(one.start)} --> {_clock(one.end)}\n{one.text}" for one in narration.passages
        ]
        folder.mkdir(parents=True, exist_ok=True)
        if cues:
            path.with_suffix(".vtt").write_text("\n\n".join(["WEBVTT", *cues]), encoding="utf-8")
        with replacing(path) as temporary, av.open(temporary, "w", "matroska") as file:
            # A library knows videos by their content.
            file.metadata["title"] = narration.name
            stream = file.add_stream("libx264", 1, width=32, height=32)
            black = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
            for black.pts in range(seconds):
                file.mux(stream.encode(black))
            file.mux(stream.encode())
    steps = [
        aligned_step(Step(number=number, text=text), [Span(start=start, end=min(end, seconds))])
        for number, (text, [(start, end)]) in enumerate(
            zip(narration.texts, narration.spans, strict=True), 1
        )
    ]
    return Timeline(video=Video(path=path.resolve(), duration=seconds), steps=steps)


def _excerpt(video: Narration, first: int, end: int | None = None) -> Narration:
    """From the beginning or the step with index `first`, to that before `end` or the end."""
    kept = video._replace(texts=video.texts[first:end], spans=video.spans[first:end])
    start, finish = true_window(kept, 1, len(kept.texts)).times
    kept = kept._replace(name=f"{video.name}-{first + 1}-to-{first + len(kept.texts)}")
    if end is None:
        return kept.between(max(start - _MARGIN_SECONDS, 0), video.seconds)
    return kept.between(0, finish + _MARGIN_SECONDS)


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60):02d}:{seconds % 60:06.3f}"
