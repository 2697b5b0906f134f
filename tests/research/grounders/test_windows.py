import pytest

from stepline.research.grounders.windows import SamplerSettings, Window, sliding_windows


def test_the_papers_sizes_and_strides_are_paired_and_reach_the_end():
    windows = sliding_windows(300, 1.6, [[(0, 480)]], SamplerSettings())
    assert [(window.rows.start, window.rows.stop) for window in windows] == [
        *((first, first + 128) for first in (0, 32, 64, 96, 128, 160, 172)),
        (0, 256),
        (44, 300),
        (0, 300),
    ]


def test_a_short_video_is_one_sample():
    assert [window.rows for window in sliding_windows(128, 1.0, [[(0, 9)]], SamplerSettings())] == [
        range(128)
    ]


SPANS = [[(0, 20.4)], [(22, 26), (50, 60)], [], [(30, 45)], []]


def windows(**settings):
    return list(
        sliding_windows(
            40, 2.0, SPANS, SamplerSettings(window_rows=[10], stride_rows=[10], **settings)
        )
    )


def test_spans_are_clipped_and_the_manual_is_cut_to_the_steps_that_show():
    # The first step's last 0.4 s are too short, and the absent step between two others stays.
    assert windows()[1] == Window(range(10, 20), range(1, 4), [[(0.1, 0.3)], [], [(0.5, 1.0)]])
    assert windows(cut_manual=False)[1].steps == range(5)


def test_a_window_with_no_span_is_dropped():
    assert [window.rows for window in windows()] == [
        range(10),
        range(10, 20),
        range(20, 30),
        range(40),
    ]


def test_one_step_at_a_time_leaves_absent_steps_out():
    assert [(window.steps, window.spans) for window in windows()[1].one_step_each()] == [
        (range(1, 2), [[(0.1, 0.3)]]),
        (range(3, 4), [[(0.5, 1.0)]]),
    ]


def test_sizes_and_strides_must_pair_up():
    with pytest.raises(ValueError, match="equally long"):
        SamplerSettings(window_rows=[64])
