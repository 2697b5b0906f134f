"""All of a step's pictures, and all of its text, are used."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

import stepline
from stepline import Cue, Manual, Step, Timeline
from stepline._support.arrays import unit_rows
from stepline._support.cache import Cache
from stepline.alignment.cues.words import Words
from stepline.alignment.models import Models
from stepline.alignment.stored_evidence import load_evidence
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.extractor import Extractor
from stepline.features.spec import FeatureSpec
from stepline.features.step_parts import MAX_PICTURES, encode_step_pictures
from stepline.manual.core import with_images
from stepline.media.captions import Passage
from stepline.research.datasets.feature_space import encode_steps
from tests.support import libraries
from tests.support.illustrated import colours_in, illustrated_timeline
from tests.support.making import (
    ColourEncoder,
    SharpColours,
    colour_pictures,
    colour_video,
    write_video,
)

# Far from an even split, and with no cut that tells where the second step begins.
SHOTS = [("red", 2), ("lime", 2), ("blue", 2), ("cyan", 2), ("yellow", 2), ("magenta", 2)]
SPANS = [(0, 8), (8, 10), (10, 12)]


def pictured(folder, colours_by_step):
    names = [name for colours in colours_by_step for name in colours]
    folder = colour_pictures(folder, names)
    paths = (folder / f"{number}.png" for number in range(1, len(names) + 1))
    return Manual(
        steps=[
            with_images(Step(number=number), [next(paths) for _ in colours])
            for number, colours in enumerate(colours_by_step, 1)
        ]
    )


def spans(timeline):
    return [(round(step.start), round(step.end)) for step in timeline]


def extractor(source, reads="pictures"):
    return Extractor.load(source, FeatureSpec(), reads, "cpu", Cache(None))


@pytest.fixture
def video(tmp_path):
    return colour_video(tmp_path / "a.mp4", SHOTS)


@pytest.fixture
def manual(tmp_path):
    """Every step's first picture is the same, and matches nothing."""
    colours = [["white", "red", "lime", "blue", "cyan"], ["white", "yellow"], ["white", "magenta"]]
    return pictured(tmp_path / "pictures", colours)


def test_further_pictures_place_a_step(video, manual):
    assert spans(stepline.align(video, manual, encoders=[ColourEncoder()])) == SPANS
    firsts = [with_images(step, step.images[:1]) for step in manual]
    assert spans(stepline.align(video, firsts, encoders=[ColourEncoder()])) != SPANS


def test_stored_evidence_keeps_each_steps_pictures(video, manual, tmp_path):
    stepline.align(video, manual, encoders=[ColourEncoder()], output=tmp_path / "out")
    stored, timeline = load_evidence(tmp_path / "out"), Timeline.load(tmp_path / "out")
    whole, lesser = (stored.of(one).views[0] for one in (timeline, timeline.without_step(2)))
    assert lesser.steps.tolist() == [0, 0, 0, 0, 0, 1, 1]
    np.testing.assert_array_equal(lesser.step_rows, whole.step_rows[whole.steps != 1])


def test_a_result_that_lost_a_further_picture_is_made_again(video, manual, tmp_path):
    (folder := tmp_path / "week").mkdir()
    shutil.move(video, folder)
    aligner = stepline.Aligner(manual, encoders=[ColourEncoder()])
    aligner.align_folder(folder, output=tmp_path / "out")
    [picture] = tmp_path.glob("out/*/steps/01-3.png")
    picture.unlink()
    aligner.align_folder(folder, output=tmp_path / "out")
    assert picture.read_bytes() == manual[0].images[2].read_bytes()


def test_the_lines_that_a_step_adds_are_those_of_its_last_drawing(tmp_path):
    page, frames, paths = np.full((64, 64, 3), 255, np.uint8), [], []
    for stroke in range(4):
        page[8 + 12 * stroke : 10 + 12 * stroke, 8:56] = 0
        frames += [page.copy()] * 10
        paths.append(tmp_path / f"{stroke}.png")
        Image.fromarray(page).save(paths[-1])
    video = write_video(tmp_path / "a.mp4", frames)

    def changes(*groups):
        steps = [with_images(Step(number=at), some) for at, some in enumerate(groups, 1)]
        models = Models([ColourEncoder()], "fast", "cpu", Cache(None))
        aligner = ZeroShotAligner(Manual(steps=steps), models)
        with aligner.watching(video) as watch:
            views = aligner.gather_evidence(watch).views
        return next(view.step_rows for view in views if view.cue is Cue.CHANGE)

    np.testing.assert_array_equal(changes(paths[:3], paths[3:]), changes(paths[2:3], paths[3:]))


