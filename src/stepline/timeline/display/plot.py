"""A timeline's lanes, drawn with matplotlib."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, MultipleLocator

from stepline.manual.shortening import shortened
from stepline.timeline import Status, Timeline
from stepline.timeline.display.lanes import COLOURS, tick_interval, tick_label
from stepline.timeline.formats.labels import title_of
from stepline.timeline.step_words import one_line

_WIDTH_INCHES, _LANE_INCHES, _MARGIN_INCHES, _MAX_HEIGHT_INCHES = 10.0, 0.3, 1.1, 12.0
_MIN_LABELLED_LANE_INCHES, _INCHES_PER_TICK, _LETTERS_PER_INCH = 0.14, 0.9, 5
_MAX_LABEL_LETTERS = 44
_BAR_HEIGHT = 0.64
# Users' text must be read neither as mathtext nor as TeX.
_PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class _ClockLocator(Locator):
    """Ticks at round times, which follow the limits when the user zooms in."""

    def __init__(self, max_count: int) -> None:
        self._max_count = max_count

    def __call__(self) -> list[float]:
        start, end = sorted(self.axis.get_view_interval()) if self.axis else (0.0, 1.0)
        interval = tick_interval(end - start, self._max_count)
        return [tick for tick in MultipleLocator(interval).tick_values(start, end) if tick >= 0]


def plot_timeline(timeline: Timeline, axes: Axes | None) -> Axes:
    """Draw on `axes` or on a new figure, with seconds on x and step numbers on y."""
    if axes is None:
        axes = _new_axes(len(timeline))
    width_inches, height_inches = (pixels / axes.figure.dpi for pixels in axes.bbox.size)
    has_room_for_labels = height_inches / len(timeline) >= _MIN_LABELLED_LANE_INCHES
    for number, step in enumerate(timeline, 1):
        bars = [(span.start, span.duration) for span in step.spans]
        if bars:
            axes.broken_barh(bars, (number - _BAR_HEIGHT / 2, _BAR_HEIGHT), **_style(step.status))
        else:
            axes.axhline(number, **_absent_style())
    axes.set_xlim(0, timeline.video.duration)
    axes.set_ylim(len(timeline) + 0.5, 0.5)
    axes.xaxis.set_major_locator(_ClockLocator(max(int(width_inches / _INCHES_PER_TICK), 2)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: tick_label(seconds)))
    axes.set_xlabel("Time")
    max_letters = min(max(int(width_inches * _LETTERS_PER_INCH), 12), _MAX_LABEL_LETTERS)
    if has_room_for_labels:
        labels = [shortened(title_of(step), max_letters) for step in timeline]
        axes.set_yticks(range(1, len(timeline) + 1), labels, fontsize=9, **_PLAIN_TEXT)
        axes.tick_params(axis="y", length=0)
    else:
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.set_ylabel("Step")
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    if timeline.video.path:
        title = shortened(one_line(timeline.video.path.name), max_letters)
        axes.set_title(title, loc="left", fontsize=11, **_PLAIN_TEXT)
    _add_legend(axes, {step.status for step in timeline})
    return axes


def _new_axes(step_count: int) -> Axes:
    # pyplot chooses a backend when it is imported, which a caller with axes may not want.
    from matplotlib import pyplot

    height_inches = min(_MARGIN_INCHES + _LANE_INCHES * step_count, _MAX_HEIGHT_INCHES)
    return pyplot.figure(figsize=(_WIDTH_INCHES, height_inches), layout="constrained").add_subplot()


def _style(status: Status) -> dict[str, Any]:
    # Stripes, so that colour is not the only sign of doubt. The edge keeps a short span visible.
    is_uncertain, colour = status is Status.UNCERTAIN, COLOURS[status]
    return {
        "facecolor": to_rgba(colour, 0.3 if is_uncertain else 1),
        "edgecolor": colour,
        "linewidth": 0.6,
        "hatch": "////" if is_uncertain else None,
    }


def _absent_style() -> dict[str, Any]:
    return {"color": COLOURS[Status.ABSENT], "linestyle": ":", "linewidth": 1}


def _add_legend(axes: Axes, statuses: set[Status]) -> None:
    """Above the lanes, where it hides no span."""
    handles = [
        Line2D([], [], label=status.value, **_absent_style())
        if status is Status.ABSENT
        else Patch(label=status.value, **_style(status))
        for status in Status
        if status in statuses
    ]
    axes.legend(
        handles=handles,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=len(handles),
        frameon=False,
        fontsize=9,
        borderaxespad=0,
        handlelength=1.4,
        columnspacing=1,
    )
