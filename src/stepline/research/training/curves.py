"""A run's history, as a table and as a plot."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stepline._support.outputs import write_output, writing
from stepline.research.training.loop import Epoch

HISTORY_FILE_NAME = "history.csv"
CURVES_FILE_NAME = "curves.png"

_PANELS = {"loss/": "training loss", "val/": "validation (%)"}


def write_history(folder: Path, histories: Mapping[str, Sequence[Epoch]]) -> None:
    """A row for each epoch of each stage."""
    rows = [
        {"stage": stage} | {name: f"{value:.6g}" for name, value in epoch.items()}
        for stage, history in histories.items()
        for epoch in history
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    write_output(folder / HISTORY_FILE_NAME, text.getvalue())


def draw_curves(folder: Path, histories: Mapping[str, Sequence[Epoch]]) -> None:
    """Plot each stage's losses and validation metrics."""
    figure = Figure(figsize=(10, 3.4 * len(histories)), layout="constrained")
    grid = figure.subplots(len(histories), len(_PANELS), squeeze=False)
    for row, (stage, history) in zip(grid, histories.items(), strict=True):
        epochs = [epoch["epoch"] for epoch in history]
        for axes, (prefix, title) in zip(row, _PANELS.items(), strict=True):
            for name in history[0]:
                if name.startswith(prefix):
                    values = [epoch[name] for epoch in history]
                    axes.plot(epochs, values, marker=".", label=name.removeprefix(prefix))
            axes.set(title=f"{stage}: {title}", xlabel="epoch")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.grid(alpha=0.3)
            axes.legend()
    with writing(folder / CURVES_FILE_NAME) as temporary:
        figure.savefig(temporary, dpi=100)