def test_the_end_of_a_long_text_places_a_step(video, tiny_siglip, monkeypatch):
    def encode_texts(encoder, texts):
        """As the model does, it reads five words."""
        read = [text.split()[:5] for text in texts]
        return ColourEncoder().encode_texts([words[-1] for words in read])

    monkeypatch.setattr(PretrainedEncoder, "encode_texts", encode_texts)
    monkeypatch.setattr(
        PretrainedEncoder, "encode_pictures", lambda _, some: ColourEncoder().encode_pictures(some)
    )
    colours = [["white", "red", "lime", "blue", "cyan"], ["white", "yellow"], ["white", "magenta"]]
    texts = [" ".join(f"then we paint it {name}" for name in names) for names in colours]
    assert spans(stepline.align(video, texts, encoders=[tiny_siglip])) == SPANS


def test_speech_is_matched_with_the_nearest_piece_of_a_text(tiny_bert, monkeypatch):
    monkeypatch.setenv("STEPLINE_SENTENCE_MODEL", str(tiny_bert))
    texts = ["red " * 510 + "blue", None, "lime"]
    steps = [Step(number=number, text=text) for number, text in enumerate(texts, 1)]
    [said] = Words("cpu", Cache(None)).mentions(Cue.SPEECH, [Passage(0, 1, "blue")], steps)
    [[first, second, third]] = said.meanings
    assert first == pytest.approx(1) and np.isnan(second) and third < 0.999


def test_an_endless_text_gives_a_bounded_vocabulary(tiny_bert, monkeypatch):
    monkeypatch.setenv("STEPLINE_SENTENCE_MODEL", str(tiny_bert))
    monkeypatch.setattr(PretrainedEncoder, "fits", lambda _, text: len(text) < 70)
    step = Step(number=1, text=" ".join(f"w{number:05d}" for number in range(50_000)))
    [said] = Words("cpu", Cache(None)).mentions(Cue.SPEECH, [Passage(0, 1, "blue")], [step])
    assert said.matches.uses.shape == (1, 160)


def test_of_very_many_pictures_some_are_taken_from_first_to_last(tmp_path):
    red, lime, blue = pictured(tmp_path / "pictures", [["red", "lime", "blue"]])[0].images
    colours = extractor(ColourEncoder())
    steps, rows = encode_step_pictures([[], [red, *[lime] * 198, blue]], colours)
    assert (steps.tolist(), colours.encoder.encoded) == ([1] * MAX_PICTURES, MAX_PICTURES)
    np.testing.assert_array_equal(rows[[0, -1]], colours.picture_rows([red, blue]))


def test_a_trained_model_gets_the_mean_of_a_steps_parts(tmp_path, tiny_bert):
    manual = pictured(tmp_path / "pictures", [["red", "blue"], [], ["lime"]])
    colours, bert = extractor(ColourEncoder()), extractor(tiny_bert, "text")
    pieces = [" ".join(["red"] * 510), "blue", "lime"]
    texts = enumerate([" ".join(pieces[:2]), None, pieces[2]], 1)
    for steps, part, encoder, rows in [
        (
            manual.steps,
            "pictures",
            colours,
            colours.picture_rows(manual[0].images + manual[2].images),
        ),
        ([Step(number=at, text=text) for at, text in texts], "text", bert, bert.text_rows(pieces)),
    ]:
        several, none, one = encode_steps(steps, part, encoder)
        direction = unit_rows(unit_rows(rows[:2]).sum(axis=0, keepdims=True))[0]
        length = np.linalg.norm(rows[:2], axis=1).mean()
        np.testing.assert_allclose(several, length * direction, atol=1e-4)
        np.testing.assert_allclose(one, rows[2], atol=1e-4)
        assert not none.any()


def test_a_library_indexes_all_pictures_and_stores_no_path(reads_not_yet, tmp_path):
    video = colour_video(tmp_path / "a.mp4", [("grey", 6)])
    texts = enumerate(libraries.manual(["red", "yellow", "magenta"]), 1)
    timeline = illustrated_timeline(tmp_path / "scratch", video)
    for number, text in texts:
        timeline = timeline.with_text(number, text)
    library = libraries.library(tmp_path / "library")
    library.add(video, timeline=timeline)
    [entry] = library._store.entries([video.id for video in library.videos()])
    assert [(step.label, step.images) for step in entry.steps] == [
        ("10", []),
        ("20", []),
        (None, []),
    ]
    rows = unit_rows(extractor(SharpColours()).picture_rows(timeline[0].images))
    np.testing.assert_allclose(rows @ entry.vectors.pictures[0][0], 3**-0.5, atol=0.01)
    [answer, *_] = library.plan("It is not yet red", "It is yellow")
    shown = colours_in(Image.open(io.BytesIO(answer.steps[0].manual_picture)))
    assert sorted(shown) == ["blue", "lime", "red"]
