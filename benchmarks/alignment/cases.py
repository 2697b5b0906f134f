"""Each kind of real data as cases: a video's evidence for a manual, and the true times."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scenedetect import AdaptiveDetector, detect

from benchmarks.alignment import footage
from stepline._support.cache import Cache
from stepline.alignment.arrays import array_evidence, array_example
from stepline.alignment.cycles.rates import first_guess_seconds
from stepline.alignment.evidence import Evidence
from stepline.media.subtitles import read_subtitles
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans
from tools.default_model.cooking import Recording, read_recordings
from tools.default_model.runs import read_proposed
from tools.default_model.splits import is_held_back
from tools.procedures import aligner_of, procedures, video_of, washes_in

PUBLISHED, JOINED = "Uncut, with published times", "Joined clips"
NARRATED, COOKING, OTHERS = "Narration", "CaptainCook4D", "Others"
RESAVED, WRONG_MANUALS = "Saved again", "Wrong manuals"

# In these sets every boundary is a hard cut, which flatters any method that finds cuts.
_JOINED_SETS = {"gabriel", "open-ephys", "scratch", "slimevr"}


@dataclass(frozen=True)
class Case:
    """One video with one manual.

    Attributes:
        kind: The kind of data, over whose sets a mean is taken.
        row: The set, and how it is used.
        video: Cases of the same video are resampled together.
        is_tuning: Whether designs and settings may be chosen on it.
        cut_times: PySceneDetect's, if there are pictures.
        recipe: In CaptainCook4D, which a model must not have met if it is to be scored on it.
        sources: The sets or files that the wrong-manual check must not have met.
    """

    kind: str
    row: str
    video: str
    is_tuning: bool
    evidence: Evidence
    truth: list[list[Interval]]
    cut_times: Sequence[float] = ()
    recipe: str | None = None
    sources: frozenset[str] = frozenset()


def video_cases(data: Path, work: Path) -> Iterator[Case]:
    """The sets of `videos`, `open-ephys` saved badly, and `gabriel` amid other work."""
    for procedure, is_tuning in procedures(data / "videos"):
        name = procedure.parent.name
        kind = JOINED if name in _JOINED_SETS else PUBLISHED
        yield (case := _filmed(kind, name, is_tuning, video_of(procedure), procedure))
        if name == "open-ephys":
            for rate in footage.WEBM_RATES:
                video = footage.quick_webm(work / f"quick-{rate}.webm", video_of(procedure), rate)
                yield _filmed(RESAVED, f"{name}, VP8 at {rate}bit/s", is_tuning, video, procedure)
        if name == "gabriel":
            video = work / f"amid-{procedure.name}.mp4"
            before, after = (
                [video_of(other) for name in names for other in sorted(data.glob(f"{name}/*/"))]
                for names in (["videos/open-ephys", "videos/robo-dopamine"], ["station"])
            )
            start = footage.amid(video, video_of(procedure), before, after)
            amid = _filmed(OTHERS, "gabriel amid other work", is_tuning, video, procedure)
            yield replace(amid, truth=_later(case.truth, start))


def station_cases(data: Path, work: Path) -> Iterator[Case]:
    """Each wash with the sentences, and with the next wash as its example."""
    washes = washes_in(data)
    for index, wash in enumerate(washes):
        for row, example in [("sentences", None), ("one example", washes[index - 2])]:
            case = _filmed(OTHERS, f"station, {row}", index % 2 == 1, video_of(wash), wash, example)
            yield case
            bins = replace(case.evidence.bins, cut_strengths=0 * case.evidence.bins.edges)
            uncut = replace(case.evidence, bins=bins)
            yield replace(case, row=f"{case.row}, cuts off", evidence=uncut, cut_times=())


def satsumas_cases(data: Path, work: Path) -> Iterator[Case]:
    """Its times are model-labelled."""
    folder = data / "unscored" / "satsumas"
    evidence = _evidence(video := folder / "video.mp4", folder / "manual.pdf")
    truth = read_true_spans(Path(__file__).parents[1] / "satsumas.json")
    # The same PDF is among the manuals on which the wrong-manual check is fitted.
    met = frozenset({"misc-satsumas-2.pdf"})
    yield Case(
        OTHERS, "satsumas", "satsumas", False, evidence, truth, _cut_times(video), sources=met
    )


def narration_cases(data: Path, work: Path) -> Iterator[Case]:
    """Subtitles over a blank video, with the right manual and with the next video's."""
    held_back = [
        path for path in sorted(data.glob("narration/train/*/")) if is_held_back(path.name)
    ]
    for folders in (held_back, sorted(data.glob("narration/val/*/"))):
        is_tuning = folders is held_back
        for index, folder in enumerate(folders):
            seconds = json.loads((folder / "truth.json").read_bytes())["duration"]
            video = footage.blank(work / f"blank-{folder.name}.mp4", seconds)
            row = "narration, held back from training" if is_tuning else "narration/val"
            for kind, other in [(NARRATED, folder), (WRONG_MANUALS, folders[index - 1])]:
                evidence = _evidence(video, other / "truth.json", None, folder / "subtitles.vtt")
                truth = read_true_spans(other / "truth.json")
                yield Case(kind, row, folder.name, is_tuning, evidence, truth)


