"""A run's history, as a plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stepline._support.outputs import writing
from stepline.research.training.history import Epoch

CURVES_FILE_NAME = "curves.png"

_PANELS = {"loss/": "training loss", "val/": "validation (%)"}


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
