import subprocess
import sys

import numpy as np
import pytest

import stepline
from stepline import Manual, Step
from tests.support.making import SHOT_TIMES, ColourEncoder, colour_video, intervals


def manual_of(*texts):
    return Manual(steps=[Step(number=number, text=text) for number, text in enumerate(texts, 1)])


def align(video, manual, **options):
    return stepline.align(video, manual, encoders=[ColourEncoder()], **options)


def test_pictures_are_placed_exactly_on_the_cuts(colours):
    np.testing.assert_allclose(intervals(align(*colours)), [[times] for times in SHOT_TIMES])


def test_sentences_are_placed_with_a_swap_a_skip_and_idle_time(tmp_path):
    shots = [("black", 3), ("red", 4), ("blue", 3), ("lime", 5), ("black", 2), ("yellow", 4)]
    video = colour_video(tmp_path / "a.mp4", shots)
    timeline = align(video, manual_of("red", "lime", "blue", "magenta", "yellow"))
    assert intervals(timeline) == [[(3, 7)], [(10, 15)], [(7, 10)], [], [(17, 21)]]


def test_a_step_of_one_second_is_found_beside_one_of_ten_minutes(tmp_path):
    video = colour_video(
        tmp_path / "a.mp4", [("red", 601), ("lime", 1), ("blue", 40)], preset="ultrafast"
    )
    timeline = align(video, manual_of("red", "lime", "blue"))
    assert intervals(timeline) == [[(0, 601)], [(601, 602)], [(602, 642)]]


def test_a_video_of_one_frame_gives_a_timeline(tmp_path):
    timeline = align(
        colour_video(tmp_path / "a.mp4", [("red", 0.1)]), manual_of("red", "lime", "blue")
    )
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
        stepline.align(colours[0], manual_of("red"), encoders=[tiny_dinov2])


def test_pytorch_is_not_imported_for_cached_features(colours, tiny_dinov2):
    stepline.align(*colours, encoders=[tiny_dinov2])
    program = (
        "import sys; from stepline import *; import stepline.cli;"
        "align(sys.argv[1], sys.argv[2], encoders=[sys.argv[3]]); print('torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, *colours, tiny_dinov2])
    assert printed.strip() == b"False"
