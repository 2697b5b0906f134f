import subprocess
import sys

import numpy as np
import pytest

import stepline
from stepline import Manual, Step
from tests.support.making import SHOT_TIMES, ColourEncoder, colour_video, intervals


def align(video, manual, **options):
    return stepline.align(video, manual, encoders=[ColourEncoder()], **options)


def test_pictures_are_placed_exactly_on_the_cuts(colours):
    np.testing.assert_allclose(intervals(align(*colours)), [[times] for times in SHOT_TIMES])


def test_sentences_are_placed_with_a_swap_a_skip_and_idle_time(tmp_path):
    shots = [("black", 3), ("red", 4), ("blue", 3), ("lime", 5), ("black", 2), ("yellow", 4)]
    video = colour_video(tmp_path / "a.mp4", shots)
    timeline = align(video, ["red", "lime", "blue", "magenta", "yellow"])
    assert intervals(timeline) == [[(3, 7)], [(10, 15)], [(7, 10)], [], [(17, 21)]]


def test_a_step_of_one_second_is_found_beside_one_of_ten_minutes(tmp_path):
    video = colour_video(
        tmp_path / "a.mp4", [("red", 601), ("lime", 1), ("blue", 40)], preset="ultrafast"
    )
    timeline = align(video, ["red", "lime", "blue"])
    assert intervals(timeline) == [[(0, 601)], [(601, 602)], [(602, 642)]]


def test_a_video_of_one_frame_gives_a_timeline(tmp_path):
    timeline = align(colour_video(tmp_path / "a.mp4", [("red", 0.1)]), ["red", "lime", "blue"])
    assert timeline.video.duration == 0.1
    assert "found" not in {step.status for step in timeline.steps}


def test_the_cache_changes_nothing_and_can_be_left_alone(colours, private_cache, capsys):
    uncached = align(*colours, cache=False, progress=False)
    assert not list(private_cache.iterdir())
    assert capsys.readouterr() == ("", "")
    assert uncached == align(*colours) == align(*colours)


def test_the_steps_of_a_timeline_can_be_aligned_again(colours):
    timeline = align(*colours)
    assert align(colours[0], Manual(steps=timeline.steps)) == timeline


def test_one_encoder_folder_needs_no_list(colours, tiny_dinov2):
    listed = stepline.align(*colours, encoders=[tiny_dinov2])
    assert stepline.align(*colours, encoders=tiny_dinov2) == listed


def test_sentences_need_an_encoder_that_reads_them(colours, tiny_dinov2):
    with pytest.raises(stepline.InputError, match="sentences need SigLIP"):
        stepline.align(colours[0], ["red"], encoders=[tiny_dinov2])


def test_neither_transformers_nor_research_is_imported_for_cached_features(colours, tiny_dinov2):
    stepline.align(*colours, encoders=[tiny_dinov2])
    program = (
        "import sys; from stepline import align; import stepline.cli;"
        "align(sys.argv[1], sys.argv[2], encoders=[sys.argv[3]]);"
        "print({'transformers', 'stepline.research'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, *colours, tiny_dinov2])
    assert printed.strip() == b"set()"


def test_a_list_may_hold_sentences_pictures_and_steps(colours):
    video, pictures = colours
    steps = ("red", pictures / "2.png", Step(number=9, text="blue"), np.str_("yellow"))
    timeline = align(video, steps)
    assert [step.number for step in timeline.steps] == [1, 2, 3, 4]
    np.testing.assert_allclose(intervals(timeline), [[times] for times in SHOT_TIMES])


@pytest.mark.parametrize(
    ("manual", "cause"),
    [
        ([], "has no steps"),
        (["red", " "], "step 2 is empty"),
        (["red", None], "step 2 should be a sentence, but is NoneType"),
        ([["red"]], "step 1 should be a sentence, but is list"),
        (["red"] * 501, "501 steps"),
        ({"red", "blue"}, "a list of sentences, got set"),
        ({"steps": ["red"]}, "a list of sentences, got dict"),
        (None, "a list of sentences, got NoneType"),
    ],
)
def test_what_is_no_manual_is_refused(manual, cause):
    with pytest.raises(stepline.InputError, match=f"the manual: .*{cause}"):
        stepline.Aligner(manual)


def test_an_aligner_loads_its_models_once(colours, tiny_dinov2, tmp_path, monkeypatch):
    from stepline.features.encoders.pretrained import PretrainedEncoder

    loaded, load = [], PretrainedEncoder.__init__
    monkeypatch.setattr(
        PretrainedEncoder, "__init__", lambda *given, **named: loaded.append(load(*given, **named))
    )
    aligner = stepline.Aligner(colours[1], encoders=tiny_dinov2, cache=False)
    first = aligner.align(colours[0])
    aligner.align(colour_video(tmp_path / "other.mp4", [("red", 2), ("blue", 2)]))
    assert aligner.align(colours[0], output=tmp_path / "out").steps[1].spans == first.steps[1].spans
    assert len(loaded) == 1


def test_an_aligner_takes_a_folder_and_writes_nothing_unless_asked(tmp_path):
    (tmp_path / "week/late").mkdir(parents=True)
    monday = colour_video(tmp_path / "week/monday.mp4", [("red", 2), ("blue", 3)])
    friday = colour_video(tmp_path / "week/late/friday.mp4", [("red", 4), ("blue", 1)])
    (bad := tmp_path / "week/bad.mp4").write_text("nothing")
    aligner, before = (
        stepline.Aligner(["red", "blue"], encoders=[ColourEncoder()]),
        [*tmp_path.rglob("*")],
    )
    result = aligner.align_folder(tmp_path / "week")
    assert {video: intervals(timeline) for video, timeline in result.timelines.items()} == {
        monday: [[(0, 2)], [(2, 5)]],
        friday: [[(0, 4)], [(4, 5)]],
    }
    assert (list(result.failed), result.subfolders, [*tmp_path.rglob("*")]) == ([bad], {}, before)

    written = aligner.align_folder(tmp_path / "week", output=tmp_path / "out")
    saved = stepline.read_timeline(tmp_path / "out" / written.subfolders[friday])
    assert intervals(saved) == [[(0, 4)], [(4, 5)]]
    assert "late/friday.mp4" in (tmp_path / "out/summary.csv").read_text()
    with pytest.raises(stepline.InputError, match=r"this is a folder; `Aligner\.align_folder`"):
        aligner.align(tmp_path / "week")
    with pytest.raises(stepline.InputError, match="expected a folder"):
        aligner.align_folder(monday)


def test_an_output_folder_keeps_pins_until_they_are_dropped(colours, tmp_path):
    aligner, output = stepline.Aligner(colours[1], encoders=[ColourEncoder()]), tmp_path / "out"
    aligner.align(colours[0], pins={2: (3, 5)}, output=output)
    assert intervals(aligner.align(colours[0], output=output))[1] == [(3, 5)]
    assert intervals(aligner.align(colours[0], output=output, unpin=[2]))[1] == [(2.3, 6.4)]
    with pytest.raises(stepline.InputError, match="needs `output`"):
        aligner.align(colours[0], unpin=[2])
