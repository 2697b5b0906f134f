"""The grounding paper's figures 6 to 8, drawn for trained runs."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from stepline._support.arrays import Floats
from stepline._support.outputs import writing
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.grounders.predictions import Prediction
from stepline.research.training.grounding.evaluation import Evaluation

_FACTORS = {"overlap_seconds": "mean overlap (s)", "kendall_tau": "Kendall's tau"}
_MARKERS = "osD^vP"
_MAX_LABEL_LETTERS = 44


def draw_factors(evaluations: Sequence[tuple[str, Evaluation]], path: Path) -> None:
    """Figure 6: overlap and tau against accuracy, with 95% intervals, for runs by name."""
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, (factor, label) in zip(
        figure.subplots(1, 2, sharey=True), _FACTORS.items(), strict=True
    ):
        for index, (name, evaluation) in enumerate(evaluations):
            x, y = (evaluation.figures.get(key, np.nan) for key in (factor, "r1@0.5"))
            colour = f"C{index % 10}"
            axes.plot(evaluation.intervals.get(factor, (x, x)), (y, y), color=colour, alpha=0.4)
            axes.plot((x, x), evaluation.intervals.get("r1@0.5", (y, y)), color=colour, alpha=0.4)
            axes.plot(x, y, _MARKERS[index % len(_MARKERS)], color=colour, markersize=8, label=name)
        axes.set(xlabel=label)
        axes.grid(alpha=0.3)
    figure.axes[0].set(ylabel="R@1 at IoU 0.5 (%)")
    points = axes.get_lines()[2::3]
    legend = figure.legend(points, [name for name, _ in evaluations], loc="outside right upper")
    for text in legend.get_texts():
        text.set_parse_math(False)
    save_figure(figure, path)


def draw_attention(
    video: AnnotatedVideo, weights: Floats, query_spans: Floats, seconds: float, path: Path
) -> None:
    """Figure 7: the last cross-attention of each composite query, averaged over the heads.

    Args:
        video: For the true spans, which are drawn in red.
        weights: [3, M, K, T] the softmax of the content term, the position term and their sum.
        query_spans: [M, K, 2] each query's span as fractions, drawn in green.
        seconds: The time that the T rows cover.
        path: The picture to write.
    """
    _, step_count, query_count, row_count = weights.shape
    figure = Figure(figsize=(15, 1.4 + 0.15 * step_count * query_count), layout="constrained")
    titles = ("content", "position", "content + position")
    for axes, term_weights, title in zip(
        figure.subplots(1, 3, sharey=True), weights, titles, strict=True
    ):
        rows = term_weights.reshape(-1, row_count)
        axes.imshow(
            rows / rows.max(axis=1, keepdims=True),
            cmap="Blues",
            vmin=0,
            aspect="auto",
            interpolation="nearest",
            extent=(0, seconds, step_count + 0.5, 0.5),
        )
        for number, (true, spans) in enumerate(zip(video.spans, query_spans, strict=True), 1):
            _boxes(axes, number, true, height=1.0, fill=False, edgecolor="red", linewidth=1.3)
            lanes = number - 0.5 + (np.arange(query_count) + 0.5) / query_count
            axes.hlines(lanes, *(spans.clip(0, 1).T * seconds), color="limegreen", linewidth=1.5)
        axes.set(title=title, xlabel="seconds", xlim=(0, seconds), yticks=range(1, step_count + 1))
    figure.axes[0].set(ylabel=f"step ({query_count} queries each)")
    figure.suptitle(f"{video.id}: true spans in red, each query's span in green", parse_math=False)
    save_figure(figure, path)


def draw_timelines(video: AnnotatedVideo, predictions: Sequence[Prediction], path: Path) -> None:
    """Figure 8: each step's true spans filled, and its reported ones outlined."""
    figure = Figure(figsize=(12, 1.2 + 0.32 * len(video.steps)), layout="constrained")
    axes, labels = figure.subplots(), []
    for step, true, prediction in zip(video.steps, video.spans, predictions, strict=True):
        colour = colormaps["tab10"]((step.number - 1) % 10)
        reported = prediction.intervals()[: prediction.reported_count]
        _boxes(axes, step.number, true, height=0.5, color=colour, alpha=0.5, linewidth=0)
        _boxes(axes, step.number, reported, height=0.8, fill=False, edgecolor=colour, linewidth=1.6)
        text = " ".join((step.text or "").split())
        cut = text if len(text) <= _MAX_LABEL_LETTERS else f"{text[: _MAX_LABEL_LETTERS - 3]}..."
        labels.append(f"{cut}  {step.number}")
    axes.set_yticks(range(1, len(labels) + 1), labels, parse_math=False)
    axes.set(xlabel="seconds", xlim=(0, video.duration_seconds), ylim=(len(labels) + 0.6, 0.4))
    axes.set_title(f"{video.id}: true spans filled, predictions outlined", parse_math=False)
    axes.grid(axis="y", alpha=0.2)
    save_figure(figure, path)


def _boxes(
    axes: Axes, lane: int, spans: Sequence[tuple[float, float]], height: float, **style: Any
) -> None:
    for start, end in spans:
        axes.add_patch(Rectangle((start, lane - height / 2), end - start, height, **style))


def save_figure(figure: Figure, path: Path) -> None:
    """Write a plot atomically."""
    with writing(path) as temporary, warnings.catch_warnings():
        # If the font lacks a step's letters, its number still identifies it.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(temporary, dpi=100)
