"""An example whose steps were mended in the viewer, and the videos that it then guides."""

import pytest

from stepline import Aligner, InputError, Timeline
from tests.support.making import SHOTS, ColourEncoder, colour_video, intervals
from tests.viewer.test_keeping_edits import edit

MENDS = [
    {"do": "drop", "step": 4},
    {"do": "merge", "step": 2},
    {"do": "rename", "step": 1, "text": "Mine"},
    {"do": "spans", "step": 2, "spans": [[2.3, 7.6]]},
]
SLOWER = [(colour, 2 * seconds) for colour, seconds in SHOTS]


@pytest.fixture
def guided(manual, tmp_path):
    """Aligns another video into a folder of its own, with these examples."""
    video, encoder = colour_video(tmp_path / "slower.mp4", SLOWER), ColourEncoder()
    encoder.reads_text = False

    def guided(*examples, output=tmp_path / "slower"):
        return Aligner(manual, examples, encoders=[encoder]).align(video, output=output)

    return guided


@pytest.mark.parametrize("options", [{}, {"output": None}])
def test_the_other_videos_get_its_steps_but_not_its_times(aligned, guided, options):
    example = edit(aligned, *MENDS)
    timeline = guided(aligned, **options)
    assert [(step.text, step.origins) for step in timeline] == [
        (step.text, step.origins) for step in example
    ]
    assert timeline.dropped == example.dropped
    assert intervals(timeline) == [[(0, 4.6)], [(4.6, 15.2)], [(15.2, 22)]]
    assert not any("times" in step.edited for step in timeline)


def test_their_own_times_stay_on_the_mended_steps(aligned, guided, tmp_path):
    guided()
    edit(tmp_path / "slower/timeline.json", {"do": "spans", "step": 1, "spans": [[1, 3]]})
    edit(aligned, *MENDS)
    for timeline in (guided(aligned), guided(aligned), guided()):
        assert (len(timeline), timeline.steps[0].text) == (3, "Mine")
        assert intervals(timeline)[0] == [(1, 3)]


@pytest.mark.parametrize(
    "own", [{"do": "spans", "step": 3, "spans": [[13, 15]]}, {"do": "drop", "step": 1}]
)
def test_edits_that_do_not_fit_its_steps_come_first(aligned, guided, tmp_path, caplog, own):
    guided()
    before = edit(tmp_path / "slower/timeline.json", own)
    edit(aligned, *MENDS)
    after = guided(aligned)
    assert [(step.origins, step.edited) for step in after] == [
        (step.origins, step.edited) for step in before
    ]
    assert "its edited steps are not those of the examples" in caplog.text


def test_examples_that_were_mended_differently_are_refused(aligned, guided):
    first = Timeline.load(aligned).without_step(4)
    edit(aligned, {"do": "drop", "step": 3})
    with pytest.raises(InputError, match=r"timeline\.json: .* merged or dropped differently"):
        guided(first, aligned)
