import sys

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from stepline import SteplineError
from tests.support.planted import true_timeline


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def texts(labels):
    return [label.get_text() for label in labels]


def test_each_span_is_a_bar_in_its_steps_lane(timeline):
    axes = timeline.plot()
    boxes = [path.get_extents() for lane in axes.collections for path in lane.get_paths()]
    assert [(box.x0, box.x1, round(box.intervaly.mean(), 6)) for box in boxes] == [
        (10, 25.5, 1),
        (70, 80, 1),
        (30, 50, 2),
    ]
    assert [lane.get_hatch() for lane in axes.collections] == [None, "////"]
    assert [list(line.get_ydata()) for line in axes.lines] == [[3, 3]]
    assert (axes.get_xlim(), axes.get_ylim()) == ((0, 100), (3.5, 0.5))
    assert texts(axes.get_yticklabels()) == ["1. Sand", "2. Glue", "3. Paint"]
    assert texts(axes.get_legend().get_texts()) == ["found", "uncertain", "absent"]


def test_it_draws_on_given_axes_whose_ticks_follow_a_zoom(timeline):
    axes = Figure().add_subplot()
    assert timeline.plot(axes) is axes and not pyplot.get_fignums()
    assert texts(axes.get_xticklabels())[:3] == ["0:00", "0:30", "1:00"]
    axes.set_xlim(60, 62)
    assert {"1:00.5", "1:01"} <= set(texts(axes.get_xticklabels()))


def test_dollar_signs_are_not_read_as_mathematics():
    text = r"Pay $\nonsense{$"
    axes = true_timeline([[(0, 1)]], 2, "$_$.mp4", [text]).plot()
    axes.figure.canvas.draw()
    assert texts(axes.get_yticklabels()) == [f"1. {text}"]
    assert axes.get_title("left") == "$_$.mp4"


def test_many_steps_get_numbers_instead_of_overlapping_labels():
    axes = true_timeline([[(index, index + 1)] for index in range(100)], 100, None).plot()
    assert axes.figure.get_figheight() == 12
    assert {"20", "100"} <= set(texts(axes.get_yticklabels()))


def test_without_matplotlib_the_extra_is_named(timeline, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(SteplineError, match='its "plot" extra'):
        timeline.plot()