def wrong_manual_cases(data: Path, work: Path) -> Iterator[Case]:
    """Each video with a manual from two other sets. The sets take turns."""
    tuning = dict(procedures(data / "videos"))
    sets = sorted({procedure.parent for procedure in tuning})
    for index, procedure in enumerate(tuning):
        foreign = [folder for folder in sets if folder != procedure.parent]
        for turn in (index, index + len(foreign) // 2):
            manuals = [other for other in tuning if other.parent == foreign[turn % len(foreign)]]
            manual = (other := manuals[turn // len(foreign) % len(manuals)]) / "truth.json"
            evidence, truth = _evidence(video_of(procedure), manual), read_true_spans(manual)
            is_tuning = tuning[procedure] and tuning[other]
            met = frozenset({procedure.parent.name, other.parent.name})
            yield Case(
                WRONG_MANUALS, "videos", str(procedure), is_tuning, evidence, truth, sources=met
            )


def cooking_cases(data: Path, work: Path) -> Iterator[Case]:
    """Each validation and test video, once for every reference video of its recipe."""
    folder = data / "captaincook4d"
    recordings = {recording.id: recording for recording in read_recordings(folder)}
    references = json.loads((folder / "references.json").read_bytes())
    scored = [recording for recording in recordings.values() if recording.split != "train"]
    for index, video in enumerate(scored):

        def case(row: str, evidence: Evidence, start: int = 0, video: Recording = video) -> Case:
            truth = _later(video.spans, start)
            is_tuning = video.split == "val"
            return Case(COOKING, row, video.id, is_tuning, evidence, truth, recipe=video.recipe)

        others = [one for one in scored if one.recipe != video.recipe and one.split == video.split]
        half = len(video.rows) // 2
        before, after = (others[(index + turn) % len(others)].rows for turn in (0, 7))
        before, after = (rows[max(len(rows) - half, 0) // 2 :][:half] for rows in (before, after))
        known = [recordings[name] for name in references[video.recipe]]
        for reference in known:
            yield case("one picture", _cooked(video.rows, reference, []))
            yield case("one example", _cooked(video.rows, reference, [reference]))
            amid = _cooked(np.vstack([before, video.rows, after]), reference, [reference])
            yield case("one example, amid other cooking", amid, len(before))
        known = three_examples(video.recipe, list(recordings.values()), references[video.recipe])
        yield case("three examples", _cooked(video.rows, known[0], known))


def run_cases(data: Path, run: Path) -> Iterator[Case]:
    """The proposals of a grounder that was trained on CaptainCook4D, for its other videos."""
    row = "sentences, and a trained run"
    for split in ("val", "test"):
        for video, recipe, evidence, truth in read_proposed(run, data / "captaincook4d", split):
            yield Case(COOKING, row, video, split == "val", evidence, truth, recipe=recipe)


def step_pictures(reference: Recording) -> np.ndarray:
    """[M, D] the reference's row at the middle of each step's last span."""
    middles = [int(sum(max(spans)) / 2) for spans in reference.spans]
    return reference.rows.take(middles, axis=0, mode="clip")


def three_examples(
    recipe: str, recordings: Sequence[Recording], references: Sequence[str]
) -> list[Recording]:
    """The recipe's references, and then its other training videos."""
    by_id = {one.id: one for one in recordings if one.recipe == recipe and one.split == "train"}
    return [by_id[name] for name in dict.fromkeys([*references, *by_id])][:3]


def _cooked(rows: np.ndarray, reference: Recording, examples: Sequence[Recording]) -> Evidence:
    cycle_count = len(rows) / first_guess_seconds(len(rows), [one.spans for one in examples], None)
    evidence = array_evidence(rows, step_pictures(reference), cycle_count=cycle_count)
    return replace(evidence, examples=[array_example(one.rows, one.spans) for one in examples])


def _filmed(
    kind: str, row: str, is_tuning: bool, video: Path, procedure: Path, example: Path | None = None
) -> Case:
    manual = procedure / "truth.json"
    evidence, truth = _evidence(video, manual, example), read_true_spans(manual)
    met = frozenset({procedure.parent.name})
    return Case(
        kind, row, str(procedure), is_tuning, evidence, truth, _cut_times(video), sources=met
    )


def _evidence(
    video: Path, manual: Path, example: Path | None = None, subtitles: Path | None = None
) -> Evidence:
    """What `align` gathers, and decodes."""
    passages = subtitles and read_subtitles(subtitles)
    return aligner_of(manual, example=example).align(video, subtitles=passages).evidence


def _cut_times(video: Path) -> list[float]:
    cache = Cache.open()
    if not (stored := cache.load("shots", key := cache.digest(video))):
        shots = detect(str(video), AdaptiveDetector(), backend="pyav")
        stored = {"starts": np.array([start.seconds for start, _ in shots[1:]])}
        cache.store(stored, "shots", key)
    return stored["starts"].tolist()


def _later(truth: Sequence[Sequence[Interval]], seconds: float) -> list[list[Interval]]:
    return [[(start + seconds, end + seconds) for start, end in spans] for spans in truth]
